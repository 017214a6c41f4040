"""Standardisation: the model's predictions under each arm, averaged over all rows.

A row pulls on an average twice: as one of the rows averaged, and through the fit. The sum is the influence function,
whose variance assumes neither that the model is right nor that the covariates are fixed.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from prespec.data.analysis_data import AnalysisData, Floats, Mask
from prespec.effects.arms import (
    Arms,
    arms_of,
    effects_of,
    has_binomial_variance,
    independent_units,
    plain_reference,
    plain_root,
)
from prespec.effects.horizon import require_horizon
from prespec.effects.reference import Capped, ThroughParameters, reference_of_means
from prespec.estimation.correction import Correction
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.influence import FULL_LEVERAGE
from prespec.estimation.scores import row_scores
from prespec.estimation.wald import FixedDf, Reference
from prespec.families.cox.likelihood import Cox
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import is_corrected


class Average(NamedTuple):
    value: float
    direct: Floats  # each row's pull on it with the parameters held
    gradient: Floats  # by the parameters


def standardise(analysis: Analysis, estimate: FittedRegression, groups: Sequence[Mask]) -> Arms:
    rows, horizon = estimate.fit.rows, effects_of(analysis).horizon
    if horizon:
        require_horizon(analysis, rows)
    averages = []
    for value in arms_of(analysis, rows).values():
        X = estimate.fit.design.matrix(rows.replace({str(analysis.model.exposure): value}))
        averages.append(
            [_risk(estimate, X, group, horizon) if horizon else _mean(estimate, X, group) for group in groups]
        )
    values, direct, gradient = (
        np.array([[each[part] for each in arm] for arm in averages]).swapaxes(0, 1) for part in range(3)
    )
    moves = _parameter_pulls(estimate)
    if not is_corrected(analysis):
        root = plain_root(analysis, rows, direct + gradient @ moves)
        return Arms(values, root, plain_reference(analysis, rows, estimate.residual_df), linked=False)
    correction = estimate.correction or Correction(estimate.fit, independent_units(analysis, rows))
    if not _is_hc3(estimate):
        moves = correction.totals(moves)
    reference: Reference = ThroughParameters(correction, gradient.reshape(values.size, -1))
    if has_binomial_variance(analysis, rows):
        reference = FixedDf(math.inf)
    elif horizon and (exposure := str(analysis.model.exposure)) in rows.labels:
        # The baseline hazard is no parameter, so the fit overlooks that an arm's risk rests on its own clusters.
        cells = np.array([group & (rows[exposure] == arm) for group in groups for arm in range(values.shape[1])])
        reference = Capped(reference, reference_of_means(cells / cells.sum(axis=1, keepdims=True), correction.cluster))
    return Arms(values, plain_root(analysis, rows, direct) + gradient @ moves, reference, linked=False)


def _is_hc3(estimate: FittedRegression) -> bool:
    """Only where the plan asks for it, since the influence function already allows for overdispersion."""
    return estimate.fit.model.is_robust and estimate.cluster is None and estimate.influence.leverage is not None


def _parameter_pulls(estimate: FittedRegression) -> Floats:
    """Parameters by rows. The information is the observed one, since the expected one presumes the model."""
    fit = estimate.fit
    scores = row_scores(fit.family, fit.own, fit.eta, fit.basis.columns) / fit.rows.weights
    if fit.model.family == "negative_binomial" and not fit.theta_is_infinite:
        # Under a wrong mean the slopes depend on theta, which row_scores takes as known.
        theta, y, mean = np.exp(fit.own[1]), fit.family.y, fit.expected
        scores[1] = theta * (digamma(y + theta) - digamma(theta) - np.log1p(mean / theta) - (y - mean) / (mean + theta))
    if _is_hc3(estimate) and (leverage := estimate.influence.leverage) is not None:
        scores /= np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.inf)
    return fit.to_parameters @ np.linalg.solve(fit.information, scores)


def _average(rows: AnalysisData, predicted: Floats, size: Floats) -> tuple[float, Floats, Floats]:
    """The mean with each row counted by its size, each row's direct pull on it, and each row's share in it."""
    share = size / (rows.weights @ size)
    mean = float((rows.weights * share) @ predicted)
    return mean, share * (predicted - mean), rows.weights * share


def _mean(estimate: FittedRegression, X: Floats, group: Mask) -> Average:
    """A mean or a risk; or a rate, which is the events expected over all the follow-up, divided by its length."""
    model, rows, regression = estimate.fit.model, estimate.fit.rows, estimate.regression
    predicted = regression.expected(regression.own["intercept"] + X @ regression.slopes)
    mean, direct, share = _average(rows, predicted, np.where(group, rows[model.time] if model.time else 1.0, 0))
    slope = predicted * (1 - predicted) if model.family == "logistic" else predicted
    by_eta = share if model.family == "linear" else share * slope
    gradient = estimate.on_slopes(by_eta @ X)
    gradient[0] = by_eta.sum()
    return Average(mean, direct, gradient)


def _risk(estimate: FittedRegression, X: Floats, group: Mask, horizon: float) -> Average:
    """A Cox model's risk by the horizon, on which a row also pulls through the baseline hazard of its stratum."""
    fit, family = estimate.fit, estimate.fit.family
    assert isinstance(family, Cox)
    sets, centre = family.sets, fit.basis.centre
    risk, at_risk = family.risks(fit.eta)
    step_row = sets.last[family.group]
    hazard = family.step_weight / at_risk * (sets.time[step_row] <= horizon)
    stratum, step_stratum = sets.stratum[sets.unsort], sets.stratum[step_row]
    baseline = np.bincount(step_stratum, hazard, minlength=stratum.max() + 1)[stratum]

    relative = np.exp((X - centre) @ estimate.regression.slopes)
    mean, direct, share = _average(fit.rows, -np.expm1(-baseline * relative), group.astype(float))
    by_baseline = share * np.exp(-baseline * relative) * relative
    by_step = np.bincount(stratum, by_baseline)[step_stratum] * hazard

    # An event raises the hazard at its time; being at risk lowers it at every earlier one.
    as_event = np.zeros(len(group))
    as_event[sets.event_rows] = np.repeat(
        family.by_group(by_step) / family.by_group(family.step_weight), sets.group_sizes
    )
    as_at_risk = (risk * family.accumulate(by_step / at_risk))[sets.unsort]
    gradient = (by_baseline * baseline) @ (X - centre) - as_at_risk @ (fit.design.matrix(fit.rows) - centre)
    return Average(mean, direct + as_event[sets.unsort] - as_at_risk / fit.rows.weights, gradient)
