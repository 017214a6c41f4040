"""The weighted least-squares problem that approximates a fit at its estimates, from which leverages are found."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from prespec.data.analysis_data import Floats, Index
from prespec.errors import FitFailure
from prespec.estimation.clusters import cluster_totals
from prespec.estimation.fitting import Fit
from prespec.families.cox.likelihood import Cox
from prespec.families.ordinal.likelihood import Ordinal

LARGEST_DESIGN = 5e7  # numbers in the columns of a Cox model's strata
MANY_CLUSTERS = 50


class WorkingModel(NamedTuple):
    design: Floats  # in the fit's coordinates, and then any further parameters; times the root of each weight
    cluster: Index  # of each row of the design
    further_pulls: Floats  # the further parameters by the fit's rows, with their weights


def working_weights(fit: Fit) -> Floats | None:
    """Those of iteratively reweighted least squares, in the families that have them."""
    match fit.model.family:
        case "linear":
            return np.full(len(fit.rows), fit.information[0, 0] / fit.family.n)
        case "logistic":
            return fit.expected * (1 - fit.expected)
        case "poisson":
            return fit.expected
        case "negative_binomial":
            return fit.expected / (1 + fit.expected / np.exp(fit.own[1]))
    return None


def working_model(fit: Fit, cluster: Index) -> WorkingModel:
    if isinstance(fit.family, Cox):
        return _as_poisson(fit, fit.family, cluster)
    nothing = np.empty((0, len(fit.rows)))
    if isinstance(fit.family, Ordinal):
        return WorkingModel(_by_level(fit), np.tile(cluster, len(fit.own) + 1), nothing)
    weights = working_weights(fit)
    assert weights is not None
    design = np.hstack([np.tile(fit.family.own_shift, (len(fit.rows), 1)), fit.basis.columns])
    return WorkingModel(design * np.sqrt(fit.rows.weights * weights)[:, None], cluster, nothing)


def _by_level(fit: Fit) -> Floats:
    """The expected information: the score that a row would have at each level, weighted by that level's chance."""
    cuts = len(fit.own)
    below = expit(np.concatenate([[-np.inf], fit.own, [np.inf]])[:, None] - fit.eta)
    density = below * (1 - below)
    design = np.zeros((cuts + 1, len(fit.rows), len(fit.parameters)))
    for cut in range(cuts):
        design[cut, :, cut], design[cut + 1, :, cut] = density[cut + 1], -density[cut + 1]
    design[..., cuts:] = -np.diff(density, axis=0)[..., None] * fit.basis.columns
    design *= np.sqrt(fit.rows.weights / np.maximum(np.diff(below, axis=0), 1e-300))[..., None]
    return design.reshape(-1, len(fit.parameters))


def _as_poisson(fit: Fit, family: Cox, cluster: Index) -> WorkingModel:
    """A Poisson model of each row's events, in which an intercept for each stratum stands for its baseline hazard."""
    expected = np.maximum(family.observed - fit.evaluation.eta_score, 0)
    stratum = family.sets.stratum[family.sets.unsort]
    if cluster.max() + 1 == len(cluster):
        means = _means_at_risk(fit, family)
    else:
        # One mean for each stratum is less exact, but keeps the leverage of a cluster that is a whole arm at 1.
        totals = np.maximum(cluster_totals(expected, stratum), 1e-300)
        means = (cluster_totals(fit.basis.columns.T * expected, stratum) / totals).T[stratum]
    member = stratum == _strata_that_matter(stratum, cluster, expected)[:, None]
    pulls = member * (family.observed - expected) / (member @ expected)[:, None]
    return WorkingModel(np.hstack([fit.basis.columns - means, member.T]) * np.sqrt(expected)[:, None], cluster, pulls)


def _means_at_risk(fit: Fit, family: Cox) -> Floats:
    """Rows by columns: the mean of those at risk, averaged over the hazard that each row ran."""
    risk, at_risk = family.risks(fit.eta - fit.eta.max())
    hazard, means = family.step_weight / at_risk, np.empty_like(fit.basis.columns)
    for at, x in enumerate(fit.basis.columns.T):
        means[:, at] = family.accumulate(hazard * family.at_each_step(x[family.sets.order] * risk) / at_risk)
    return (means / np.maximum(family.accumulate(hazard), 1e-300)[:, None])[family.sets.unsort]


def _strata_that_matter(stratum: Index, cluster: Index, expected: Floats) -> Index:
    """The residuals of a stratum that lies within one cluster sum to zero there, whatever its intercept."""
    pairs = np.unique((stratum * len(cluster) + cluster)[expected > 0])
    clusters = np.bincount(pairs // len(cluster))
    # If there is no room for all, a stratum of many clusters can be left out, as it draws the fit little towards each.
    for strata in map(np.flatnonzero, (clusters > 1, (clusters > 1) & (clusters < MANY_CLUSTERS))):
        if len(strata) * max(len(stratum), 10 * len(strata)) <= LARGEST_DESIGN:
            return strata
    raise FitFailure(
        "too many strata",
        f"Robust errors cannot allow for the baseline hazards of {len(strata):,} small strata. If the strata are "
        "matched sets, name their variable as model.cluster. Otherwise use fewer strata.",
    )
