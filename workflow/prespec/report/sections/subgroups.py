"""Contrasts within subgroups: a table and a forest plot for each comparison."""

from collections.abc import Iterator
from functools import partial

from prespec.files import Record
from prespec.plan.schema.effects import Pair, contrast_name
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import comparison, declared_scale, effect_note, effects_of, measure_scale
from prespec.report.sections.effects import interaction_test, subgroup_models
from prespec.report.words import Scale, capitalised, listed

MAX_PLOTTED = 6  # comparisons; the rest have their tables alone
ROWS_PER_PLOT = 26
NO_ESTIMATE = "No estimate"


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    """Under this analysis's heading in the results."""
    if "subgroups" not in analysis.raw.get("effects", {}):
        return []
    blocks: list[Block] = []
    for number, pair in enumerate(effects_of(analysis).contrasts, 1):
        blocks.append(_table(report, analysis, pair, f"subgroups-{analysis.key}-{number}"))
        if number <= MAX_PLOTTED:
            blocks += _forests(report, analysis, pair, f"subgroup-forest-{analysis.key}-{number}")
    return blocks


def synopsis(report: Report) -> list[str]:
    """How many of the primary analysis's tests of interaction are significant, beside how many were made."""
    found, alpha = (
        report.primary.raw.get("effects", {}).get("subgroups", {}),
        1 - report.primary.spec.inference.level,
    )
    tests = [(name, test["p"]) for name, each in found.items() for test in each["interaction"].values()]
    made = [(report.label(name), p) for name, p in tests if p is not None]
    small = [label for label, p in made if p < alpha]
    which = f" ({listed(dict.fromkeys(small))})" if small else ""
    outcome = f"{len(small) or 'none'} had an unadjusted p-value under {numbers.stated(alpha)}{which}"
    return [f"Of {numbers.counted(len(made), 'test')} of interaction with a subgroup, {outcome}."] if made else []


def subgroup_columns(report: Report, analysis: AnalysisReport, pair: Pair) -> list[str]:
    """From the plan alone, so that the table's shell can share them."""
    model, scale = analysis.spec.model, measure_scale(effects_of(analysis).measure)
    exposure, counted = (
        report.variable(str(model.exposure)),
        "events/n" if model.has_events else "n",
    )
    headings = [f"{arm}\n{counted}" for arm in pair] if exposure and exposure.levels else ["n"]
    return ["Subgroup", *headings, capitalised(scale.name), f"{analysis.level} CI", "Interaction\np-value"]


def _table(report: Report, analysis: AnalysisReport, pair: Pair, key: str) -> Table:
    found, name, scale = analysis.raw["effects"], contrast_name(pair), measure_scale(effects_of(analysis).measure)
    whole = {"n": analysis.raw["n"], "arms": found["arms"]}
    rows = [Row(["All", *_counts(whole, pair), *scale.cells(found["contrasts"][name])], strong=True)]
    columns = subgroup_columns(report, analysis, pair)
    for variable, subgroup in found["subgroups"].items():
        p = numbers.p_value(subgroup["interaction"][name]["p"])
        rows.append(Row([report.label(variable), *[""] * (len(columns) - 2), p], strong=True))
        for label, level in subgroup["levels"].items():
            effect = level["contrasts"][name]
            estimate, limits = scale.cells(effect)
            cells = (NO_ESTIMATE if estimate == numbers.DASH else estimate, "" if effect["p"] is None else limits)
            rows.append(Row([label, *_counts(level, pair), *cells], indent=True))
    horizon = effects_of(analysis).horizon
    notes = [effect_note(report, analysis), _method(report, analysis), *_gaps(report, found["subgroups"])]
    notes += [f"Events are counted up to {report.time(analysis, horizon)}."] if horizon else []
    return Table(key, subgroup_title(report, analysis, pair), columns, rows, notes, "l" + "r" * (len(columns) - 1))


def subgroup_title(report: Report, analysis: AnalysisReport, pair: Pair) -> str:
    return f"{capitalised(declared_scale(report, analysis).name)} by subgroup, {comparison(pair)}: {analysis.name}"


def _counts(level: Record, pair: Pair) -> list[str]:
    arms = [level["arms"][arm] for arm in pair] if level["arms"] else [level]
    return ["/".join(numbers.count(arm[key]) for key in ("events", "n") if key in arm) for arm in arms]


def _method(report: Report, analysis: AnalysisReport) -> str:
    found = analysis.raw["effects"]["subgroups"].values()
    tests = {test.get("test") for subgroup in found for test in subgroup["interaction"].values()}
    sentences = [
        subgroup_models(analysis),
        f"A two-sided {interaction_test(report, analysis)} test asks whether the effect is the same at every "
        "level that has an estimate, with no adjustment for multiplicity.",
    ]
    if "penalised_likelihood_ratio" in tests:
        sentences.append(
            "Where a fit met separation, Firth’s method gave its estimates, profile intervals and likelihood-ratio "
            "test."
        )
    if analysis.is_imputed:
        sentences.append("Counts are means over the imputed data sets.")
    return " ".join(sentences)


def _gaps(report: Report, subgroups: Record) -> Iterator[str]:
    for variable, subgroup in subgroups.items():
        label = report.label(variable)
        if subgroup["missing"]:
            yield f"{label} is missing in {numbers.counted(subgroup['missing'], 'row')}, left out of its subgroups."
        if "failure" in subgroup:
            yield f"{label} has no estimates. {subgroup['failure']['message']}"
        if "check" in subgroup:
            yield subgroup["check"]["message"]
        for level, found in subgroup["levels"].items():
            if "failure" in found:
                yield f"{label}, {level}, has no estimate. {found['failure']['message']}"


def _forests(report: Report, analysis: AnalysisReport, pair: Pair, key: str) -> Iterator[Figure]:
    found, name, scale = analysis.raw["effects"], contrast_name(pair), declared_scale(report, analysis)
    pages = [[plots.ForestRow("All", *scale.limits(found["contrasts"][name]), strong=True)]]
    for variable, subgroup in found["subgroups"].items():
        rows = list(_forest_rows(report.label(variable), subgroup, name, scale))
        if len(pages[-1]) > 1 and len(pages[-1]) + len(rows) > ROWS_PER_PLOT:
            pages.append(pages[0][:1])
        pages[-1] += rows
    axis = f"{capitalised(scale.name)} ({analysis.level} CI)"
    reading = f"Left of the dashed line, the outcome is lower with {pair[0]} than with {pair[1]}."
    if effects_of(analysis).measure == "hazard_ratio":
        reading = reading.replace("the outcome", "the hazard", 1)
    notes = [effect_note(report, analysis), f"{reading} The p-values are for interaction."]
    for page, rows in enumerate(pages, 1):
        title = subgroup_title(report, analysis, pair) + (f" ({page} of {len(pages)})" if len(pages) > 1 else "")
        draw = partial(plots.forest, rows=rows, axis_label=axis, ratio=scale.ratio)
        yield Figure(f"{key}-{page}", title, draw, notes, plots.forest_height(rows))


def _forest_rows(label: str, subgroup: Record, name: str, scale: Scale) -> Iterator[plots.ForestRow]:
    p = subgroup["interaction"][name]["p"]
    yield plots.ForestRow(label, strong=True, text=None if p is None else numbers.p_statement(p))
    for level, found in subgroup["levels"].items():
        effect = found["contrasts"][name]
        if effect["estimate"] is None:
            yield plots.ForestRow(level, text=NO_ESTIMATE if effect["p"] is None else scale.cell(effect))
        else:
            yield plots.ForestRow(level, *scale.limits(effect))
