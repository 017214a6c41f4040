"""Inverse-probability weighting: each arm's outcome, with its rows weighted to resemble the whole population."""

import math
from collections.abc import Sequence

import numpy as np

from prespec.data.rows import Floats, Mask, Rows, positions
from prespec.effects.arms import Arms, effects_of
from prespec.effects.horizon import require_follow_up
from prespec.effects.propensity import Propensity
from prespec.errors import FitFailure
from prespec.models.families.bind import bind_family, outcome_of
from prespec.models.kaplan_meier import kaplan_meier
from prespec.models.newton import maximise
from prespec.models.scores import row_scores
from prespec.plan.schema.plan import Analysis


def weighted_arms(analysis: Analysis, propensity: Propensity, groups: Sequence[Mask]) -> Arms:
    rows, parts = propensity.rows, []
    linked = effects_of(analysis).measure in ("hazard_ratio", "common_odds_ratio")
    for group in groups:
        weighted = rows.take(group, (rows.weights * propensity.weights)[group])
        values, by_weight = (_marginal_model if linked else _marginal_means)(analysis, weighted)
        pulls = np.zeros((len(values), len(rows)))
        pulls[:, group] = by_weight * propensity.weights[group]
        parts.append((values, propensity.allow_for_estimation(pulls)))
    df = rows.weights.sum() - len(propensity.probabilities) if analysis.model.family == "linear" else math.inf
    return Arms.from_pulls(analysis, rows, parts, df, linked)


def _marginal_means(analysis: Analysis, rows: Rows) -> tuple[Floats, Floats]:
    """Each arm's mean, risk or rate, and its derivatives by the rows' weights."""
    model, horizon, exposure = analysis.model, effects_of(analysis).horizon, str(analysis.model.exposure)
    if horizon:
        require_follow_up(analysis, rows, [exposure])
    outcome, time = outcome_of(model, rows), rows[model.time] if model.time else np.ones(len(rows))
    values = np.empty(len(rows.labels[exposure]))
    by_weight = np.zeros((len(values), len(rows)))
    for arm in range(len(values)):
        own = rows[exposure] == arm
        observed = outcome[own], time[own], rows.weights[own]
        values[arm], by_weight[arm, own] = _risk_by(horizon, *observed) if horizon else _ratio(*observed)
    return values, by_weight


def _ratio(outcome: Floats, time: Floats, weights: Floats) -> tuple[float, Floats]:
    ratio = float(np.sum(weights * outcome) / np.sum(weights * time))
    return ratio, (outcome - ratio * time) / (weights @ time)


def _risk_by(horizon: float, event: Floats, time: Floats, weights: Floats) -> tuple[float, Floats]:
    curve = kaplan_meier(time, event, weights)
    survival = float(curve.at(horizon))
    if survival < 1e-12:
        return 1.0, np.zeros(len(time))
    steps = curve.times <= horizon
    at_risk, events = curve.at_risk[steps], curve.events[steps]
    reached = np.searchsorted(curve.times[steps], time, side="right")
    as_event = event * (time <= horizon) * np.append(0, 1 / (at_risk - events))[reached]
    as_at_risk = np.append(0, np.cumsum(events / (at_risk * (at_risk - events))))[reached]
    return 1 - survival, survival * (as_event - as_at_risk)


def _marginal_model(analysis: Analysis, rows: Rows) -> tuple[Floats, Floats]:
    """The log ratios of a weighted Cox or ordinal model of the exposure alone, the first arm's being 0."""
    exposure = str(analysis.model.exposure)
    X = np.eye(len(rows.labels[exposure]))[positions(rows[exposure]), 1:]
    X -= X.mean(axis=0)
    family = bind_family(analysis.model, rows, copies=False)
    maximum = maximise(family, X)
    if maximum.diverging is not None:
        raise FitFailure("separation", f"The weighted ratio is infinite, as the outcome is separated by {exposure}.")
    scores = row_scores(family, maximum.own, X @ maximum.slopes, X) / rows.weights
    by_weight = np.linalg.solve(maximum.information, scores)[len(maximum.own) :]
    return np.append(0, maximum.slopes), np.vstack([np.zeros(len(rows)), by_weight])
