"""A weighted linear model with a random intercept, in closed form.

A cluster's rows split into their mean and their departures from it, which are independent. So nothing here grows with
the square of a cluster's rows. A generalised linear model is approximated by one of these at its estimates.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prespec.arrays import Floats, Index
from prespec.estimation.kenward_roger import KenwardRoger, Satterthwaite
from prespec.estimation.wald import inverse_root
from prespec.kernels.totals import cluster_totals

CONSTANT_WITHIN = 1e-10  # the share of a direction's sum of squares that lies within clusters


@dataclass(frozen=True)
class Partition:
    """Columns, split into their clusters' means and the rest."""

    rows: int
    totals: Floats  # of each cluster's weights
    means: Floats  # clusters by columns
    within: Floats  # the cross-products of the rest

    @classmethod
    def of(cls, columns: Floats, weights: Floats, cluster: Index) -> "Partition":
        totals = cluster_totals(weights, cluster)
        means = (cluster_totals(columns.T * weights, cluster) / totals).T
        rest = columns - means[cluster]
        return cls(len(columns), totals, means, (rest.T * weights) @ rest)

    def mean_variances(self, between: float) -> Floats:
        return between + 1 / self.totals

    def information(self, between: float) -> Floats:
        """X'V⁻¹X, where a cluster's intercept has the variance `between`, and a row has 1 over its weight."""
        return self.within + (self.means.T / self.mean_variances(between)) @ self.means

    @cached_property
    def constant_within(self) -> int:
        """How many coefficients, with the intercept, rest on comparisons between clusters alone."""
        root = inverse_root(self.information(0))
        return int(np.sum(np.linalg.eigvalsh(root.T @ self.within @ root) < CONSTANT_WITHIN))

    def restriction(self, between: float) -> tuple[float, float, float]:
        """What REML adds to a log-likelihood, -log|X'V⁻¹X| / 2, and its two derivatives by `between`."""
        root, variances = inverse_root(self.information(between)), self.mean_variances(between)
        means = self.means @ root / variances[:, None]
        slope = means.T @ means
        curvature = np.sum(slope**2) / 2 - np.sum(means**2 / variances[:, None])
        return float(np.log(root.diagonal()).sum()), float(np.trace(slope) / 2), float(curvature)

    def kenward_roger(self, between: float, weights_are_known: bool) -> tuple[Floats, Satterthwaite]:
        """A root of the adjusted covariance, and its reference. Unless known, the weights share an estimated factor.

        The variances' own covariance is from the expected information, as in pbkrtest.
        """
        count = 1 if weights_are_known else 2
        root, variances = inverse_root(self.information(between)), self.mean_variances(between)
        # The relative change in the variance of each cluster's mean, and of the rest, with `between` and that factor.
        by_mean = (np.array([np.ones_like(variances), 1 / self.totals]) / variances)[:count]
        by_rest = np.array([0.0, 1.0])[:count]
        means, rest = self.means @ root / np.sqrt(variances)[:, None], root.T @ self.within @ root
        slopes = means.T * by_mean[:, None] @ means + by_rest[:, None, None] * rest
        both = np.outer(by_rest, by_rest)
        products = means.T * (by_mean[:, None] * by_mean)[:, :, None] @ means + both[..., None, None] * rest
        information = (
            by_mean @ by_mean.T
            + both * (self.rows - len(variances))
            - 2 * np.trace(products, axis1=2, axis2=3)
            + np.tensordot(slopes, slopes, ((1, 2), (1, 2)))
        )
        parameter_root = inverse_root(information) * math.sqrt(2)
        inflation = 2 * np.tensordot(parameter_root @ parameter_root.T, products - slopes[:, None] @ slopes, 2)
        return root @ np.linalg.cholesky(np.eye(len(root)) + inflation), KenwardRoger.of(root, slopes, parameter_root)
