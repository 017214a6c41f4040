"""Inverse-probability weighting: each arm's outcome, with its rows weighted to resemble the target population."""

import math

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, positions
from prespec.effects.arms import (
    MEASURES_WITHOUT_MEANS,
    Arms,
    KishSize,
    effects_of,
    has_binomial_variance,
    has_score_intervals,
)
from prespec.effects.horizon import require_horizon
from prespec.effects.period_weights import model_of
from prespec.effects.reference import reference_of_means
from prespec.effects.sandwich import independent_units, sandwich_reference, sandwich_root
from prespec.effects.score import is_rate
from prespec.effects.weights import BalancingWeights
from prespec.errors import FitFailure
from prespec.estimation.clusters import residual_share
from prespec.estimation.follow_up import FollowUp
from prespec.estimation.likelihoods import likelihood_of, outcome_of
from prespec.estimation.newton import maximise
from prespec.estimation.wald import FixedDf, Reference
from prespec.kernels.totals import cluster_totals
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import is_corrected


def weighted_arms(analysis: Analysis, weights: BalancingWeights) -> Arms:
    if effects_of(analysis).horizon:
        require_horizon(analysis, weights.rows)
    on_link_scale = effects_of(analysis).measure in MEASURES_WITHOUT_MEANS
    values, by_weight = (marginal_model if on_link_scale else marginal_means)(analysis, weights.weighted_rows)
    root, reference = weighted_errors(analysis, weights, by_weight)
    sizes = kish_sizes(analysis, weights) if has_score_intervals(analysis, weights.rows) else ()
    excess = excess_over_regression(analysis, weights, by_weight)
    return Arms(values[None], root[None], reference, on_link_scale, kish_sizes=sizes, excess=excess)


def excess_over_regression(analysis: Analysis, weights: BalancingWeights, by_weight: Floats) -> Floats | None:
    """To first order, as one group by arms. Only the pooling of imputations needs it."""
    if analysis.missing.variance != "corrected":
        return None
    return (weights.in_all_rows(by_weight) @ (weights.rows.weights * weights.beyond_regression))[None]


def weighted_errors(analysis: Analysis, weights: BalancingWeights, by_weight: Floats) -> tuple[Floats, Reference]:
    """From values' derivatives by the rows' weights: a root of their covariance, and the reference for the arms."""
    rows, propensity, influence = weights.rows, weights.propensity, weights.in_all_rows(by_weight) * weights.values
    by_periods = weights.by_period.through_fit(by_weight, weights.values) if weights.by_period else 0.0
    if not is_corrected(analysis):
        df = float(rows.weights @ weights.followed) - len(propensity.probabilities)
        influence = weights.allow_for_estimation(influence) + by_periods
        return sandwich_root(analysis, rows, influence), sandwich_reference(analysis, rows, df)
    unit = independent_units(analysis, rows)
    left_out = unit if propensity.design.terms else None
    if has_binomial_variance(analysis, rows):
        return weights.allow_for_estimation(influence, left_out), FixedDf(math.inf)
    # With t, and the arms' own leverage, the whole jackknife would make intervals too wide.
    influence = weights.allow_for_estimation(influence, left_out, extent=0.5) + by_periods
    # A unit's share of its arm is its leverage: the arm's mean is drawn that far towards it.
    shares, time = _shares(analysis, weights)
    leverage = cluster_totals(shares, unit)[propensity.arm, unit]
    influence /= np.sqrt(residual_share(leverage))
    return cluster_totals(influence, unit), reference_of_means(shares / np.sqrt(time), unit)


def _shares(analysis: Analysis, weights: BalancingWeights) -> tuple[Floats, Floats]:
    """Arms by rows: each row's share of its arm's weight; and the follow-up that a rate counts, or else ones."""
    model, rows, effects = analysis.model, weights.rows, effects_of(analysis)
    time = rows[model.time] if model.time and is_rate(str(effects.measure)) else np.ones(len(rows))
    mass = weights.propensity.received * rows.weights * weights.values * time
    if effects.horizon:
        mass *= (rows[str(model.time)] >= effects.horizon) | (FollowUp.of(model, rows).ends_in_event == 1)
    return mass / mass.sum(axis=1, keepdims=True), time


def kish_sizes(analysis: Analysis, weights: BalancingWeights) -> list[KishSize]:
    (shares, time), unit = _shares(analysis, weights), independent_units(analysis, weights.rows)
    totals = cluster_totals(shares, unit)
    seen = totals > 0
    mean_time = np.where(seen, cluster_totals(shares * time, unit), 1) / np.where(seen, totals, 1)
    by_row, by_cluster = 1 / np.sum(shares**2 / time, axis=1), 1 / np.sum(totals**2 / mean_time, axis=1)
    return list(map(KishSize, by_row.tolist(), by_cluster.tolist()))


def marginal_means(analysis: Analysis, rows: AnalysisData) -> tuple[Floats, Floats]:
    """Each arm's mean, risk or rate, and its derivatives by the rows' weights."""
    model, horizon, exposure = analysis.model, effects_of(analysis).horizon, str(analysis.model.exposure)
    outcome, time = outcome_of(model, rows), rows[model.time] if model.time else np.ones(len(rows))
    values = np.empty(len(rows.labels[exposure]))
    by_weight = np.zeros((len(values), len(rows)))
    for arm, in_arm in enumerate(rows.by_level(exposure).values()):
        if horizon:
            values[arm], by_weight[arm, in_arm] = _risk_by(horizon, FollowUp.of(model, rows).take(in_arm))
        else:
            values[arm], by_weight[arm, in_arm] = _ratio(outcome[in_arm], time[in_arm], rows.weights[in_arm])
    return values, by_weight


def _ratio(outcome: Floats, time: Floats, weights: Floats) -> tuple[float, Floats]:
    ratio = float(np.sum(weights * outcome) / np.sum(weights * time))
    return ratio, (outcome - ratio * time) / (weights @ time)


def _risk_by(horizon: float, rows: FollowUp) -> tuple[float, Floats]:
    """With no competing event, Aalen and Johansen's estimate is one less Kaplan and Meier's."""
    curve = rows.aalen_johansen()
    if (risk := float(curve.at(horizon))) > 1 - 1e-12:
        return 1.0, np.zeros(len(rows.time))
    return risk, curve.by_weight(horizon, rows.time, rows.event, rows.competing)


def marginal_model(analysis: Analysis, rows: AnalysisData) -> tuple[Floats, Floats]:
    """The log ratios of a weighted Cox or ordinal model of the exposure alone, the first arm's being 0."""
    exposure = str(analysis.model.exposure)
    X = np.eye(len(rows.labels[exposure]))[positions(rows[exposure]), 1:]
    X -= X.mean(axis=0)
    likelihood = likelihood_of(model_of(analysis.model, rows), rows)
    maximum = maximise(likelihood, X)
    if maximum.diverging is not None:
        raise FitFailure("separation", f"The weighted ratio is infinite, as the outcome is separated by {exposure}.")
    scores = likelihood.row_scores(maximum.nuisance, X @ maximum.slopes, X) / rows.weights
    by_weight = np.linalg.solve(maximum.information, scores)[len(maximum.nuisance) :]
    return np.append(0, maximum.slopes), np.vstack([np.zeros(len(rows)), by_weight])
