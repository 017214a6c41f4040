"""The likelihood of a generalised linear model with a random intercept, by adaptive Gauss-Hermite quadrature.

A cluster's intercept is sd × z, with z standard normal. The likelihood is then smooth and even in sd, so the boundary
at 0 needs no constraint. Derivatives are the family's own, averaged over each cluster's z (Louis 1982).
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import roots_hermitenorm

from prespec.arrays import Floats, Index
from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.likelihoods import likelihood_of
from prespec.families.glm import GLM
from prespec.families.likelihood import Evaluation, Likelihood, Objective
from prespec.plan.schema.model import Model
from prespec.response import Weights

POINTS = (5, 9, 15, 25, 41, 67, 109, 177, 287, 465)
PRECISION = 2e-10  # of the log-likelihood, as a share of it. Newton's method takes a smaller fall for rounding.
FIRST_SD = 0.4  # from 0.5, the longest Newton step, halved, lands on -0.5, which is the same point
LARGEST_SD = 12.0
MODE_STEPS = 200
BLOCK = 100_000  # rows times points in one array


class Nodes(NamedTuple):
    z: Floats  # points by clusters
    shares: Floats  # their chances, given the cluster's rows
    logs: Floats  # of each cluster's likelihood, over that at its mode


class MarginalLikelihood(Objective):
    """Its nuisance parameters are the family's, and then sd. Each evaluation adds points until they change nothing."""

    concave = False
    precision = PRECISION

    def __init__(self, model: Model, rows: AnalysisData, cluster: Index) -> None:
        family = likelihood_of(model, rows)
        assert isinstance(family, GLM)
        super().__init__(family.response, Weights(family.weights))
        self.model, self.rows, self.family, self.cluster = model, rows, family, cluster
        self.nuisance_names = (*self.family.nuisance_names, "sd")
        self.nuisance_shift = (*self.family.nuisance_shift, 0.0)
        self._members = scipy.sparse.csr_array((np.ones(len(cluster)), (cluster, np.arange(len(cluster)))))
        self._intercepts = np.zeros(self._members.shape[0])  # the last modes, from which the next are sought

    def start(self) -> Floats:
        return np.append(self.family.start(), FIRST_SD)

    def modes(self, nuisance: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """Of each cluster's z, with the standard deviations that the curvature there implies."""
        family, own, sd = self.family, nuisance[:-1], nuisance[-1]
        z = np.clip(self._intercepts / sd, -6, 6) if sd else np.zeros_like(self._intercepts)
        linear, step, longest = family.predictor(own, eta), np.zeros_like(z), np.full_like(z, 2 / max(abs(sd), 0.1))
        for _ in range(MODE_STEPS):
            at = linear + sd * z[self.cluster]
            mean, slope = family.link.inverse(at), family.link.derivative(at)
            factor = slope / np.maximum(family.variance(mean, own), 1e-300)
            precision = 1 + sd**2 * np.bincount(self.cluster, factor * slope)
            wanted = (sd * np.bincount(self.cluster, factor * (family.y - mean)) - z) / precision
            if not np.max(wanted**2 * precision) > 1e-12:
                break
            longest = np.where(wanted * step < 0, np.abs(step) / 2, longest)  # a step that overshot brackets the mode
            step = np.clip(wanted, -longest, longest)
            z = z + step
        if np.isfinite(z).all():
            self._intercepts = sd * z
        return z, 1 / np.sqrt(precision)

    def integrate(self, nuisance: Floats, eta: Floats) -> tuple[float, Nodes, bool]:
        """The log-likelihood, the nodes that gave it, and whether fewer nodes gave the same."""
        (mode, spread), own, sd = self.modes(nuisance, eta), nuisance[:-1], nuisance[-1]
        at_mode = eta + sd * mode[self.cluster]
        base = float(self.family.evaluate(own, at_mode).loglik)
        by_row, each_row = self.family.row_loglik(own, at_mode), np.arange(len(eta))
        shifted = eta if self.offset is None else eta + self.offset
        top = by_row(self.y, each_row, shifted + sd * mode[self.cluster])

        def nodes_of(count: int) -> Nodes:
            points, log_weights = _rule(count)
            z = mode + points[:, None] * spread
            logs = log_weights[:, None] + np.log(spread) - z**2 / 2
            for block in self._blocks(len(z)):
                rows = by_row(self.y, each_row, shifted + sd * z[block].take(self.cluster, axis=1)) - top
                logs[block] += (self._members @ rows.T).T
            greatest = np.nanmax(logs, axis=0, initial=-1e300)
            shares = np.nan_to_num(np.exp(logs - greatest))  # far out, a mean can overflow
            return Nodes(z, shares / shares.sum(axis=0), greatest + np.log(shares.sum(axis=0)))

        fewer = nodes_of(POINTS[0])
        for count in POINTS[1:]:
            nodes = nodes_of(count)
            loglik = base + float(nodes.logs.sum())
            if not (error := np.abs(nodes.logs - fewer.logs).sum()) > self.precision * (1 + abs(loglik)):
                break
            fewer = nodes
        return loglik, nodes, bool(error < max(1e-5, PRECISION * abs(loglik)))

    def evaluate(self, nuisance: Floats, eta: Floats) -> Evaluation:
        loglik, nodes, _ = self.integrate(nuisance, eta)
        if not np.isfinite(loglik):
            return Evaluation(-np.inf, np.zeros_like(nuisance), np.zeros_like(eta), _not_finite)
        used = nodes.shares.max(axis=1) > 1e-16
        nodes = Nodes(np.where(nodes.shares > 1e-30, nodes.z, 0)[used], nodes.shares[used], nodes.logs)
        nuisance_score, eta_score = np.zeros_like(nuisance), np.zeros_like(eta)
        for shares, z, scores in self._scores(nuisance, eta, nodes):
            weighted = scores * shares.take(self.cluster, axis=1)
            nuisance_score += np.append(weighted.sum(axis=(1, 2)), np.sum(weighted[0] * z))
            eta_score += weighted[0].sum(axis=0)

        def information(X: Floats) -> Floats:
            if abs(nuisance[-1]) > LARGEST_SD:
                raise FitFailure("no convergence", f"The standard deviation between clusters passed {LARGEST_SD:g}.")
            return self._information(nuisance, eta, X, nodes)[0]

        return Evaluation(loglik, nuisance_score, eta_score, information)

    def cluster_scores(self, nuisance: Floats, eta: Floats, X: Floats) -> Floats:
        """Parameters by clusters."""
        return self._information(nuisance, eta, X, self.integrate(nuisance, eta)[1])[1]

    def _blocks(self, points: int) -> Iterator[slice]:
        size = max(BLOCK // len(self.cluster), 1)
        return (slice(first, first + size) for first in range(0, points, size))

    def _copies(self, count: int, weights: Floats | None = None) -> Likelihood:
        """The family's likelihood of the rows, repeated once for each of several points."""
        return likelihood_of(self.model, self.rows.take(np.tile(np.arange(len(self.y)), count)), weights)

    def _scores(self, nuisance: Floats, eta: Floats, nodes: Nodes) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each block of points: their shares, each row's z, and each row's scores by the family's nuisance."""
        for block in self._blocks(len(nodes.z)):
            z = nodes.z[block].take(self.cluster, axis=1)
            at = (eta + nuisance[-1] * z).ravel()
            scores = self._copies(len(z)).full_row_scores(nuisance[:-1], at, np.empty((len(at), 0)))
            yield nodes.shares[block], z, np.nan_to_num(scores.reshape(-1, *z.shape), posinf=0, neginf=0)

    def _information(self, nuisance: Floats, eta: Floats, X: Floats, nodes: Nodes) -> tuple[Floats, Floats]:
        """What the rows would say if z were known, less the variance of the score over z; and the clusters' scores."""
        size = len(nuisance) + X.shape[1]
        information, means = np.zeros((size, size)), np.zeros((size, len(self._intercepts)))
        for shares, z, scores in self._scores(nuisance, eta, nodes):
            known = self._copies(len(z), shares.take(self.cluster, axis=1).ravel())
            at = (eta + nuisance[-1] * z).ravel()
            columns = np.column_stack([z.ravel(), np.tile(X, (len(z), 1))])
            information += known.evaluate(nuisance[:-1], at).information(columns)
            by_row = np.concatenate([scores, (columns.T * scores[0].ravel()).reshape(-1, *z.shape)])
            totals = (self._members @ by_row.reshape(-1, len(eta)).T).T.reshape(size, *shares.shape)
            information -= (totals * shares).reshape(size, -1) @ totals.reshape(size, -1).T
            means += (totals * shares).sum(axis=1)
        return information + means @ means.T, means


Adjustment = Callable[[float], tuple[float, float, float]]
"""From the variance between clusters, to a term of a log-likelihood and its two derivatives by that variance."""


class AdjustedLikelihood(MarginalLikelihood):
    """With a further term in the variance: a prior, or an allowance for estimating the coefficients."""

    def __init__(self, model: Model, rows: AnalysisData, cluster: Index, adjustment: Adjustment) -> None:
        super().__init__(model, rows, cluster)
        self.adjustment = adjustment

    def evaluate(self, nuisance: Floats, eta: Floats) -> Evaluation:
        plain, sd = super().evaluate(nuisance, eta), nuisance[-1]
        value, slope, curvature = self.adjustment(sd**2)
        on_sd = np.arange(len(nuisance)) == len(nuisance) - 1

        def information(X: Floats) -> Floats:
            added = on_sd * (2 * slope + 4 * sd**2 * curvature)
            return plain.information(X) - np.diag(np.append(added, np.zeros(X.shape[1])))

        score = plain.nuisance_score + on_sd * 2 * sd * slope
        return Evaluation(plain.loglik + value, score, plain.eta_score, information)


def _not_finite(X: Floats) -> Floats:
    raise FitFailure("no convergence", "The likelihood is not finite at the starting values.")


@cache
def _rule(count: int) -> tuple[Floats, Floats]:
    """Points, and the logarithms of weights that integrate a function over √(2π)."""
    points, weights = roots_hermitenorm(count)
    kept = weights > 1e-300
    return points[kept], np.log(weights[kept] / weights.sum()) + points[kept] ** 2 / 2
