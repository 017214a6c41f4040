"""What later words and later data have replaced: the registered wording, and the first results."""

from collections.abc import Iterator

from prespec.files import Record
from prespec.register.timeline import Timeline
from prespec.report import numbers
from prespec.report.blocks import Block, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import comparison, declared_scale
from prespec.report.model_words import exposure_effects
from prespec.report.rewording import reworded
from prespec.report.words import capitalised, listed

_METRICS = {"c_index": "C statistic", "r2": "R²"}
_PARTS = {
    "estimand": "Estimand: {}",
    "prose": "{}",
    "filter": "Population: {}",
    "label": "Label of {}",
    "unit": "Unit of {}",
    "level": "A level of {}",
}


def wording(report: Report) -> list[Block]:
    rows = [(_part(each), each["registered"] or "None", each["now"] or "None") for each in reworded(report.raw)]
    columns = ("Part of the plan", "As registered", "As amended (post hoc)")
    return [Table("reworded", "Words that were changed after the lock", columns, rows, align="lll")] if rows else []


def _part(change: Record) -> str:
    is_key = change["part"] in ("estimand", "prose")
    subject = change["subject"].replace("_", " ") if is_key else change["subject"]
    return capitalised(_PARTS[change["part"]].format(subject))


def earlier_results(report: Report) -> list[Block]:
    columns = ("Analysis", "Rows", "Quantity", "Estimate (CI)", "p-value")
    return [
        Table(
            f"earlier-results-{number}",
            "The first results, before the data were changed" if number == 1 else "Later results, also replaced",
            columns,
            [row for analysis in then.analyses if analysis.raw for row in _rows(then, analysis)],
            [_source(found), "The report’s other tables are of the data as they were last locked."],
            align="lllrr",
        )
        for number, (found, then) in enumerate(_earlier(report), 1)
        if found["analyses"]
    ]


def first_result(report: Report) -> list[str]:
    """A sentence for the synopsis."""
    for found, then in _earlier(report):
        if not found["analyses"]:
            return [f"The first results, before the data were changed, have been lost. {_source(found)}"]
        shown = [f"the {name} was {estimate}" for _, _, name, estimate, _ in _rows(then, then.primary) if name]
        if 0 < len(shown) <= 3:
            return [f"Before the data were changed ({then.primary.size}), {listed(shown)}."]
        return ["The plan history gives the first results, from before the data were changed."]
    return []


def _earlier(report: Report) -> Iterator[tuple[Record, Report]]:
    """Each with a report of the plan as it then stood."""
    versions = Timeline(list(report.entries), report.plan.id).versions
    plans = {version.plan_hash: version.resolved for version in versions}
    for found in report.raw["history"].get("earlier_results", ()):
        resolved = plans.get(found["plan_hash"], report.raw["plan"]["resolved"])
        own = {each["id"]: found["analyses"].get(each["id"], {}) for each in resolved["analyses"]}
        yield found, Report({"plan": {"resolved": resolved}, "analyses": own})


def _source(found: Record) -> str:
    files = listed([f"{path} (SHA-256 {sha256[:12]})" for path, sha256 in found["data_hashes"].items()])
    return f"From version {found['version']} of the plan, on {files}."


def _rows(then: Report, analysis: AnalysisReport) -> list[tuple[str, ...]]:
    found, spec = analysis.raw, analysis.spec
    scale = analysis.scale
    if spec.effects and "effects" in found:
        scale = declared_scale(then, analysis)
        named = zip(map(comparison, spec.effects.contrasts), found["effects"]["contrasts"].values(), strict=False)
        effects = dict(named)
    elif spec.model.exposure:
        effects = exposure_effects(then, analysis)
    else:
        effects = {then.coefficient(name, analysis): each for name, each in found.get("coefficients", {}).items()}
    rows: list[tuple[str, ...]] = [
        (analysis.title, analysis.size, f"{scale.name} for {name}", scale.cell(each), numbers.p_value(each["p"]))
        for name, each in effects.items()
    ]
    for each in found.get("performance", ()):
        quantity = f"{_METRICS[each['metric']]}, {each['scheme'].replace('_', '-')}"
        rows.append((analysis.title, analysis.size, quantity, numbers.fixed(each["estimate"], 3), numbers.DASH))
    return rows or [(analysis.title, analysis.size, "", numbers.DASH, numbers.DASH)]
