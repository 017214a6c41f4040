"""Performance in the development data: apparent, corrected for optimism, and in held-out rows."""

from collections.abc import Iterator
from itertools import chain

from prespec.files import Record
from prespec.plan.schema.validation import net_benefit_name
from prespec.plan.traits import recalibrates_r2
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Ref, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.failures import lost_replicates
from prespec.report.sections import metrics
from prespec.report.sections.metrics import SCHEMES
from prespec.report.sections.performance_figures import performance_figure
from prespec.report.words import sentence

_REPLICATES = {"bootstrap": "bootstrap resample", "cross_validation": "repeat", "split": "split", "leave_out": "centre"}
_POOLING = {
    "combined": (
        "intervals from the jackknife of whole centres, with an empirical allowance for overfitting",
        "The rows of all centres are scored together, so a centre counts by its size, even with no events. Concordance "
        "and the slope compare rows within their centre. The prediction interval is for the performance in a new "
        "centre; R² is relative to all the rows, so it has none.",
    ),
    "random_effects": (
        "Hartung–Knapp intervals",
        "Random effects by restricted maximum likelihood; concordance and the Brier score are pooled as logits, and "
        "observed/expected, the ICI, the RMSE and 1 − R² as logarithms. A centre counts where the metric has a value "
        "and a standard error, which biases the mean if centres have few events. The prediction interval is for the "
        "performance in a new centre.",
    ),
}


def finished(analysis: AnalysisReport) -> dict[str, Record]:
    """The schemes that gave results."""
    found = analysis.raw.get("validation") or {}
    return {scheme: found[scheme] for scheme in SCHEMES if "calibration_slope" in found.get(scheme, ())}


def estimate_key(scheme: str) -> str:
    return "corrected" if scheme == "bootstrap" else "estimate"


def blocks(report: Report, analysis: AnalysisReport) -> list[Block]:
    found, key = finished(analysis), f"performance-{analysis.key}"
    if "apparent" not in found:
        return list(_notices(analysis))
    curves = {SCHEMES[scheme]: found[scheme]["curves"] for scheme in found if found[scheme].get("curves")}
    instability = found.get("bootstrap", {}).get("instability")
    opening = (
        " gives the model’s performance. Apparent values flatter it, since the same rows developed it"
        + ("; the others allow for that." if len(found) > 1 else ", and nothing here corrects them.")
        + _instability(instability)
    )
    note, where = _note(report, analysis), f"in the development data: {analysis.name}"
    return [
        Paragraph([Ref(key), opening]),
        *_notices(analysis),
        _performance(report, analysis, key, {scheme: found[scheme] for scheme in found if scheme != "leave_out"}),
        *performance_figure(report, analysis, key, where, curves, note, instability),
        *thresholds_table(report, analysis, key, where, found["apparent"], f"{note} Apparent values."),
        *_candidates(report, analysis, found),
        *(_centres(report, analysis, found["leave_out"]) if "leave_out" in found else ()),
    ]


def _note(report: Report, analysis: AnalysisReport, intervals: str = "") -> str:
    """Without the usual warning about selection, which validation allows for."""
    note = f"{report.note(analysis, intervals=False, model=False)} Model: {report.model(analysis)}."
    return f"{note} {intervals}." if intervals else note


def cautions(record: Record) -> Iterator[Block]:
    yield from (Notice(check["message"]) for check in record.get("checks", ()) if check["outcome"] == "caution")
    if unscored := record.get("unscored"):
        yield Notice(f"Rows with a missing outcome ({numbers.count(unscored)}) could not be scored.", "note")


def _notices(analysis: AnalysisReport) -> Iterator[Block]:
    found = analysis.raw.get("validation") or {}
    yield from cautions(found.get("apparent", {}))
    for scheme, record in ((scheme, found[scheme]) for scheme in SCHEMES if scheme in found):
        if failure := record.get("failure"):
            yield Notice(f"{SCHEMES[scheme]}: no estimate. {sentence(failure['message'])}", "failed")
        for noun, counts in ((_REPLICATES.get(scheme, ""), record.get("replicates")), ("fold", record.get("folds"))):
            if counts:
                yield from lost_replicates(counts, noun, f"{SCHEMES[scheme]}: ")


def _instability(instability: Record | None) -> str:
    if not instability:
        return ""
    difference = numbers.number(instability["mean_absolute_difference"], 2)
    moved = (
        f", and {numbers.percent(each['share'])} of people crossed the threshold of {numbers.level(each['threshold'])}"
        for each in instability["reclassified"][:1]
    )
    return (
        f" When a resample developed the model, a person’s prediction moved by {difference} on average{''.join(moved)}."
    )


def _side_by_side(analysis: AnalysisReport) -> list[str]:
    planned = metrics.planned(analysis)
    return ["apparent", *(each for each in ("bootstrap", "cross_validation", "split") if getattr(planned, each))]


def performance_columns(report: Report, analysis: AnalysisReport) -> list[str]:
    headings = (["Optimism"] * (each == "bootstrap") + [SCHEMES[each]] for each in _side_by_side(analysis))
    return ["Metric", *chain.from_iterable(headings)]


def _performance(report: Report, analysis: AnalysisReport, key: str, found: dict[str, Record]) -> Table:
    def cells(name: str) -> Iterator[str]:
        for scheme in _side_by_side(analysis):
            metric = found.get(scheme, {}).get(name, {})
            if scheme == "bootstrap":
                yield metrics.shown(analysis, name, metric.get("optimism"), metric.get("ci_high"))[0]
            yield metrics.cell(analysis, name, metric, estimate_key(scheme), interval=scheme != "apparent")

    columns = performance_columns(report, analysis)
    headed = {SCHEMES[scheme].lower(): record for scheme, record in found.items()}
    return Table(
        key,
        f"Performance in the development data: {analysis.name}",
        columns,
        [[label, *cells(name)] for name, label in metrics.labels(analysis).items()],
        [
            _note(report, analysis, f"{analysis.level} intervals, with {metrics.error_note(analysis)}"),
            " ".join(_scheme_notes(found, analysis)),
            metrics.key_note(report, analysis),
            *metrics.no_interval_note(analysis),
            *metrics.ended_notes(analysis, headed, intervals=False),
            *metrics.gaps(analysis, headed),
        ],
        align="l".ljust(len(columns), "r"),
    )


def _scheme_notes(found: dict[str, Record], analysis: AnalysisReport) -> Iterator[str]:
    yield "Apparent values have no interval, since it would not hold in new people."
    if len(found) > 1 and metrics.planned(analysis).is_wald:
        yield "The plan asks for Wald’s intervals, which are too narrow in small samples."
    elif len(found) > 1:
        yield "Intervals are for the final model in new people, and allow for overfitting by an empirical formula."
    if record := found.get("bootstrap"):
        resamples = numbers.counted(record["replicates"]["used"], "resample")
        yield f"Optimism is the mean in {resamples}."
        if recalibrates_r2(analysis.spec):
            yield "The corrected R², as in R’s rms, first recalibrates each resample’s model to the original rows."
    if record := found.get("cross_validation"):
        repeats = record["replicates"]["used"]
        folds = f"{numbers.counted(repeats, 'repeat')} of {record['folds']['planned'] // repeats} folds"
        yield f"Cross-validation is {folds}."
        if not record["within_folds"]:
            yield "The folds are too small to compare rows within, so they are pooled, which lowers C and the slope."
    if record := found.get("split"):
        scored, developed = numbers.counted(record["n"], "row"), numbers.count(record["developed_on"])
        yield f"The split sample scores, in {scored}, a model developed on the other {developed}."


def thresholds_table(
    report: Report, analysis: AnalysisReport, key: str, where: str, record: Record, note: str
) -> Iterator[Block]:
    rows = [
        [
            numbers.level(each["threshold"]),
            *(numbers.percent(each[share]) for share in ("treated", "sensitivity", "specificity")),
            numbers.fixed(record[net_benefit_name(each["threshold"])]["estimate"], 3),
            numbers.fixed(each["treat_all"], 3),
        ]
        for each in record.get("curves", {}).get("decision", {}).get("planned", ())
    ]
    columns = [
        "Threshold",
        "At or above it",
        "Sensitivity",
        "Specificity",
        "Net benefit",
        "Net benefit of\ntreating all",
    ]
    if rows:
        risk = f"Thresholds are of the predicted {metrics.quantity(report, analysis)}."
        yield Table(f"{key}-thresholds", f"Decisions at the thresholds {where}", columns, rows, [note, risk])


def candidate_rows(
    analysis: AnalysisReport, record: Record, key: str = "estimate", intervals: bool = True
) -> Iterator[Row]:
    """An average beside its candidates."""
    for name, own in {"Average": record, **record.get("members", {})}.items():
        cells = (metrics.cell(analysis, metric, own.get(metric), key, intervals) for metric in compared(analysis))
        yield Row([name, *cells], indent=True, strong=own is record)


def compared(analysis: AnalysisReport) -> dict[str, str]:
    labels = metrics.labels(analysis)
    overall = next(name for name in ("brier", "rmse", "r2") if name in labels)
    return {name: labels[name] for name in (metrics.headline(analysis)[0], overall, "calibration_slope")}


def _candidates(report: Report, analysis: AnalysisReport, found: dict[str, Record]) -> list[Block]:
    if not found["apparent"].get("members"):
        return []
    rows = [
        row
        for scheme, record in found.items()
        for row in (
            Row([SCHEMES[scheme]]),
            *candidate_rows(analysis, record, estimate_key(scheme), scheme != "apparent"),
        )
    ]
    members = {
        f"{SCHEMES[scheme].lower()} {id}": own for scheme in found for id, own in found[scheme]["members"].items()
    }
    notes = [
        _note(report, analysis, f"{analysis.level} intervals, found as for the average"),
        "The candidates and their average were developed and scored on the same resamples.",
        *metrics.gaps(analysis, members, tuple(compared(analysis))),
    ]
    title = f"Performance of the candidates and their average: {analysis.name}"
    return [
        Table(f"performance-candidates-{analysis.key}", title, ["Model", *compared(analysis).values()], rows, notes)
    ]


def _centres(report: Report, analysis: AnalysisReport, record: Record) -> list[Block]:
    labels, shown = metrics.labels(analysis), metrics.headline(analysis)
    variable = report.label(str(metrics.planned(analysis).leave_out))
    summary = [
        [
            label,
            numbers.count(record[name]["centres"]),
            metrics.cell(analysis, name, record[name]),
            _prediction_interval(analysis, name, record[name]),
        ]
        for name, label in labels.items()
    ]
    centres = [
        [each["centre"], metrics.size(each) if "n" in each else "No model"]
        + [metrics.cell(analysis, name, each.get(name)) for name in shown]
        for each in record["centres"]
    ]
    intervals, pooling = _POOLING[metrics.planned(analysis).pooling]
    return [
        Table(
            f"performance-pooled-{analysis.key}",
            f"Performance when each {variable} is left out, pooled: {analysis.name}",
            ["Metric", "Centres", "Pooled", f"{analysis.level} prediction interval"],
            summary,
            [_note(report, analysis, f"{analysis.level} {intervals}"), pooling, *metrics.no_interval_note(analysis)],
        ),
        Table(
            f"performance-centres-{analysis.key}",
            f"Performance in each {variable}, of a model developed on the others: {analysis.name}",
            [variable, metrics.size_heading(analysis), *(labels[name] for name in shown)],
            centres,
            [
                _note(report, analysis, f"{analysis.level} intervals, with {metrics.error_note(analysis)}"),
                *metrics.gaps(analysis, {f"‘{each['centre']}’": each for each in record["centres"]}, shown),
            ],
            align="lrrrr",
        ),
    ]


def _prediction_interval(analysis: AnalysisReport, name: str, pooled: Record) -> str:
    limits = (pooled.get("prediction_low"), pooled.get("prediction_high"))
    return numbers.DASH if None in limits else " to ".join(metrics.shown(analysis, name, *limits))
