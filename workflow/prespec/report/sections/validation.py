"""Validation of prediction models: its methods, its section and its lines of the synopsis."""

from collections.abc import Iterator

from prespec.families.responses import CONTINUOUS, ORDERED
from prespec.files import Record
from prespec.plan.traits import recalibrates_r2
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Section
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections import external_validation, internal_validation, metrics
from prespec.report.words import listed

_TURNED_OFF = "The plan turns internal validation off, so nothing corrects the model’s performance for overfitting."


def methods(report: Report, analysis: AnalysisReport) -> list[Block]:
    """This analysis's method in words, from the plan alone."""
    validation, is_primary = analysis.spec.validation, analysis is report.primary
    external = bool(report.plan.external and (validation or is_primary))
    paragraphs = {
        "Performance.": " ".join(_definitions(report, analysis)) if validation or external else "",
        "Internal validation.": " ".join(_internal(report, analysis)) if validation else "",
        "External validation.": " ".join(_external(report, analysis)) if external else "",
    }
    if is_primary and _is_turned_off(report):
        paragraphs["Internal validation."] = _TURNED_OFF
    return [Paragraph(text, lead) for lead, text in paragraphs.items() if text]


def _is_turned_off(report: Report) -> bool:
    return report.plan.intent == "prediction" and bool(report.plan.data) and not report.primary.spec.validation


def _definitions(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    model, validation = analysis.spec.model, metrics.planned(analysis)
    within = " within strata" if model.strata else ""
    if model.response is not CONTINUOUS:
        yield f"The C statistic is the share of comparable pairs{within} in the predicted order, ties counting half."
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
    if not metrics.planned(analysis).horizon:
        yield "Both use all follow-up. The plan states no horizon, so predicted risks are not assessed."
        return
    yield (
        f"Both use all follow-up. Risks are assessed at {metrics.horizon(report, analysis)} (McLernon and others "
        "2023): Uno’s C, the time-dependent AUC and the Brier score are weighted by the inverse Kaplan–Meier "
        "probability of remaining uncensored, which takes censoring to be unrelated to risk. Observed/expected is the "
        "Kaplan–Meier risk over the mean predicted risk, and the calibration intercept is the shift in log hazard "
        "that would make it 1. The integrated calibration index (ICI) is the mean distance between the predictions "
        "and a second Cox model, on a three-knot spline of their complementary log-log."
    )


def _internal(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    spec, validation = analysis.spec, metrics.planned(analysis)
    if not (validation.bootstrap or validation.cross_validation or validation.split or validation.leave_out):
        yield "None is planned: in the development data only apparent performance is reported."
        return
    if validation.bootstrap:
        yield (
            f"Optimism is estimated from {numbers.count(validation.bootstrap)} bootstrap resamples: the performance of "
            "each resample’s model in that resample, less its performance in the original rows. The same models show "
            "how stable individual predictions are (Riley and Collins 2023)."
        )
        if recalibrates_r2(spec):
            yield "For R² alone, as in R’s rms, each resample’s model is first recalibrated to the original rows."
    if folded := validation.cross_validation:
        repeats = f", repeated {numbers.count(folded.repeats)} times" if folded.repeats > 1 else ""
        yield (
            f"Cross-validation uses {numbers.count(folded.folds)} random folds{repeats}. The held-out predictions are "
            "scored together, but concordance and the slope compare rows only within a fold, as pooling biases them."
        )
        if not validation.is_wald:
            yield "The slope is corrected, by an empirical formula, for the downward bias of cross-validating a ratio."
    if validation.split:
        yield f"A random {numbers.level(validation.split)} is held out, to score a model developed on the rest."
    if validation.leave_out:
        combined = validation.pooling == "combined"
        yield (
            f"Each {report.label(validation.leave_out)} is left out in turn and scored with a model developed on the "
            f"others; then {'all the rows are scored together' if combined else 'random effects pool the results'}."
        )
    if not validation.is_wald:
        yield (
            "Intervals are for the final model’s performance in new people. They add to the sampling error an "
            "allowance for overfitting, whose formula is empirical and was checked by simulation."
        )
    yield "Every step that learns from data is repeated each time; the final model uses all the rows."
    if spec.model.cluster:
        yield f"Rows with the same {report.label(spec.model.cluster)} stay together."
    if spec.averaging:
        yield "The candidates are scored beside their average, on the same resamples."
    if spec.missing.method == "impute":
        yield "Rows whose outcome is missing are not scored."


def _external(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    validation = metrics.planned(analysis)
    yield (
        f"The final model is applied, unchanged, to {listed(f'‘{name}’' for name in report.plan.external)}. Case "
        "mix is compared with development’s, and ids are checked for overlap. A level that development never saw "
        "stops the run."
    )
    if validation.subgroups:
        yield f"Performance is also given by {report.terms(validation.subgroups)}."
    if validation.recalibrate:
        yield "The outcome is then regressed on the linear predictor, and this recalibrated model is reported apart."


def section(report: Report) -> list[Block]:
    """The body of the section."""
    blocks: list[Block] = [Notice(_TURNED_OFF)] if _is_turned_off(report) else []
    if awaited := _awaited(report):
        blocks.append(Notice(awaited, "note"))
    for analysis in report.having("validation"):
        title = "Internal validation" + ("" if analysis is report.primary else f": {analysis.name}")
        blocks.append(Section(f"internal-{analysis.key}", title, internal_validation.blocks(report, analysis)))
        blocks += external_validation.sections(report, analysis)
    return blocks


def _awaited(report: Report) -> str:
    names = [f"‘{name}’" for name in report.raw.get("withheld", ())]
    return f"External validation in {listed(names)} is awaited: those data are not locked yet." if names else ""


def synopsis(report: Report) -> list[str]:
    """A sentence or two for the synopsis."""
    analysis, found = report.primary, internal_validation.finished(report.primary)
    texts = []
    if scheme := next((scheme for scheme in found if scheme != "apparent"), None):
        record = found[scheme]
        reliable = all(record[counts]["reliable"] for counts in ("replicates", "folds") if counts in record)
        where = f"In internal validation ({metrics.SCHEMES[scheme].lower()})"
        texts.append(_summary(analysis, where, record, internal_validation.estimate_key(scheme)))
        texts += [] if reliable else ["Too many resamples failed for that to be relied on."]
    for name, record in external_validation.results(analysis).items():
        if "failure" in record:
            texts.append(f"External validation in ‘{name}’ gave no estimate.")
        else:
            texts.append(
                _summary(analysis, f"In the external data ‘{name}’ (n = {numbers.count(record['n'])})", record)
            )
    return [text for text in (*texts, _awaited(report), _TURNED_OFF * _is_turned_off(report)) if text]


def _summary(analysis: AnalysisReport, where: str, record: Record, key: str = "estimate") -> str:
    labels = metrics.labels(analysis)
    found = [
        f"{labels[name].lower() if name.startswith(('cal', 'obs')) else labels[name]} "
        + metrics.cell(analysis, name, record[name], key)
        for name in metrics.headline(analysis)
        if record[name][key] is not None
    ]
    return f"{where}, with {analysis.level} intervals: {listed(found)}." if found else ""
