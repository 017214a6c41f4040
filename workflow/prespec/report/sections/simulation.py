"""How each analysis performed on simulated data."""

from collections.abc import Callable, Sequence
from functools import partial

from prespec.families import FAMILIES
from prespec.plan.schema.simulation import Scenario
from prespec.plan.traits import stand_in_predictors
from prespec.report import numbers
from prespec.report.blocks import Block, Paragraph, Section, Table
from prespec.report.context import Report
from prespec.report.failures import lost_replicates
from prespec.report.sections import simulation_tables as tables
from prespec.report.sections.simulation_figures import figures
from prespec.report.sections.simulation_tables import Run
from prespec.report.words import listed

_IN_SYNOPSIS = 5


def section(report: Report) -> list[Block]:
    """The body of the section."""
    if not (simulation := report.plan.simulation):
        return []
    runs = _runs(report)
    used = [run for run in runs if run[2]["replicates"]["used"]]
    note = f"Simulated data, {report.status_of('simulation')}; {numbers.count(simulation.replicates)} replicates."
    results = [table(used, note) for table in (tables.selection, tables.estimation, tables.prediction) if used]
    return [
        Section("simulation-design", "Scenarios", [*_design(report), _scenarios(simulation.scenarios, note)]),
        Section("simulation-results", "Performance", [*_failures(runs), *results, *figures(used, note)]),
        Section("simulation-slopes", "Each coefficient", tables.coefficients(used, note)),
    ]


def synopsis(report: Report) -> list[str]:
    """Of the primary analysis; and where the plan only simulates, of the others too, since it is to compare them."""
    sentences = []
    for analysis in report.analyses[: 1 if report.plan.data else _IN_SYNOPSIS]:
        if runs := [found for _, id, found in _runs(report) if id == analysis.key and "correct_model" in found]:
            correct = _span([found["correct_model"] for found in runs], numbers.percent)
            noise = _span([found["noise_selected"] for found in runs], partial(numbers.fixed, decimals=1))
            sentences.append(
                f"{'In simulation, the' if report.plan.data else 'The'} {analysis.name} chose exactly the true model "
                f"in {correct} of replicates, and kept {noise} noise terms on average."
            )
    return sentences


def _span(values: list[float], show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys((show(min(values)), show(max(values)))))


def _runs(report: Report) -> list[Run]:
    scenarios, found = report.plan.simulation.scenarios if report.plan.simulation else (), report.raw
    return [
        (scenario, analysis.id, found["simulation"][scenario.id][analysis.id])
        for scenario in scenarios
        for analysis in report.plan.analyses
        if analysis.id in found.get("simulation", {}).get(scenario.id, {})
    ]


def _design(report: Report) -> list[Block]:
    assert report.plan.simulation
    families = {analysis.model.family for analysis in report.plan.analyses}
    sentences = [
        "Each replicate draws standard normal predictors x1, x2, …, with the same correlation between every pair.",
        *(each.simulation for name, each in FAMILIES.items() if name in families and each.simulation),
        "Every analysis is run on the same replicates, by the code that analyses real data, and its model is then "
        "tested on new rows.",
    ]
    if report.plan.data:
        sentences.append(
            "An analysis brings only its rule for choosing and fitting a model: the predictors replace its terms, and "
            "its filters, curves, strata, clusters, components and imputation play no part. Tuning folds are random."
        )
    for analysis in report.plan.analyses:
        if not analysis.model.type.simulation:
            sentences.append(f"‘{analysis.id}’ is left out, since no outcome is simulated for its family.")
        elif stand_ins := stand_in_predictors(report.plan.simulation.scenarios[-1], analysis):
            standing = listed(f"{name} for {report.term(term)}" for term, name in stand_ins.items() if name != term)
            sentences += [f"In ‘{analysis.id}’, the exposure and forced terms are stood for by {standing}."] * bool(
                standing
            )
    return [Paragraph(" ".join(sentences))]


def _scenarios(scenarios: Sequence[Scenario], note: str) -> Table:
    rows = [
        (
            each.id,
            *map(numbers.count, (each.n, each.test_n, each.predictors)),
            numbers.stated(each.correlation),
            ", ".join(map(numbers.stated, each.coefficients)) or "None",
            "; ".join(
                [f"Noise SD {numbers.stated(each.noise_sd)}"] * bool(each.noise_sd)
                + [f"{numbers.percent(each.event_share)} events"] * bool(each.event_share)
            ),
        )
        for each in scenarios
    ]
    columns = ("Scenario", "Rows", "New rows", "Predictors", "Correlation", "True slopes", "Outcome")
    notes = [note, "The true slopes are those of x1, x2, …; every other predictor is noise."]
    return Table("simulation-scenarios", "Simulated scenarios", columns, rows, notes, align="lrrrrll")


def _failures(runs: list[Run]) -> list[Block]:
    return [
        notice
        for scenario, id, found in runs
        for notice in lost_replicates(found["replicates"], "replicate", f"In {scenario.id}, for ‘{id}’: ")
    ]
