"""Degrees of freedom and joint tests for combinations of the arms' values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prespec.data.analysis_data import Floats, Index
from prespec.estimation.clusters import Clusters
from prespec.estimation.wald import Reference, joint_test
from prespec.results.estimates import JointTest


def reference_of_means(spreads: Floats, unit: Index) -> Reference:
    """For means of separate rows. `spreads`, means by rows, are the standard deviations that the rows give them."""
    return Clusters.of((spreads / np.sum(spreads**2, axis=1, keepdims=True)).T, unit)


@dataclass(frozen=True)
class Capped:
    """A reference whose degrees of freedom may not exceed another's."""

    reference: Reference
    cap: Reference

    def df(self, weights: Floats) -> Floats:
        return np.minimum(self.reference.df(weights), self.cap.df(weights))

    def test(self, weights: Floats, statistic: float) -> JointTest:
        return self.reference.test(weights, statistic)


@dataclass(frozen=True)
class ThroughParameters:
    """For values that are functions of a fit's parameters."""

    reference: Reference
    gradient: Floats  # values by parameters

    def df(self, weights: Floats) -> Floats:
        return self.reference.df(weights @ self.gradient)

    def test(self, weights: Floats, statistic: float) -> JointTest:
        return self.reference.test(weights @ self.gradient, statistic)


@dataclass(frozen=True)
class SeparateFits:
    """For the values of several fits, end to end: Welch's degrees of freedom, and Hotelling's test."""

    references: Sequence[Reference]
    roots: Floats  # fits by arms by anything
    most: float  # the degrees of freedom that the clusters allow, where the fits share them

    def df(self, weights: Floats) -> Floats:
        each = [self._welch(one) for one in weights.reshape(-1, *self.roots.shape[:2])]
        return np.reshape(each, weights.shape[:-1])

    def test(self, weights: Floats, statistic: float) -> JointTest:
        count = len(weights)
        directions = np.linalg.svd(weights @ self.roots.reshape(weights.shape[1], -1), full_matrices=False).U
        inverse = float(np.mean(1 / self.df(directions.T @ weights)))
        if inverse == 0:
            return joint_test(statistic, count, math.inf)
        df = 1 / inverse - count + 1
        return joint_test(statistic * df * inverse, count, df) if df > 0 else joint_test(math.nan, count, math.nan)

    def _welch(self, weights: Floats) -> float:
        used = np.flatnonzero(weights.any(axis=1)).tolist()
        df = np.array([self.references[at].df(weights[at]) for at in used])
        variances = np.array([np.sum((weights[at] @ self.roots[at]) ** 2) for at in used])
        shares = variances / variances.sum() if variances.any() else np.ones(len(used)) / len(used)
        inverse = float(np.sum(shares**2 / df))
        return float(np.minimum(1 / inverse if inverse else math.inf, self.most))
