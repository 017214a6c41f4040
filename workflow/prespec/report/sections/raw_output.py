"""Raw model output."""

import textwrap

from prespec.files import Record
from prespec.report import numbers
from prespec.report.blocks import CODE_WIDTH, Block, Code, Paragraph
from prespec.report.context import AnalysisReport, Report
from prespec.report.model_words import test_names
from prespec.report.words import capitalised

COEFFICIENTS = ("estimate", "se", "ci_low", "ci_high", "p")
TESTS = ("statistic", "df", "df_residual", "p")
STATISTICS = ("loglik", "aic", "bic", "df", "sigma", "r2", "adj_r2", "predicted_r2", "theta", "theta_se", "clusters")


def appendix(report: Report) -> list[Block]:
    """The body of the appendix."""
    listings = [Code(_listing(analysis)) for analysis in report.having("coefficients")]
    introduction = "Every model on the link scale, by the plan’s names, to six digits; results.json has them in full."
    return [Paragraph(introduction), *listings] if listings else []


def _listing(analysis: AnalysisReport) -> str:
    found, model = analysis.raw, analysis.spec.model
    fit, tests = found.get("fit", {}), found.get("tests")
    lines = [
        f"{analysis.title} ({analysis.status})",
        f"{capitalised(analysis.regression)} of {model.outcome}; {analysis.size}",
    ]
    lines += [analysis.interval_method] if fit else []
    lines += _columns("coefficient", found["coefficients"] | found.get("cut_points", {}), COEFFICIENTS)
    if tests:
        lines += [*_columns("term", tests, TESTS), f"({test_names(tests.values())})"]
    lines += textwrap.wrap(
        "  ".join(f"{key}={_shown(fit[key])}" for key in STATISTICS if fit.get(key) is not None), CODE_WIDTH
    )
    for name, knots in found.get("design", {}).get("knots", {}).items():
        lines.append(f"knots of {name}: {', '.join(map(numbers.stated, knots))}")
    return "\n".join(lines).strip()


def _columns(heading: str, records: Record, keys: tuple[str, ...]) -> list[str]:
    present = [key for key in keys if any(key in record for record in records.values())]
    table = [
        [heading, *present],
        *([name, *(_shown(each.get(key)) for key in present)] for name, each in records.items()),
    ]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return ["", *("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table)]


def _shown(value: float | None) -> str:
    """With no separators, as software prints them."""
    is_whole = value is not None and value == round(value) and abs(value) < 1e9
    return (numbers.count(value) if is_whole else numbers.number(value, 6)).replace(",", "")
