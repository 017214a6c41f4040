"""Times to an event in each arm: the log-rank test, and what follows from Kaplan and Meier's curves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.groups import FEWEST_FOR_EXTREMES
from prespec.effects.arms import Comparison, TailAreas, effects_of
from prespec.effects.direct.strata import Stratum, mantel_haenszel_shares
from prespec.effects.direct.tables import clopper_pearson
from prespec.effects.score import StratifiedScore, TwoArms
from prespec.estimation.follow_up import FollowUp
from prespec.estimation.kaplan_meier import KaplanMeier, kaplan_meier
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import describes_survival
from prespec.results.effects import Landmark, SurvivalSummary
from prespec.results.estimates import IntervalEstimate

FEW_ROWS = 10  # fewer may well have no event, and so no spread; they are given at least that of their whole arm


class RiskByTime(NamedTuple):
    value: float
    se: float
    size: float  # the participants whose plain proportion would be as precise


class RestrictedMean(NamedTuple):
    value: float
    variance: float


def curve_of(model: Model, rows: AnalysisData) -> KaplanMeier:
    return kaplan_meier(rows[str(model.time)], rows[str(model.outcome)])


def log_rank(model: Model, strata: Sequence[Stratum]) -> TailAreas:
    """Positive where the first arm has the higher hazard."""
    excess, variance, time, outcome = 0.0, 0.0, str(model.time), str(model.outcome)
    for first, second in strata:
        both = kaplan_meier(np.append(first[time], second[time]), np.append(first[outcome], second[outcome]))
        share = (len(first) - np.searchsorted(np.sort(first[time]), both.times)) / both.at_risk
        excess += first[outcome].sum() - both.events @ share
        for_ties = (both.at_risk - both.events) / np.maximum(both.at_risk - 1, 1)
        variance += float(both.events @ (share * (1 - share) * for_ties))
    return TailAreas.normal(excess, variance)


def risk_by(horizon: float, model: Model, rows: AnalysisData) -> RiskByTime:
    """One less the curve, with Greenwood's standard error; or where an event competes, the cumulative incidence."""
    if model.competing:
        return _incidence_by(horizon, FollowUp.of(model, rows))
    curve = curve_of(model, rows)
    survival, steps = float(curve.at(horizon)), np.count_nonzero(curve.times <= horizon)
    if not steps:
        return RiskByTime(0.0, 0.0, float(np.count_nonzero(rows[str(model.time)] >= horizon)))
    if not survival:
        return RiskByTime(1.0, 0.0, float(curve.events.sum()))
    se = survival * math.sqrt(curve.greenwood[steps - 1])
    return RiskByTime(1 - survival, se, survival * (1 - survival) / se**2)


def _incidence_by(horizon: float, rows: FollowUp) -> RiskByTime:
    curve = rows.aalen_johansen()
    risk, se = float(curve.at(horizon)), float(curve.se(horizon))
    if 0 < risk < 1 - 1e-12:
        return RiskByTime(risk, se, risk * (1 - risk) / se**2)
    return RiskByTime(
        float(round(risk)), 0.0, float(np.count_nonzero((rows.time >= horizon) | (rows.ends_in_event > 0)))
    )


def risk_limits(horizon: float, model: Model, rows: AnalysisData, level: float) -> tuple[float, float]:
    """Log-log; or at 0% or 100%, where that has no width, Clopper and Pearson's."""
    risk, curve = risk_by(horizon, model, rows), curve_of(model, rows)
    if not risk.se:
        return clopper_pearson(risk.value * risk.size, risk.size, level)
    if model.competing:
        return FollowUp.of(model, rows).aalen_johansen().limits(horizon, level)
    low, high = (limit[curve.times <= horizon][-1] for limit in curve.limits(level))
    return 1 - high, 1 - low


def risk_difference(horizon: float, model: Model, strata: Sequence[Stratum]) -> Comparison:
    risks = [[risk_by(horizon, model, arm) for arm in each] for each in strata]
    shares = mantel_haenszel_shares(strata)
    estimate = shares @ [first.value - second.value for first, second in risks]
    variance = shares**2 @ [first.se**2 + second.se**2 for first, second in risks]
    arms = [TwoArms("risk_difference", (one.value, other.value), (one.size, other.size)) for one, other in risks]
    return Comparison(float(estimate), math.sqrt(variance), StratifiedScore(arms, shares))


def restricted_mean(horizon: float, model: Model, rows: AnalysisData) -> RestrictedMean:
    """The area under the curve up to the horizon."""
    curve = curve_of(model, rows)
    steps = curve.times <= horizon
    areas = np.append(1, curve.survival[steps]) * np.diff(curve.times[steps], prepend=0, append=horizon)
    later, at_risk, events = areas.sum() - areas.cumsum()[:-1], curve.at_risk[steps], curve.events[steps]
    return RestrictedMean(float(areas.sum()), float(later**2 @ (events / (at_risk * np.maximum(at_risk - events, 1)))))


def rmst_difference(horizon: float, model: Model, strata: Sequence[Stratum], whole: Stratum) -> Comparison:
    """`whole` has the two arms' rows in all strata."""
    means = np.array([[restricted_mean(horizon, model, arm) for arm in each] for each in strata])
    values, variances = means[..., 0], means[..., 1]
    shares = mantel_haenszel_shares(strata)
    estimate = float(shares @ (values[:, 0] - values[:, 1]))
    if len(strata) == 1:
        return Comparison(estimate, math.sqrt(variances.sum()))
    # Strata can be small, so the variances and degrees of freedom are Welch's.
    sizes = np.array([[len(arm) for arm in each] for each in strata])
    df = np.maximum(sizes - 1, 1)
    spreads = [restricted_mean(horizon, model, arm).variance * len(arm) for arm in whole]
    variances = variances * sizes / df
    terms = shares[:, None] ** 2 * np.where(sizes < FEW_ROWS, np.maximum(variances, spreads / sizes), variances)
    welch = terms.sum() ** 2 / np.sum(terms**2 / df) if terms.any() else math.nan
    return Comparison(estimate, math.sqrt(terms.sum()), df=welch)


def describe_survival(analysis: Analysis, rows: AnalysisData) -> dict[str, SurvivalSummary]:
    """Each arm's quartiles and landmarks, if planned. A very small arm's would give its participants' times."""
    if not describes_survival(analysis):
        return {}
    arms = {label: rows.take(in_arm) for label, in_arm in rows.by_level(str(analysis.model.exposure)).items()}
    return {label: _summary(analysis, arm) for label, arm in arms.items() if len(arm) >= SMALLEST_GROUP}


def _summary(analysis: Analysis, arm: AnalysisData) -> SurvivalSummary:
    model, level = analysis.model, analysis.inference.level
    landmarks = tuple(_landmark(time, model, arm, level) for time in effects_of(analysis).landmarks)
    if model.competing:
        return SurvivalSummary(quartiles={}, incidences=landmarks)
    curve, end, quartiles = curve_of(model, arm), float(arm[str(model.time)].max()), {}
    # Of fewer, the quartiles and their limits would be nearly everyone's own times.
    for percent in (25, 50, 75) if len(arm) >= FEWEST_FOR_EXTREMES else ():
        estimate, low, high = curve.quantile(percent / 100, level, end)
        quartiles[str(percent)] = IntervalEstimate(estimate=estimate, ci_low=low, ci_high=high)
    return SurvivalSummary(quartiles=quartiles, landmarks=landmarks)


def _landmark(time: float, model: Model, rows: AnalysisData, level: float) -> Landmark:
    """The chance of being free of the event at this time; or where an event competes, the cumulative incidence."""
    risk = risk_by(time, model, rows)
    at_risk = int(np.count_nonzero(rows[str(model.time)] >= time))
    is_complete = FollowUp.of(model, rows).aalen_johansen().free[-1:] < 1e-12  # nobody is left without an event
    if not at_risk and not is_complete.any():
        return Landmark(landmark=time, at_risk=0, estimate=None, se=None, ci_low=None, ci_high=None)
    low, high = risk_limits(time, model, rows, level)
    estimate, low, high = (risk.value, low, high) if model.competing else (1 - risk.value, 1 - high, 1 - low)
    return Landmark(landmark=time, at_risk=at_risk, estimate=estimate, se=risk.se, ci_low=low, ci_high=high)
