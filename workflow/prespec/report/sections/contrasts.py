"""The outcome in each arm, and the contrasts between arms."""

from prespec.files import Record
from prespec.plan.schema.effects import contrast_name, is_ratio
from prespec.plan.traits import effect_measures, has_inference, is_adjusted
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Row, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import (
    at_horizon,
    comparison,
    declared_contrasts,
    declared_scale,
    effect_note,
    effects_of,
    has_score_intervals,
    measure_scale,
    non_inferiority,
    sided,
)
from prespec.report.model_words import exposure_effects
from prespec.report.sections import subgroups
from prespec.report.sections.effects import quantity_name
from prespec.report.words import capitalised, listed

MAX_IN_SYNOPSIS = 2
_DIRECTIONS = {
    False: "A difference is the first level less the second.",
    True: "A ratio is the first level over the second.",
}
_PLAIN = measure_scale("mean_difference")


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    """Under this analysis's heading in the results."""
    return _main(report, analysis) if "effects" in analysis.raw else []


def synopsis(report: Report) -> list[str]:
    """The effects of the first secondary and supplementary analyses, where they are few enough for a sentence."""
    sentences = []
    for each in report.with_role("secondary", "supplementary")[:MAX_IN_SYNOPSIS]:
        found = declared_contrasts(each) if each.spec.effects else exposure_effects(report, each)
        marks = [each.status] * (report.status == "amended") + ["exploratory"] * each.is_exploratory
        scale, status = declared_scale(report, each), f" ({'; '.join(marks)})" if marks else ""
        if 0 < len(found) <= MAX_IN_SYNOPSIS and has_inference(each.spec):
            shown = ((name, *scale.cells(effect)) for name, effect in found.items())
            estimates = listed(f"{value} ({name}; {each.level} CI {limits})" for name, value, limits in shown)
            outcome = report.label(str(each.spec.model.outcome), unit=True)
            sentences.append(f"In the {each.name}{status}, the {scale.name} for {outcome} was {estimates}.")
    return sentences


def appendix(report: Report) -> list[Block]:
    """What the table of sensitivity analyses cannot show of those that have effects or a margin of their own."""
    primary, blocks = report.primary.spec, list[Block]()
    for each in report.having("effects"):
        if each.spec.role == "sensitivity" and (each.spec.effects != primary.effects or each.spec.inference.margin):
            blocks += _main(report, each)
            if not primary.effects or effects_of(each).subgroups != primary.effects.subgroups:
                blocks += subgroups.results(report, each)
    return [Section("further-effects", "Effects in sensitivity analyses", blocks)]


def _main(report: Report, analysis: AnalysisReport) -> list[Block]:
    blocks: list[Block] = [_arms(report, analysis)] if _arm_names(analysis) else []
    blocks.append(_contrasts(report, analysis))
    if verdict := non_inferiority(report, analysis):
        blocks.append(Paragraph(verdict))
    if failure := analysis.raw["effects"].get("crude", {}).get("failure"):
        blocks.append(Notice(f"There is no crude estimate. {failure['message']}", "note"))
    return blocks


def _arm_names(analysis: AnalysisReport) -> list[str]:
    found = analysis.raw["effects"]
    return list(found["arms"] or found.get("means", ()))


def _arms(report: Report, analysis: AnalysisReport) -> Table:
    found, model, names = analysis.raw["effects"], analysis.spec.model, _arm_names(analysis)
    columns = {report.label(str(model.exposure), unit=True): names}
    counts = list(found["arms"].values())
    time = report.variable(model.time or "")
    follow_up = "Total follow-up" + (f"\n({time.unit})" if time and time.unit else "")
    for key, heading in (("n", "n"), ("events", "Events"), ("time", follow_up)):
        if counts and key in counts[0] and not (key == "time" and effects_of(analysis).horizon):
            columns[heading + " " * (heading in columns)] = [_total(arm[key]) for arm in counts]
    if "means" in found:
        columns |= _means(analysis, names)
    subject = f"{_mean_name(analysis)}s{at_horizon(report, analysis)}" if "means" in found else "Numbers analysed"
    title = f"{capitalised(subject)} by {report.label(str(model.exposure))}: {analysis.name}"
    notes = [effect_note(report, analysis, intervals="means" in found), *_mean_notes(report, analysis)]
    rows = list(zip(*columns.values(), strict=True))
    return Table(f"arms-{analysis.key}", title, list(columns), rows, notes, "l" + "r" * (len(columns) - 1))


def _total(value: float | None) -> str:
    """Follow-up may be in so large a unit that whole numbers would hide it."""
    return numbers.count(value) if value is None or value >= 100 else numbers.trimmed(value, 3)


def _mean_name(analysis: AnalysisReport) -> str:
    method, quantity = effects_of(analysis).method, quantity_name(analysis)
    if method == "conditional":
        return "least-squares mean" if quantity == "mean" else f"fitted {quantity}"
    return f"{method} {quantity}"


def _means(analysis: AnalysisReport, names: list[str]) -> dict[str, list[str]]:
    found = analysis.raw["effects"]

    def shown(holder: Record) -> list[Record]:
        return [holder["means"][name].get("response", holder["means"][name]) for name in names]

    means, columns = shown(found), dict[str, list[str]]()
    if observed := found.get("observed"):
        columns = _observed([observed[name] for name in names])
    elif "crude" in found:
        columns[f"Crude\n{quantity_name(analysis)}"] = [_PLAIN.cells(mean)[0] for mean in shown(found["crude"])]
    columns["\n".join(capitalised(_mean_name(analysis)).split())] = [_PLAIN.cells(mean)[0] for mean in means]
    if "se" in means[0]:
        columns["SE"] = [numbers.number(mean["se"]) for mean in means]
    return columns | {f"{analysis.level} CI": [_PLAIN.cells(mean)[1] for mean in means]}


def _observed(arms: list[Record]) -> dict[str, list[str]]:
    return {
        "Observed\nmean (SD)": [numbers.mean_and_sd(arm, like=arms[0]) for arm in arms],
        "Median (range)": [numbers.with_interval(arm["median"], arm["least"], arm["greatest"]) for arm in arms],
    }


def _mean_notes(report: Report, analysis: AnalysisReport) -> list[str]:
    found, model, effects = analysis.raw["effects"], analysis.spec.model, effects_of(analysis)
    if "means" not in found:
        return []
    notes, quantity = [], quantity_name(analysis)
    if effects.method == "conditional":
        notes.append("Numeric terms are held at their means, and levels are averaged in their observed proportions.")
    is_score = has_score_intervals(report, analysis)
    if quantity == "risk":
        intervals = "Wilson’s score intervals" if is_score else "intervals made on the log-odds scale"
        notes.append(f"Risks are proportions, with {intervals}.")
    elif quantity == "rate":
        per = f"unit of {report.label(model.time, unit=True)}" if model.time else "row"
        intervals = "score intervals" if is_score else "intervals made on the log scale"
        notes.append(f"Rates are events per {per}, with {intervals}.")
    if analysis.is_imputed:
        notes.append("Counts are means over the imputed data sets.")
    if effects.horizon and found["arms"]:
        crude = " Crude risks are Kaplan–Meier estimates." * bool("crude" in found)
        notes.append(f"Events are counted up to {report.time(analysis, effects.horizon)}.{crude}")
    return [" ".join(notes)] if notes else []


def contrast_columns(report: Report, analysis: AnalysisReport) -> list[str]:
    """From the plan alone, so that the table's shell can share them."""
    effects = effects_of(analysis)
    scale, has_others = measure_scale(effects.measure), len(effect_measures(effects, report.plan, analysis.spec)) > 1
    return [
        "Comparison",
        "Estimate" if has_others else capitalised(scale.name),
        *([] if scale.ratio else ["SE"]),
        f"{analysis.level} CI",
        "One-sided\np-value" if sided(analysis) else "p-value",
        *([f"Crude ({analysis.level} CI)"] if is_adjusted(analysis.spec) else []),
    ]


def _contrasts(report: Report, analysis: AnalysisReport) -> Table:
    found, effects, scale = analysis.raw["effects"], effects_of(analysis), declared_scale(report, analysis)
    has_others, has_se, crude = "other_measures" in found, not scale.ratio, found.get("crude")
    columns = contrast_columns(report, analysis)
    rows = []
    for measure in (effects.measure, *found.get("other_measures", ())):
        declared, own = measure == effects.measure, measure_scale(measure)
        if has_others:
            rows.append(Row([capitalised(own.name) + (" (the plan’s measure)" if declared else "")], strong=declared))
        for pair in effects.contrasts:
            effect = _of(found, measure, declared)[contrast_name(pair)]
            estimate, limits = own.cells(effect)
            se = "" if is_ratio(measure) else numbers.number(effect["se"])
            cells = [comparison(pair), estimate, *[se] * has_se, limits, numbers.p_value(effect["p"]) * declared]
            cells += [own.cell(_of(crude, measure, declared)[contrast_name(pair)])] if crude else []
            rows.append(Row(cells, indent=has_others))
    notes = [effect_note(report, analysis), _reading(report, analysis)]
    title = f"{capitalised(scale.name)}: {analysis.name}"
    return Table(f"contrasts-{analysis.key}", title, columns, rows, notes, "l" + "r" * (len(columns) - 1))


def _of(holder: Record, measure: str | None, declared: bool) -> Record:
    contrasts: Record = holder["contrasts"] if declared else holder["other_measures"][measure]
    return contrasts


def _reading(report: Report, analysis: AnalysisReport) -> str:
    found, scale, sides = analysis.raw["effects"], declared_scale(report, analysis), analysis.spec.inference.sides
    alternative = {"two": "differs from", "less": "is below", "greater": "is above"}[sides]
    ratios = {scale.ratio, *map(is_ratio, found.get("other_measures", ()))}
    notes = [
        *(_DIRECTIONS[ratio] for ratio in sorted(ratios)),
        f"The p-values test whether the {scale.name} {alternative} {scale.null}, with no adjustment for multiplicity.",
    ]
    if "crude" in found:
        notes.append("Crude estimates use the same rows, with no other term.")
    measures = (found["contrasts"], *found.get("other_measures", {}).values())
    if any(effect["estimate"] is None for contrasts in measures for effect in contrasts.values()):
        notes.append("A ratio has no estimate, or is 0 or ∞, where an arm’s risk or rate is at its bound.")
    if any(effect["estimate"] is not None and effect["se"] is None for effect in found["contrasts"].values()):
        notes.append("An estimate that a single cluster or row decides has no valid interval or test.")
    if any("hypothesis" in effect for effect in found["contrasts"].values()):
        notes.append("The verdict on a hypothesis in the family is that under Multiplicity.")
    return " ".join(notes)
