"""Raw model output."""

import textwrap
from collections.abc import Mapping

from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import CODE_WIDTH, Block, Code, Paragraph
from prespec.report.context import Report
from prespec.report.grouping import grouped
from prespec.report.model_words import test_names
from prespec.report.words import capitalised
from prespec.results.base import Result

COEFFICIENTS = ("estimate", "se", "ci_low", "ci_high", "p")
TESTS = ("statistic", "df", "df_residual", "p")
STATISTICS = (
    "loglik",
    "aic",
    "bic",
    "df",
    "sigma",
    "r2",
    "adj_r2",
    "predicted_r2",
    "theta",
    "theta_se",
    "clusters",
    "cluster_sd",
    "icc",
    "latent_icc",
    "autocorrelation",
)


def appendix(report: Report) -> list[Block]:
    """The body of the appendix. Analyses that draw other effects from one fit share its listing."""
    regressions = (each for each in report.fitted if each.fitted.coefficients)
    fits = grouped(regressions, lambda each: repr((each.spec.model, each.fitted.coefficients)))
    listings = [
        Code("\n".join([*(f"{each.title} ({each.status})" for each in sharing), _listing(sharing[0])]))
        for sharing in fits.values()
    ]
    return [Paragraph(report.say("note.raw_output")), *listings] if listings else []


def _listing(analysis: AnalysisReport) -> str:
    found = analysis.fitted
    lines = [f"{capitalised(analysis.regression)} of {analysis.spec.model.outcome}; {analysis.size}"]
    lines += [analysis.interval_method] if found.fit else []
    lines += _columns("coefficient", {**found.coefficients, **found.cut_points}, COEFFICIENTS)
    if any(getattr(each, "rounded_to", None) for each in found.coefficients.values()):
        lines.append("These are rounded, since the exact ones would disclose a participant’s values.")
    if found.tests and (analysis.spec.role == "primary" or any((test.df or 0) > 1 for test in found.tests.values())):
        tests = {term: test for term, test in found.tests.items() if analysis.spec.role == "primary" or test.df != 1}
        lines += _columns(f"term ({test_names(found.tests.values())})", tests, TESTS)
    statistics = ((key, getattr(found.fit, key, None)) for key in STATISTICS)
    lines += textwrap.wrap(
        "  ".join(f"{key}={_shown(value)}" for key, value in statistics if value is not None), CODE_WIDTH
    )
    for name, knots in found.design.knots.items() if found.design else ():
        lines.append(f"knots of {name}: {', '.join(map(numbers.stated, knots))}")
    return "\n".join(lines).strip()


def _columns(heading: str, results: Mapping[str, Result], fields: tuple[str, ...]) -> list[str]:
    present = [key for key in fields if any(getattr(each, key, None) is not None for each in results.values())]
    table = [
        [heading, *present],
        *([name, *(_shown(getattr(each, key, None)) for key in present)] for name, each in results.items()),
    ]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    first = min(first, CODE_WIDTH - sum(width + 2 for width in widths))
    lines = []
    for name, *cells in table:
        # A long name must not push its numbers out of line.
        *above, last = textwrap.wrap(name, first, break_on_hyphens=False) or [name]
        lines += [*above, "  ".join([last.ljust(first), *map(str.rjust, cells, widths)])]
    return lines


def _shown(value: float | None) -> str:
    """With no separators, as software prints them."""
    is_whole = value is not None and value == round(value) and abs(value) < 1e9
    return (numbers.count(value) if is_whole else numbers.number(value, 6)).replace(",", "")
