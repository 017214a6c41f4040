"""The planned validation, in words."""

from collections.abc import Iterator

from prespec.families.responses import CONTINUOUS, ORDERED
from prespec.plan.traits import recalibrates_r2
from prespec.register.data_files import external_sets
from prespec.report import numbers, survey_words
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Paragraph
from prespec.report.cohort_words import curve_name
from prespec.report.context import Report
from prespec.report.sections import comparison, metrics
from prespec.report.words import listed, paragraphs

TURNED_OFF = "The plan turns internal validation off, so nothing corrects the model’s performance for overfitting."
_POOLING = {
    "combined": (
        "All the centres are then scored together, so each counts by its size, even with no events; concordance and "
        "the slope compare within a centre, and intervals are from the jackknife of whole centres."
    ),
    "random_effects": (
        "Random effects pool the results, by restricted maximum likelihood with Hartung–Knapp intervals: concordance "
        "and the Brier score as logits, and observed/expected, the ICI, the RMSE and 1 − R² as logarithms. A centre "
        "counts where the metric has a value and a standard error, which biases the mean if centres have few events."
    ),
}


def methods(report: Report, analysis: AnalysisReport) -> list[Block]:
    """A variation says how it is validated, without the definitions and conventions of its main analysis."""
    is_off = analysis is report.primary and is_turned_off(report)
    if not metrics.is_assessed(report, analysis):
        return [Paragraph(TURNED_OFF, "Internal validation.")] if is_off else []
    base = report.base_of(analysis)
    has_said = base is not analysis and metrics.is_assessed(report, base)
    said = [*_definitions(report, base), *_intervals(report, base), *_conventions(report, base)] if has_said else []
    internal = [TURNED_OFF] if is_off else [*_schemes(report, analysis), *_conventions(report, analysis)]
    own = {
        "Performance.": [*_definitions(report, analysis), *_intervals(report, analysis)],
        "Internal validation.": internal,
        "External validation.": list(_external(report, analysis)) if external_sets(report.plan, analysis.spec) else [],
        "Comparison.": list(comparison.methods(report, analysis)),
    }
    return paragraphs(own, omit=said)


def is_turned_off(report: Report) -> bool:
    return report.plan.intent == "prediction" and bool(report.plan.data) and not report.primary.spec.validation


def _intervals(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    model, validation = analysis.spec.model, metrics.planned(analysis)
    yield f"Intervals have {metrics.standard_errors(analysis)}."
    if not model.is_frozen:
        yield "Apparent values have no interval, since it would not hold in new people."
    if validation.thresholds and any(data.survey for data in report.plan.data.values()):
        yield "In a survey, sensitivity and specificity have no intervals, and predictive values are not given."
    if validation.thresholds and not all(data.survey for data in report.plan.data.values()):
        yield (
            "Sensitivity, specificity and predictive values have Wilson’s intervals; under censoring or clusters, for "
            "the number of people that would give the jackknife’s variance."
        )
    if validation.is_wald:
        yield "The plan asks for Wald’s intervals, which are too narrow in small samples."
    for name, label in metrics.labels(analysis).items():
        if not validation.has_interval(name, model.family):
            yield f"There is no interval for {label}, because {model.type.metrics_without_interval[name]}."


def _definitions(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    model, validation = analysis.spec.model, metrics.planned(analysis)
    within = " within strata" if model.strata else ""
    if model.response is not CONTINUOUS:
        yield f"The C statistic is the share of comparable pairs{within} in the predicted order, ties counting half."
    if model.is_cause_specific and model.predicts_incidence:
        yield (
            "The calibration slope is that of the event by the horizon on the predicted log odds, in a logistic model "
            "weighted for censoring; its error is the jackknife’s."
        )
    else:
        yield "The calibration slope is that of the outcome on the linear predictor, in the model’s own family."
    if model.response.is_censored:
        yield from _survival_definitions(report, analysis)
    else:
        yield (
            "The calibration intercept is found with the slope fixed at 1. The integrated calibration index (ICI) is "
            "the mean distance between the predictions and a lowess curve of the outcome."
        )
    if model.response is ORDERED:
        yield "The Brier score, the intercept and the ICI are means over the cut-points."
    if model.response.predicts_probabilities:
        yield "R² is Nagelkerke’s, of the predictions as they stand, so miscalibration lowers it."
    else:
        yield "R² is 1 less the mean squared error over the outcome’s variance."
    if validation.thresholds:
        yield f"Net benefit is given for acting at a risk of {listed(map(numbers.level, validation.thresholds), 'or')}."


def _survival_definitions(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    model = analysis.spec.model
    source, second = (
        ("van Geloven and others 2022", "Fine–Gray")
        if model.predicts_incidence
        else ("McLernon and others 2023", "Cox")
    )
    if model.predicts_incidence:
        yield "Whoever has had the competing event counts as never having the event, as in Wolbers’s C."
    span = "C and the slope use all follow-up"
    if not metrics.planned(analysis).horizon:
        yield f"{span}. The plan states no horizon, so predicted risks are not assessed."
        return
    if model.is_cause_specific:
        span = "C uses all follow-up, and R² the events by the horizon"
    yield (
        f"{span}. Risks are assessed at {metrics.horizon(report, analysis)} ({source}): "
        "Uno’s C, the time-dependent AUC and the Brier score are weighted by the inverse Kaplan–Meier "
        "probability of remaining uncensored, which takes censoring to be unrelated to risk. Observed/expected is the "
        f"{curve_name(model)} risk over the mean predicted risk, and the calibration intercept is the shift in log "
        "hazard that would make it 1. The integrated calibration index (ICI) is the mean distance between the "
        f"predictions and a second {second} model, on a three-knot spline of their complementary log-log."
    )


def _is_resampled(analysis: AnalysisReport) -> bool:
    return any(getattr(metrics.planned(analysis), key) for key in metrics.SCHEMES if key != "apparent")


def _schemes(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    spec, validation = analysis.spec, metrics.planned(analysis)
    if not (_is_resampled(analysis) or spec.model.is_frozen):
        yield "None is planned: in the development data only apparent performance is reported."
    if validation.bootstrap:
        yield (
            f"Optimism is estimated from {numbers.count(validation.bootstrap)} bootstrap resamples: the performance of "
            "each resample’s model in that resample, less its performance in the original data."
        )
        if validation.subgroups:
            yield f"The same models are scored, and their optimism corrected, by {report.terms(validation.subgroups)}."
        if recalibrates_r2(spec):
            yield "For R² alone, as in R’s rms, each resample’s model is first recalibrated to the original data."
    if folded := validation.cross_validation:
        repeats = f", repeated {numbers.count(folded.repeats)} times" if folded.repeats > 1 else ""
        yield (
            f"Cross-validation uses {numbers.count(folded.folds)} random folds{repeats}. The held-out predictions are "
            "scored together. Since that biases concordance and the slope, they compare only within a fold or, with "
            "clusters or folds of one, by each prediction’s rank under its own fold’s model."
        )
        if not validation.is_wald:
            yield "The slope is corrected, by an empirical formula, for the downward bias of cross-validating a ratio."
    if validation.split:
        yield f"A random {numbers.level(validation.split)} is held out, to score a model developed on the rest."
    if validation.leave_out:
        centre = report.label(validation.leave_out)
        yield f"Each {centre} is left out in turn and scored with a model developed on the others."
        yield _POOLING[validation.pooling]


def _conventions(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    spec, validation = analysis.spec, metrics.planned(analysis)
    if not _is_resampled(analysis):
        return
    if validation.bootstrap:
        yield "The resamples’ models also show how stable individual predictions are (Riley and Collins 2023)."
    if not validation.is_wald:
        yield (
            "Intervals are for the final model’s performance in new people. They add to the sampling error an "
            "allowance for overfitting, whose formula is empirical and was checked by simulation."
        )
    yield "Every step that learns from data is repeated each time; the final model uses all the data."
    if report.plan.survey:
        yield f"{survey_words.RESAMPLES} {survey_words.PERFORMANCE}"
    if spec.model.cluster:
        yield f"Those with the same {report.label(spec.model.cluster)} stay together."
    if spec.averaging:
        yield "The candidates are scored beside their average, on the same resamples."
    if spec.missing.method == "impute":
        yield "Those whose outcome is missing are not scored."


def _external(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    validation = metrics.planned(analysis)
    names = listed(f"‘{name}’" for name in external_sets(report.plan, analysis.spec))
    if analysis.spec.model.is_frozen:
        yield f"The published model is applied, unchanged, to {names}."
        yield "It is taken to have been developed on others, unless its file shows that it was not."
    else:
        yield (
            f"The final model is applied, unchanged, to {names}. Case mix is compared with development’s, and ids and "
            "rows are checked for overlap. A level that development never saw stops the run."
        )
    if any(report.plan.data[name].survey for name in external_sets(report.plan, analysis.spec)):
        yield survey_words.EXTERNAL
    if validation.subgroups:
        yield f"Performance is also given by {report.terms(validation.subgroups)}."
    if validation.recalibrate:
        yield "The outcome is then regressed on the linear predictor, and this recalibrated model is reported apart."
