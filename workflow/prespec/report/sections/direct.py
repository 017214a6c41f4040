"""Direct comparisons, named tests and registered fallbacks: their methods, and their own results."""

from collections.abc import Iterator

from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.groups import FEWEST_FOR_EXTREMES
from prespec.plan.traits import describes_survival
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Column, Columns, Row
from prespec.report.cohort_words import curve_name
from prespec.report.context import Report
from prespec.report.declared import declared_contrasts, effects_of
from prespec.report.direct_words import test_name
from prespec.report.words import listed
from prespec.results.effects import Landmark, SurvivalSummary

_QUARTILES = {"25": "First quartile", "50": "Median", "75": "Third quartile"}


def method_sentences(report: Report, analysis: AnalysisReport) -> list[str]:
    model, effects = analysis.spec.model, effects_of(analysis)
    is_score = effects.scores(exposure_has_levels=True)
    if effects.measure == "location_shift":
        weights = ", weighted as in van Elteren’s test" if model.strata else ""
        sentences = [
            f"It is Hodges and Lehmann’s: the median of all differences between the two arms’ values{weights}.",
            report.say("direct.shift_interval"),
        ]
    elif effects.measure == "rmst_difference":
        distribution = "t, with Welch’s degrees of freedom" if model.strata else "the normal distribution"
        sentences = [
            report.say("direct.restricted_mean"),
            f"Standard errors follow from Greenwood’s formula, and intervals use {distribution}.",
        ]
        if effects.interval != "wald":
            sentences.append("An arm’s own interval is on the logit of its share of the horizon.")
    elif effects.horizon:
        score = "Miettinen and Nurminen’s, with each arm at the effective size that its standard error implies"
        sentences = [
            "An arm’s risk is its Aalen–Johansen cumulative incidence, with Aalen’s error and a log-log interval."
            if model.competing
            else report.say("direct.survival_risk"),
            f"The interval of a difference is {score if is_score else 'Wald’s'}.",
        ]
    else:
        sentences = [
            report.say("direct.proportion"),
            f"The risk difference and ratio have {'Miettinen and Nurminen’s score' if is_score else 'Wald'} intervals.",
            report.say("direct.odds_ratio"),
        ]
    if model.strata and effects.measure != "location_shift":
        sentences.append(report.say("direct.strata"))
    return sentences


def test_sentences(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    model, effects = analysis.spec.model, effects_of(analysis)
    if not effects.test:
        return
    correction = "" if effects.test == "fisher" else ", with no continuity correction"
    yield f"The p-value of no effect is from {test_name(effects.test, model)} of the two arms compared{correction}."
    if len(model.all_terms) > 1:
        yield report.say("direct.unadjusted_test")
    if effects.exact_below:
        criterion = "Mantel and Fleiss’s criterion" if model.strata else "the least expected count"
        yield f"If {criterion} is below {numbers.stated(effects.exact_below)}, {test_name('fisher', model)} is used."


def survival_sentences(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    competing = analysis.spec.model.competing
    if describes_survival(analysis.spec) and not competing:
        yield report.say("direct.quartiles")
    if landmarks := effects_of(analysis).landmarks:
        what = "cumulative incidence" if competing else "share without the event"
        yield f"The {what} is given at {listed(report.time(analysis, time) for time in landmarks)}."


def test_note(analysis: AnalysisReport) -> Iterator[str]:
    """For the table of contrasts."""
    effects = effects_of(analysis)
    if effects.measure == "rmst_difference":
        yield "RMST: restricted mean survival time, the mean time without the event up to the horizon."
    for name, contrast in declared_contrasts(analysis).items():
        if test := contrast.test:
            statistic = "" if test.statistic is None else f" (χ² = {numbers.fixed(test.statistic)} on 1 df)"
            crude = ", which is not adjusted for the other terms" if len(analysis.spec.model.all_terms) > 1 else ""
            yield f"For {name}, p is from {test_name(test.name, analysis.spec.model)}{statistic}{crude}."


def fallbacks_used(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    for decision in analysis.fitted.decisions:
        details = decision.details
        if decision.topic == "pooling" and details["levels"]:
            yield f"The plan pools small levels of {report.label(str(details['variable']))}. {decision.choice}."
        elif decision.topic == "exact test" and details["test"] == "fisher" and "variable" not in details:
            yield f"A table was sparse, so the planned fallback was used. {decision.choice}."
        elif decision.topic == "stratified randomisation" and not details["used"]:
            yield f"The standard errors could not allow for the randomisation’s strata. {decision.choice}."


def survival_table(report: Report, analysis: AnalysisReport) -> list[Block]:
    if not describes_survival(analysis.spec):
        return []
    found = analysis.effects.survival if analysis.effects else None
    if found and any(_holds(each, found) for each in report.primaries if analysis.spec.role != "primary"):
        return []
    arms, interval = report.arms(analysis), f"({analysis.level} CI)"
    unit = f", {unit}" if (unit := report.time_unit(analysis)) else ""
    summaries: list[SurvivalSummary | None] = [found.get(arm) for arm in arms] if found is not None else []
    model = analysis.spec.model
    rows = [] if model.competing else [Row([f"Time to the event{unit} {interval}"])]
    for key, label in () if model.competing else _QUARTILES.items():
        limits = [each.quartiles[key].limits if each and each.quartiles else None for each in summaries]
        rows.append(Row([label, *numbers.survival_times(limits)], indent=True, pending=found is None))
    if landmarks := effects_of(analysis).landmarks:
        what = "Cumulative incidence" if model.competing else "Without the event"
        rows.append(Row([f"{what}, % {interval}; number at risk"]))
    for at, landmark in enumerate(landmarks):
        cells = (_rate((each.landmarks or each.incidences)[at]) if each else numbers.DASH for each in summaries)
        rows.append(Row([f"At {report.time(analysis, landmark)}", *cells], indent=True, pending=found is None))
    is_withheld = not model.competing and any(each and not each.quartiles for each in summaries)
    few = f", and no quartiles for fewer than {FEWEST_FOR_EXTREMES}" if is_withheld else ""
    has_unreached = any("NR" in cell for row in rows for cell in row.cells[1:])
    unreached = " NR: not reached." if has_unreached or (analysis.is_shell and not model.competing) else ""
    note = (
        f"Unadjusted {curve_name(model)} estimates, with log-log intervals.{unreached} Nothing is given beyond "
        f"follow-up, or for fewer than {SMALLEST_GROUP} {report.noun}{few}."
    )
    columns: Columns = ["Quantity", *(Column(arm, "estimate", 1) for arm in arms)]
    shown = "quartiles and landmark rates" if landmarks else "quartiles"
    what = "cumulative incidence at landmarks" if model.competing else shown
    provenance = report.note(analysis, f"{analysis.level} log-log confidence intervals", False)
    return [report.table(analysis, "quartiles", what, columns, rows, note, provenance=provenance)]


def _holds(analysis: AnalysisReport, found: dict[str, SurvivalSummary]) -> bool:
    """Whether this analysis's table already shows them all."""
    shown = analysis.effects.survival if analysis.effects else {}
    return all(
        arm in shown
        and each.quartiles == shown[arm].quartiles
        and each.landmarks in ((), shown[arm].landmarks)
        and each.incidences == shown[arm].incidences
        for arm, each in found.items()
    )


def _rate(found: Landmark) -> str:
    if found.estimate is None:
        return numbers.DASH
    return (
        f"{numbers.in_percent(found.estimate, found.ci_low or 0, found.ci_high or 0)}; {numbers.count(found.at_risk)}"
    )
