"""Tables of a model's performance, and of several models side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from prespec.plan.schema.validation import WITHOUT_HORIZON, net_benefit_name
from prespec.report import numbers, survey_words
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import PENDING, Column, Row, Table
from prespec.report.context import Report
from prespec.report.sections import metrics
from prespec.report.sections.metrics import DECIMALS, AnyMetric, ModelAssessment
from prespec.results.validation import (
    CorrectedMetric,
    CrossValidationResult,
    Metric,
    ModelPerformance,
    SplitResult,
)

_ACCURACY = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}


def performance(report: Report, analysis: AnalysisReport) -> Table:
    """Every metric, in the development data and then in each external data set."""
    assessed = metrics.scored(report, analysis)
    columns: list[Column | str] = ["Metric"]
    for each in assessed:
        if _is_corrected(each):
            columns.append(Column("Optimism", "number", DECIMALS))
        columns.append(Column(each.heading, "number" if each.is_apparent else "estimate", DECIMALS))

    def cells(name: str) -> Iterator[str]:
        for each in assessed:
            metric = each.metrics.get(name)
            if isinstance(metric, CorrectedMetric):
                yield metrics.shown(analysis, name, metric.optimism, metric.ci_high)[0]
            elif _is_corrected(each):
                yield PENDING
            yield metrics.cell(analysis, name, metric, interval=not each.is_apparent)

    rows = [Row([label, *cells(name)]) for name, label in metrics.labels(analysis).items()]
    notes = [
        _brackets(analysis, assessed),
        metrics.key_note(report, analysis),
        *survey_words.notes_on_data_sets(report.plan, "every measure is"),
        *(note for each in assessed for note in _particulars(report, analysis, each)),
        *metrics.gaps(analysis, {each.heading.lower(): each.metrics for each in assessed}),
    ]
    title = f"Performance in predicting the {_subject(report, analysis)} ({analysis.name})"
    provenance = metrics.provenance(report, analysis)
    return Table(f"performance-{analysis.key}", title, columns, rows, notes, provenance=provenance)


def _brackets(analysis: AnalysisReport, assessed: Iterable[ModelAssessment]) -> str:
    """An apparent value has no interval."""
    return "" if all(each.is_apparent for each in assessed) else f"{analysis.level} intervals are in brackets."


def _subject(report: Report, analysis: AnalysisReport) -> str:
    model = analysis.spec.model
    if model.response.predicts == "risk" and (metrics.planned(analysis).horizon or not model.response.is_censored):
        return metrics.quantity(report, analysis)
    return f"outcome, {report.label(str(model.outcome))}"


def _is_corrected(assessment: ModelAssessment) -> bool:
    return assessment.key == "bootstrap" and not assessment.is_external


def _particulars(report: Report, analysis: AnalysisReport, assessment: ModelAssessment) -> Iterator[str]:
    found = assessment.scores
    if isinstance(found, CrossValidationResult) and not (found.within_folds or found.aligned):
        yield report.say("validation.pooled_folds")
    if isinstance(found, CrossValidationResult) and found.aligned:
        yield "For the cross-validated C and slope, each prediction is placed by its rank under its own fold’s model."
    if isinstance(found, SplitResult):
        scored, developed = report.people(found.n), numbers.count(found.developed_on)
        yield f"The split sample scores, in {scored}, a model developed on the other {developed}."
    if isinstance(found, ModelPerformance) and (ended := found.ended_at_horizon):
        labels, interval = metrics.labels(analysis), not assessment.is_apparent
        values = (
            f"{labels[name]} {metrics.cell(analysis, name, ended.metrics[name], interval)}" for name in WITHOUT_HORIZON
        )
        yield f"With follow-up ended at the horizon, in {assessment.name}: {'; '.join(values)}."


def compared(report: Report, analyses: Sequence[AnalysisReport]) -> list[Table]:
    """Models of one outcome, with the candidates of any average, under each assessment."""
    first = analyses[0]
    if len(analyses) == 1 and not first.spec.averaging:
        return []
    names, rows = _comparable(analyses), list[Row]()
    has_one_status = len({each.status for each in analyses}) == 1
    assessed = [(analysis, each) for analysis in analyses for each in metrics.scored(report, analysis)]
    printed: dict[str, Mapping[str, AnyMetric]] = {}

    def row(label: str, assessment: ModelAssessment, found: Mapping[str, AnyMetric], n: int | None) -> Row:
        printed[f"{label} ({assessment.heading.lower()})"] = found
        cells = (metrics.cell(first, name, found.get(name), not assessment.is_apparent) for name in names)
        return Row([label, PENDING if first.is_shell else numbers.count(n), *cells], indent=True)

    for heading in dict.fromkeys(each.heading for _, each in sorted(assessed, key=lambda pair: pair[1].is_external)):
        models = [(analysis, each) for analysis, each in assessed if each.heading == heading]
        if len(models) == 1 and not models[0][0].spec.averaging:
            continue
        rows.append(Row([heading]))
        for analysis, each in models:
            label = analysis.label if has_one_status else f"{analysis.label} ({analysis.status})"
            n = metrics.scored_count(analysis, each)
            rows.append(row(label, each, each.metrics, n))
            for candidate in analysis.spec.averaging.candidates if analysis.spec.averaging else ():
                member = each.scores and each.scores.members.get(candidate.id)
                rows.append(row(f"Its candidate ‘{candidate.id}’", each, member.metrics if member else {}, n))
    notes = list(metrics.gaps(first, printed, names))
    if brackets := _brackets(first, (each for _, each in assessed)):
        notes.insert(0, f"{brackets} Each is for one model, so their overlap is no test of a difference.")
    columns: list[Column | str] = ["Model", Column("n", "count"), *metrics.columns(first, names)]
    title = f"The models for {report.label(str(first.spec.model.outcome))}, compared"
    provenance = " ".join(metrics.provenance(report, each, intervals=each is first) for each in analyses)
    return [Table(f"models-compared-{first.key}", title, columns, rows, notes, provenance=provenance)]


def _comparable(analyses: Sequence[AnalysisReport]) -> tuple[str, ...]:
    """Brier scores at different horizons are not."""
    labels, horizons = metrics.labels(analyses[0]), {metrics.planned(each).horizon for each in analyses}
    overall = next(name for name in ("brier", "rmse", "r2") if name in labels) if len(horizons) == 1 else "r2"
    return metrics.headline(analyses[0])[0], overall, "calibration_slope"


def thresholds(report: Report, analysis: AnalysisReport) -> list[Table]:
    rows, accuracy = list[Row](), list[Row]()
    for assessment in metrics.scored(report, analysis):
        found = assessment.scores
        if not isinstance(found, ModelPerformance) or not found.curves or not found.curves.decision:
            continue
        for each in found.curves.decision.planned:
            # Results of 0.2.0, and of a survey, have only these two.
            found_alone = {"sensitivity": each.sensitivity, "specificity": each.specificity}
            shares = {name: Metric(estimate=found_alone.get(name)) for name in _ACCURACY} | each.accuracy
            measures = (_share(shares[name], not assessment.is_apparent) for name in _ACCURACY)
            accuracy.append(Row([assessment.heading, numbers.level(each.threshold), *measures]))
            benefits = (found.metrics[net_benefit_name(each.threshold)].estimate, each.treat_all)
            printed = (numbers.fixed(benefit, DECIMALS) for benefit in benefits)
            rows.append(
                Row([assessment.heading, numbers.level(each.threshold), numbers.percent(each.treated), *printed])
            )
    columns: list[Column | str] = [
        "Assessment",
        *(Column(heading, "percent") for heading in ("Threshold", "At or above it")),
        *(Column(heading, "number", DECIMALS) for heading in ("Net benefit", "Net benefit of\ntreating all")),
    ]
    if not (rows if analysis.result else metrics.planned(analysis).thresholds):
        return []
    title = f"Decisions at thresholds of the predicted {metrics.quantity(report, analysis)} ({analysis.name})"
    provenance = metrics.provenance(report, analysis, intervals=False)
    table = Table(f"thresholds-{analysis.key}", title, columns, rows, provenance=provenance)
    columns = [*columns[:2], *(Column(f"{heading}, %", "estimate", 1) for heading in _ACCURACY.values())]
    # Resampling corrects only the metrics, and so has no row here.
    shown = (each for each in metrics.scored(report, analysis) if each.is_external or each.key in ("apparent", "split"))
    notes = [
        _brackets(analysis, shown),
        "PPV and NPV, positive and negative predictive value: the shares with the event at or above the threshold, "
        "and without it below.",
    ]
    title = f"Accuracy at thresholds of the predicted {metrics.quantity(report, analysis)} ({analysis.name})"
    return [table, Table(f"accuracy-{analysis.key}", title, columns, accuracy, notes, provenance=provenance)]


def _share(metric: Metric, interval: bool) -> str:
    has_interval = interval and metric.ci_low is not None
    return numbers.in_percent(metric.estimate, *((metric.ci_low, metric.ci_high) if has_interval else ()))
