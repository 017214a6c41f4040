"""Each row's contribution to the score, from which robust errors and measures of influence are made."""

import numpy as np
from scipy.special import expit

from prespec.data.analysis_data import Floats
from prespec.families.cox.likelihood import Cox
from prespec.families.likelihood import Likelihood
from prespec.families.ordinal.likelihood import Ordinal


def row_scores(family: Likelihood, own: Floats, eta: Floats, X: Floats) -> Floats:
    """Parameters (own, then X's slopes) by rows, each times its weight. A negative binomial's theta counts as known."""
    if isinstance(family, Cox):
        return cox_scores(family, eta, X)
    by_eta = family.evaluate(own, eta).eta_score
    scores = np.zeros((len(own) + X.shape[1], len(eta)))
    np.multiply(X.T, by_eta, out=scores[len(own) :])
    if isinstance(family, Ordinal):
        scores[: len(own)] = cut_point_scores(family, own, eta)
    else:
        scores[0] = by_eta
    return scores


def cut_point_scores(family: Likelihood, cuts: Floats, eta: Floats) -> Floats:
    """An ordinal model's cut-points by rows."""
    level, edges = family.y.astype(np.intp), np.concatenate([[-np.inf], cuts, [np.inf]])
    high, low = edges[level + 1] - eta, edges[level] - eta
    by_gap = np.exp(low - high) / -np.expm1(low - high)
    cut = np.arange(len(cuts))[:, None]
    return family.weights * ((level == cut) * (expit(-high) + by_gap) - (level == cut + 1) * (expit(low) + by_gap))


def cox_scores(family: Cox, eta: Floats, X: Floats, trend: Floats | None = None) -> Floats:
    """Score residuals: a row's event, less the hazard that it ran, each measured from the risk set's mean.

    With `trend`, a function of each sorted row's time, they are those of the columns' products with that function.
    """
    sets = family.sets
    risk, at_risk = family.risks(eta - eta.max())
    hazard, event_weights = family.step_weight / at_risk, family.sorted_weights[sets.event_rows]
    if trend is not None:
        hazard, event_weights = hazard * trend[sets.last[family.group]], event_weights * trend[sets.event_rows]
    exposure, scores = family.accumulate(hazard), np.empty(X.T.shape)
    for at, column in enumerate(X.T):
        x = column[sets.order]
        mean = family.at_each_step(x * risk) / at_risk
        residual = risk * (family.accumulate(hazard * mean) - x * exposure)
        residual[sets.event_rows] += event_weights * schoenfeld(family, x, mean)
        scores[at] = residual[sets.unsort]
    return scores


def schoenfeld(family: Cox, x: Floats, mean: Floats) -> Floats:
    """Each event's sorted x, less the mean at risk averaged over the steps of its time."""
    by_time = family.by_group(family.step_weight * mean) / family.by_group(family.step_weight)
    return x[family.sets.event_rows] - np.repeat(by_time, family.sets.group_sizes)
