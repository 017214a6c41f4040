"""How each analysis performed on simulated data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.plan.schema.simulation import SIMULATED_FAMILIES, Scenario
from prespec.report import numbers
from prespec.report.blocks import Block, Figure, Notice, Paragraph, Row, Section, Table
from prespec.report.context import Report
from prespec.report.plots import ACCENT, BAND, wrapped
from prespec.report.words import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

Run = tuple[Scenario, str, Record]
"""A scenario, an analysis's id and its results there."""

Column = tuple[str, Callable[[Record], str]]

RUNS_A_FIGURE = 24
MOST_COEFFICIENT_ROWS = 45
METRICS = {"r2": "R²", "c_index": "C", "rmse": "RMSE", "brier": "Brier score", "calibration_slope": "Calibration slope"}
ERRORS = "Monte Carlo standard errors are in brackets."


def section(report: Report) -> list[Block]:
    """The body of the section."""
    if not (simulation := report.plan.simulation):
        return []
    runs = _runs(report)
    used = [run for run in runs if run[2]["replicates"]["used"]]
    note = f"Simulated data, {report.status_of('simulation')}; {numbers.count(simulation.replicates)} replicates."
    results: list[Block] = [_selection(used, note), _estimation(used, note), _prediction(used, note)]
    figures = [
        block
        for start in range(0, len(used), RUNS_A_FIGURE)
        for block in _figures(used[start : start + RUNS_A_FIGURE], start // RUNS_A_FIGURE + 1, note)
    ]
    return [
        Section("simulation-design", "Scenarios", [*_design(report), _scenarios(simulation.scenarios, note)]),
        Section("simulation-results", "Performance", [*_failures(runs), *(results if used else ()), *figures]),
        Section("simulation-slopes", "Each coefficient", _coefficients(used, note)),
    ]


def synopsis(report: Report) -> list[str]:
    primary = [found for _, id, found in _runs(report) if id == "primary" and "correct_model" in found]
    if not primary:
        return []

    def span(name: str, show: Callable[[float], str]) -> str:
        values = [found[name] for found in primary]
        return " to ".join(dict.fromkeys((show(min(values)), show(max(values)))))

    return [
        f"In simulation, the primary analysis chose exactly the true model in {span('correct_model', numbers.percent)} "
        f"of replicates, and kept {span('noise_selected', partial(numbers.fixed, decimals=1))} noise terms on average."
    ]


def _runs(report: Report) -> list[Run]:
    scenarios, found = report.plan.simulation.scenarios if report.plan.simulation else (), report.results
    return [
        (scenario, analysis.id, found["simulation"][scenario.id][analysis.id])
        for scenario in scenarios
        for analysis in report.plan.analyses
        if analysis.id in found.get("simulation", {}).get(scenario.id, {})
    ]


def _design(report: Report) -> list[Block]:
    assert report.plan.simulation
    families = {analysis.model.family for analysis in report.plan.analyses}
    outcomes = {
        "linear": "A linear outcome has normal errors.",
        "logistic": "A binary outcome follows the logistic model, with the intercept that gives the share of events.",
        "cox": "Event times are exponential, with independent exponential censoring that gives the share of events.",
    }
    sentences = [
        "Each replicate draws standard normal predictors x1, x2, …, with the same correlation between every pair.",
        *(text for family, text in outcomes.items() if family in families),
        "Every analysis is run on the same replicates, by the code that analyses real data, and its model is then "
        "tested on new rows.",
    ]
    if report.plan.data:
        sentences.append(
            "An analysis brings only its rule for choosing and fitting a model: the predictors replace its terms, and "
            "its filters, curves, strata, clusters, components and imputation play no part. Tuning folds are random."
        )
    for analysis in report.plan.analyses:
        if analysis.model.family not in SIMULATED_FAMILIES:
            sentences.append(f"‘{analysis.id}’ is left out, since no outcome is simulated for its family.")
        elif stand_ins := report.plan.simulation.scenarios[-1].stand_ins(analysis):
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
    notices: list[Block] = []
    for scenario, id, found in runs:
        if failures := (counts := found["replicates"])["failures"]:
            causes = listed(f"{cause} ({numbers.count(count)})" for cause, count in failures.items())
            trust = "" if counts["reliable"] else " Too many failed for its results to be relied on."
            used = f"{numbers.count(counts['used'])} of {numbers.count(counts['planned'])} replicates"
            notices.append(
                Notice(f"In {scenario.id}, ‘{id}’ gave a model in {used}. The rest failed: {causes}.{trust}")
            )
    return notices


def _measure(name: str, decimals: int | None = None) -> Callable[[Record], str]:
    """A share, unless decimals are given."""
    return lambda found: _with_error(found.get(name), found["monte_carlo_se"].get(name), decimals)


def _with_error(value: float | None, error: float | None, decimals: int | None) -> str:
    if value is None or decimals is not None:
        return numbers.fixed(value, decimals or 0) + (
            "" if value is None else f" ({numbers.fixed(error, decimals or 0)})"
        )
    return f"{numbers.percent(value)} ({numbers.percent(error).removesuffix('%')})"


def _table(key: str, title: str, runs: list[Run], columns: Sequence[Column], notes: list[str]) -> Table:
    rows: list[Row] = []
    for at, (scenario, id, found) in enumerate(runs):
        rows += [Row([scenario.id], strong=True)] if not at or runs[at - 1][0] != scenario else []
        rows.append(Row([id, *(cell(found) for _, cell in columns)], indent=True))
    headings = ["Scenario and analysis", *(heading for heading, _ in columns)]
    return Table(key, title, headings, rows, notes, align="l" + "r" * len(columns))


def _selection(runs: list[Run], note: str) -> Table:
    columns = (
        ("Correct\nmodel", _measure("correct_model")),
        ("True terms\nselected", _measure("true_selected", 2)),
        ("Noise terms\nselected", _measure("noise_selected", 2)),
        ("Share of noise\nselected", _measure("noise_inclusion")),
        ("False-positive\nrate", _measure("false_positive_rate")),
    )
    meaning = (
        "The correct model has every true term and no other. A false positive is a noise term that is in the model "
        "with a confidence interval that excludes 0; shrunken models have no intervals."
    )
    return _table("simulation-selection", "Terms selected in simulation", runs, columns, [note, ERRORS, meaning])


def _estimation(runs: list[Run], note: str) -> Table:
    columns = (("Bias", _measure("bias", 3)), ("Coverage", _measure("coverage")), ("Spread", _measure("spread", 3)))
    meaning = (
        "Bias is that of true terms when selected, and is positive away from 0. Coverage is that of all selected "
        "terms’ confidence intervals, at the analysis’s level. Spread is the root of the slopes’ mean variance between "
        "replicates, with 0 for a term left out."
    )
    return _table("simulation-estimation", "Coefficients in simulation", runs, columns, [note, ERRORS, meaning])


def _prediction(runs: list[Run], note: str) -> Table:
    def mean(where: str | None, name: str) -> Callable[[Record], str]:
        def cell(found: Record) -> str:
            spread = (found[where] if where else found).get(name, {})
            fewer = spread.get("used") and spread["used"] < found["replicates"]["used"]
            return _with_error(spread.get("mean"), spread.get("monte_carlo_se"), 3) + (
                f"; in {spread['used']}" if fewer else ""
            )

        return cell

    columns = [
        *((f"Apparent\n{METRICS[name]}", mean(None, name)) for name in METRICS if any(name in run[2] for run in runs)),
        *(
            (f"{METRICS[name]},\nnew rows", mean("test", name))
            for name in METRICS
            if any(name in run[2]["test"] for run in runs)
        ),
    ]
    meaning = (
        "Means over replicates; “in” gives their number where a metric was undefined in some, as the slope of an "
        "empty model is. R² is Nagelkerke’s for logistic and Cox models."
    )
    return _table("simulation-prediction", "Fit and prediction in simulation", runs, columns, [note, ERRORS, meaning])


def _figures(runs: list[Run], number: int, note: str) -> list[Block]:
    height = 0.9 + 0.22 * len(runs)
    boxes = "Boxes span the quartiles, and whiskers the 5th to the 95th centile."
    bars = "Lines span two Monte Carlo standard errors each way."
    return [
        Figure(
            f"simulation-fit-{number}",
            "Apparent fit, and error in new rows",
            partial(_fit, runs),
            [note, boxes],
            height,
        ),
        Figure(
            f"simulation-terms-{number}", "What each analysis selected", partial(_terms, runs), [note, bars], height
        ),
    ]


def _panels(canvas: Canvas, runs: list[Run], count: int) -> list[Axes]:
    panels = list(canvas.subplots(1, count, sharey=True))
    labels = [wrapped(f"{scenario.id}: {id}", 36, 1) for scenario, id, _ in runs]
    panels[0].set(yticks=range(len(runs)), yticklabels=labels, ylim=(len(runs) - 0.4, -0.6))
    for axes in panels:
        axes.locator_params(axis="x", nbins=4)
    return panels


def _fit(runs: list[Run], canvas: Canvas) -> None:
    apparent, tested = ("r2", "rmse") if "rmse" in runs[0][2]["test"] else ("c_index", "c_index")
    left, right = _panels(canvas, runs, 2)
    for place, (_, _, found) in enumerate(runs):
        for axes, spread in ((left, found.get(apparent, {})), (right, found["test"].get(tested, {}))):
            if centiles := spread.get("centiles"):
                axes.plot([centiles["5"], centiles["95"]], [place, place], color=ACCENT, linestyle="-", zorder=1)
                axes.barh(place, centiles["75"] - centiles["25"], 0.6, centiles["25"], color=BAND, edgecolor=ACCENT)
                axes.plot([centiles["50"]] * 2, [place - 0.3, place + 0.3], color=ACCENT, linestyle="-")
    left.set_xlabel(f"Apparent {METRICS[apparent]}")
    right.set_xlabel(f"{METRICS[tested]} in new rows")


def _terms(runs: list[Run], canvas: Canvas) -> None:
    shown = (
        ("correct_model", "Correct model (%)", 100),
        ("noise_selected", "Noise terms", 1),
        ("coverage", "Coverage (%)", 100),
    )
    for axes, (name, label, scale) in zip(_panels(canvas, runs, len(shown)), shown, strict=True):
        for place, (_, _, found) in enumerate(runs):
            if found.get(name) is not None:
                error = 2 * scale * (found["monte_carlo_se"][name] or 0)
                axes.barh(place, scale * found[name], 0.6, color=BAND, edgecolor=ACCENT, xerr=error or None)
        axes.set(xlabel=label, xlim=(0, 100 if scale == 100 else None))


def _coefficients(runs: list[Run], note: str) -> list[Block]:
    cells = (_measure("inclusion"), _measure("bias", 3), _measure("coverage"), _measure("spread", 3))

    def rows(true_only: bool) -> list[Row]:
        listing = []
        for scenario, id, found in runs:
            own = [
                Row([name, numbers.stated(each["truth"]), *(cell(each) for cell in cells)], indent=True)
                for name, each in found.get("coefficients", {}).items()
                if each["truth"] or not true_only
            ]
            listing += [Row([f"{scenario.id}: {id}"], strong=True), *own] if own else []
        return listing

    if not (true := rows(True)):
        return []
    columns = (
        "Predictor",
        "True slope",
        "Selected",
        "Bias when\nselected",
        "Coverage when\nselected",
        "SD of\nestimates",
    )
    notes = [note, ERRORS, "The SD counts a term left out as 0. At most 25 predictors are listed, the true ones first."]
    title = "Each coefficient in simulation"
    return [
        Table("simulation-coefficients", title, columns, rows(False), notes, "lrrrrr", true[:MOST_COEFFICIENT_ROWS])
    ]
