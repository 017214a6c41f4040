"""The performance of prediction models: its section, its appendix and its part of the synopsis."""

from collections.abc import Iterator

from prespec.plan.schema.validation import net_benefit_name
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Notice, Paragraph, Ref, Section
from prespec.report.context import Report
from prespec.report.estimates import Finding
from prespec.report.failures import failed, lost_replicates
from prespec.report.grouping import grouped
from prespec.report.sections import comparison, metrics, performance_figures, performance_forests, performance_tables
from prespec.report.sections.external_validation import validations
from prespec.report.sections.metrics import AnyMetric, ModelAssessment
from prespec.report.sections.validation_methods import TURNED_OFF, is_turned_off
from prespec.report.words import capitalised, listed
from prespec.results.base import Failed, ReplicateCounts
from prespec.results.validation import BootstrapResult, CrossValidationResult, ModelPerformance

_REPLICATES = {"bootstrap": "bootstrap resample", "cross_validation": "repeat", "split": "split", "leave_out": "centre"}
# The value that a metric's interval should hold, and what it means if the interval lies below or above it.
_CALIBRATED = {
    "calibration_slope": (1, "predictions too extreme", "predictions too alike"),
    "observed_expected": (1, "predictions too high", "predictions too low"),
    "calibration_intercept": (0, "predictions too high", "predictions too low"),
}
_BY_CHANCE = {"c_index": 0.5, "r2": 0}


def _rivals(report: Report) -> list[list[AnalysisReport]]:
    """The assessed models, in groups that predict the same thing. The first of each is shown in the body."""
    assessed = (each for each in report.analyses if metrics.assessments(report, each))
    groups = grouped(assessed, lambda each: (report.base_of(each), each.spec.model.outcome, each.spec.model.response))
    return list(groups.values())


def section(report: Report) -> list[Block]:
    blocks: list[Block] = [Notice(TURNED_OFF)] if is_turned_off(report) else []
    blocks += [Notice(text, "note") for text in synopsis(report)]
    groups = _rivals(report)
    for first, *others in groups:
        own = _performance(report, first)
        if scored := [each for each in (first, *others) if metrics.scored(report, each)]:
            own += performance_tables.compared(report, scored)
        own += [block for each in (first, *others) for block in comparison.blocks(report, each)]
        own += _use(report, first)
        if first.result and _subgroups(report, first):
            own.append(Paragraph([Ref(f"validation-{first.key}"), " gives the performance in each subgroup."]))
        if not first.spec.model.is_frozen:
            own += [each.case_mix() for each in validations(report, first)]
        blocks += own if len(groups) == 1 else [Section(f"performance-of-{first.key}", first.title, own)]
    return blocks


def appendix(report: Report) -> list[Block]:
    sections: list[Block] = []
    for first, *others in _rivals(report):
        more = [*_subgroups(report, first), *_routine(report, first)]
        sections.append(Section(f"validation-{first.key}", f"More on the {first.name}", more))
        for each in others:
            blocks = [*_performance(report, each), *_use(report, each), *_subgroups(report, each)]
            blocks += [block for external in validations(report, each) for block in external.recalibration()]
            sections.append(Section(f"validation-{each.key}", f"Performance of the {each.name}", blocks))
    return sections


def pointer(report: Report, analysis: AnalysisReport) -> list[Block]:
    """Under the heading of a model other than the primary one, whose performance leads the results."""
    if analysis is report.primary or not (analysis.result and (main := summary(report, analysis))):
        return []
    return [Paragraph([f"{main} ", Ref(f"performance-{analysis.key}"), " gives this model’s performance in full."])]


def _performance(report: Report, analysis: AnalysisReport) -> list[Block]:
    notices = [notice for each in metrics.assessments(report, analysis) for notice in _notices(report, each)]
    if not (scored := metrics.scored(report, analysis)):
        return [*notices]
    table = performance_tables.performance(report, analysis)
    if not analysis.result:
        return [table]
    others = "the others allow for that" if len(scored) > 1 else "nothing here corrects them"
    text = f" gives the performance of the model of the {analysis.name} ({analysis.status}; {analysis.size})."
    if not analysis.spec.model.is_frozen:
        text += f" Apparent values flatter it; {others}."
    more = [*(each.flow() for each in validations(report, analysis)), *_instability(scored)]
    return [
        Paragraph([Ref(table.key), " ".join([text, *more])]),
        table,
        *performance_figures.calibration(report, analysis),
        *notices,
    ]


def _use(report: Report, analysis: AnalysisReport) -> list[Block]:
    """How the model does at the planned thresholds, and in each centre."""
    blocks: list[Block] = [*performance_tables.thresholds(report, analysis)]
    if blocks:
        blocks += performance_figures.decision_curves(report, analysis)
    return [*blocks, *performance_forests.centres(report, analysis)]


def _subgroups(report: Report, analysis: AnalysisReport) -> list[Block]:
    external = (block for each in validations(report, analysis) for block in each.subgroups())
    forests = performance_forests.internal_subgroups(report, analysis)
    return [*forests, *performance_figures.internal_subgroups(report, analysis), *external]


def _routine(report: Report, analysis: AnalysisReport) -> list[Block]:
    blocks: list[Block] = [*performance_figures.roc_curves(report, analysis)]
    if not metrics.planned(analysis).thresholds:
        blocks += performance_figures.decision_curves(report, analysis)
    blocks += performance_figures.instability(report, analysis)
    for each in validations(report, analysis):
        blocks += [*each.passed_checks(), *each.recalibration()]
    return blocks


def _counts(assessment: ModelAssessment) -> Iterator[tuple[str, ReplicateCounts]]:
    if counts := getattr(assessment.outcome, "replicates", None):
        yield _REPLICATES[assessment.key], counts
    if isinstance(assessment.outcome, CrossValidationResult):
        yield "fold", assessment.outcome.folds


def _notices(report: Report, assessment: ModelAssessment) -> Iterator[Notice]:
    found, lead = assessment.outcome, f"In {assessment.name}: "
    if isinstance(found, Failed):
        yield failed(f"{lead}no estimate", found.failure)
    for noun, counts in _counts(assessment):
        yield from lost_replicates(counts, noun, lead)
    if isinstance(found, ModelPerformance) and (assessment.is_apparent or assessment.is_external):
        yield from (Notice(lead + check.message) for check in found.checks if check.is_caution)
        if found.unscored:
            yield Notice(f"{lead}{report.people(found.unscored)} with no outcome could not be scored.", "note")


def _instability(scored: list[ModelAssessment]) -> Iterator[str]:
    for each in scored:
        if isinstance(each.scores, BootstrapResult) and (found := each.scores.instability):
            moved = numbers.number(found.mean_absolute_difference, 2)
            text = f"When a resample developed the model, a person’s prediction moved by {moved} on average"
            for first in found.reclassified[:1]:
                text += (
                    f", and {numbers.percent(first.share)} crossed the threshold of {numbers.level(first.threshold)}"
                )
            yield f"{text}."


def synopsis(report: Report) -> list[str]:
    names = [f"‘{name}’" for name in report.results.withheld]
    return [f"External validation in {listed(names)} is awaited: those data are not locked yet."] if names else []


def _featured(report: Report, analysis: AnalysisReport) -> list[ModelAssessment]:
    """The first internal scheme that gave results, or else the apparent one; and each external data set."""
    assessed = metrics.assessments(report, analysis)
    internal = [each for each in metrics.scored(report, analysis) if not (each.is_external or each.is_apparent)]
    first = internal[:1] or [each for each in assessed if each.is_apparent]
    return first + [each for each in assessed if each.is_external]


def summary(report: Report, analysis: AnalysisReport) -> str:
    """The main metric, in a sentence."""
    if not (assessed := [each for each in _featured(report, analysis) if each.scores]):
        return ""
    name = metrics.headline(analysis)[0]
    values = (
        f"{metrics.cell(analysis, name, each.metrics[name], not each.is_unvalidated)} in {each.name}"
        for each in assessed
    )
    level = "" if all(each.is_unvalidated for each in assessed) else f", with its {analysis.level} CI,"
    return f"{metrics.labels(analysis)[name]}{level} was {listed(values)}."


def findings(report: Report, analysis: AnalysisReport) -> list[Finding]:
    """The main metric; for a primary model that is validated, its calibration too."""
    found, is_primary = [], analysis.spec.role == "primary"
    for each in _featured(report, analysis):
        where, data_set = ("in external data", each.key) if each.is_external else (each.heading.lower(), "")
        where = "apparent" if each.is_development else where
        n = metrics.scored_count(analysis, each)
        is_validated = not each.is_unvalidated and (each.scores or not each.outcome)
        for name in metrics.headline(analysis)[: None if is_primary and is_validated else 1]:
            estimate, interval = metrics.cells(analysis, name, each.metrics.get(name))
            if each.outcome and not each.scores:
                verdict = "Failed"
            elif each.is_unvalidated:
                interval, verdict = "", "Not validated"
            elif analysis.is_shell:
                verdict = ""
            else:
                verdict = capitalised(_shortcoming(analysis, name, each.metrics[name]))
            quantity = f"{metrics.labels(analysis)[name]}, {where}"
            found.append(Finding(quantity, estimate, interval, verdict=verdict, data_set=data_set, n=n))
    return [*found, *comparison.findings(report, analysis)]


def _shortcoming(analysis: AnalysisReport, name: str, metric: AnyMetric) -> str:
    """What the interval shows to be wrong with the predictions, if anything."""
    if metric.ci_low is None or metric.ci_high is None:
        return ""
    if name in _CALIBRATED:
        ideal, below, above = _CALIBRATED[name]
        spec = analysis.spec
        if name == "calibration_slope" and spec.model.response.is_censored and spec.missing.method == "impute":
            below += ", or a slope lowered by imputation"  # averaged risks lack proportional hazards
        return below if metric.ci_high < ideal else above if metric.ci_low > ideal else ""
    is_headline = name == analysis.spec.model.response.headline_metric
    return "no clear gain over chance" if is_headline and metric.ci_low <= _BY_CHANCE[name] else ""


def cautions(report: Report) -> list[str]:
    """Where validation, or another model, disagrees with a main model."""
    texts = [TURNED_OFF] if is_turned_off(report) else []
    for first, *others in _rivals(report):
        validated = [each for each in metrics.assessments(report, first) if not each.is_apparent]
        for each in validated:
            texts += _doubts(first, each, validated[0])
        for rival in others:
            paired = comparison.between(report, first, rival)
            texts += comparison.rival_wins(first, rival, paired) if paired else _untested_wins(report, first, rival)
    return texts


def _doubts(analysis: AnalysisReport, assessment: ModelAssessment, first: ModelAssessment) -> Iterator[str]:
    subject, labels = f"For the {analysis.name}, {assessment.name}", metrics.labels(analysis)
    if not assessment.scores:
        yield f"{subject} gave no estimate, so it lends the model no support."
        return
    if not all(counts.reliable for _, counts in _counts(assessment)):
        yield f"{subject} lost over 10% of its replicates, so it cannot be relied on."
    names, faults = metrics.headline(analysis), []
    for name in names:
        if fault := _shortcoming(analysis, name, assessment.metrics[name]):
            shown = ", ".join(metrics.cells(analysis, name, assessment.metrics[name]))
            faults.append(f"{fault} ({labels[name]}: {shown})")
    own, expected = assessment.metrics[names[0]], metrics.value(first.metrics.get(names[0]))
    is_worse = own.ci_high is not None and expected is not None and own.ci_high < expected
    if is_worse and assessment.is_external and not first.is_external:
        here, there = metrics.shown(analysis, names[0], metrics.value(own), expected)
        faults.append(f"worse performance than internal validation did ({labels[names[0]]}: {here} against {there})")
    faults += _no_benefit(assessment)
    if faults:
        yield f"{subject} found {listed(faults)}, so the model may mislead if used as it stands."


def _no_benefit(assessment: ModelAssessment) -> Iterator[str]:
    found = assessment.scores
    if isinstance(found, ModelPerformance) and found.curves and found.curves.decision:
        for each in found.curves.decision.planned:
            benefit = found.metrics[net_benefit_name(each.threshold)].estimate
            best, whom = max((each.treat_all or 0, "everyone"), (0, "no one"))
            if benefit is not None and benefit < best:
                values = " against ".join(numbers.fixed(each, metrics.DECIMALS) for each in (benefit, best))
                yield f"less net benefit at {numbers.level(each.threshold)} than from treating {whom} ({values})"


def _untested_wins(report: Report, main: AnalysisReport, rival: AnalysisReport) -> Iterator[str]:
    """Where a rival has the better main metric. Apparent values count only if the two share no other assessment."""
    name, theirs = metrics.headline(main)[0], {each.heading: each for each in metrics.scored(report, rival)}
    shared = [each for each in metrics.scored(report, main) if each.heading in theirs]
    wins = []
    for each in [each for each in shared if not each.is_apparent] or shared:
        own, other = (metrics.value(side.metrics.get(name)) for side in (each, theirs[each.heading]))
        better, worse = metrics.shown(main, name, other, own)
        if own is not None and other is not None and other > own and better != worse:
            is_paired = metrics.scored_count(main, each) == metrics.scored_count(rival, theirs[each.heading])
            wins.append(f"{better} against {worse} in {each.name}{'' if is_paired else f', of other {report.noun}'}")
    if wins:
        yield (
            f"The model of the {rival.name} did better than that of the {main.name}: {metrics.labels(main)[name]} was "
            f"{listed(wins)}. The difference was not tested, but this measure gives no reason to prefer the latter."
        )
