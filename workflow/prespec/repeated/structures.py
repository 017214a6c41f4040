"""Covariance matrices between visits, as functions of their parameters."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from prespec.arrays import Floats, Index
from prespec.plan.schema.repeated import StructureName

STARTING_CORRELATION = 0.5
# A Toeplitz likelihood can have several maxima in a small sample, so patterned structures climb from each of these.
STARTING_CORRELATIONS = (STARTING_CORRELATION, 0.95, 0.05, -0.5, -0.9)


class Structure(Protocol):
    """Not every vector of parameters gives a positive definite matrix; the solver keeps to those that do."""

    def starts(self, variances: Floats) -> list[Floats]:
        """Parameters from which to climb, given a rough variance for each visit."""

    def matrix(self, parameters: Floats) -> Floats: ...

    def derivatives(self, parameters: Floats) -> Floats:
        """Parameters by visits by visits."""

    def curvature(self, parameters: Floats, weights: Floats) -> Floats:
        """The second derivatives of the sum of `weights` times the matrix, parameters by parameters."""


class Unstructured:
    """The parameters are the variances and covariances themselves."""

    def __init__(self, visits: int) -> None:
        self._lower = rows, columns = np.tril_indices(visits)
        self._derivatives = np.zeros((len(rows), visits, visits))
        self._derivatives[np.arange(len(rows)), rows, columns] = 1
        self._derivatives[np.arange(len(rows)), columns, rows] = 1

    def starts(self, variances: Floats) -> list[Floats]:
        covariances = STARTING_CORRELATION * np.sqrt(np.outer(variances, variances))
        np.fill_diagonal(covariances, variances)
        return [covariances[self._lower]]

    def matrix(self, parameters: Floats) -> Floats:
        return self._derivatives.T @ parameters

    def derivatives(self, parameters: Floats) -> Floats:
        return self._derivatives

    def curvature(self, parameters: Floats, weights: Floats) -> Floats:
        return np.zeros((len(parameters), len(parameters)))


class Correlations(NamedTuple):
    """Each pair of visits has one of the correlation parameters, raised to a power. The diagonal's power is 0."""

    parameter: Index
    power: Index


def _toeplitz(lag: Index) -> Correlations:
    return Correlations(np.maximum(lag - 1, 0), np.minimum(lag, 1))


def _autoregressive(lag: Index) -> Correlations:
    return Correlations(np.zeros_like(lag), lag)


def _compound_symmetric(lag: Index) -> Correlations:
    return Correlations(np.zeros_like(lag), np.minimum(lag, 1))


class Patterned:
    """The parameters are the log standard deviations, one for all visits or one for each, then the correlations."""

    def __init__(self, correlations: Callable[[Index], Correlations], heterogeneous: bool, visits: int) -> None:
        order = np.arange(visits)
        self._parameter, self._power = correlations(np.abs(order[:, None] - order))
        self._has_correlation = self._parameter == np.arange(self._parameter.max() + 1)[:, None, None]
        self._has_sd = np.eye(visits) if heterogeneous else np.ones((1, visits))
        self._sd_powers = self._has_sd[:, :, None] + self._has_sd[:, None, :]

    def starts(self, variances: Floats) -> list[Floats]:
        log_sds = np.log(self._has_sd @ variances / self._has_sd.sum(axis=1)) / 2
        lags = np.arange(1, len(self._has_correlation) + 1)
        return [np.append(log_sds, correlation**lags) for correlation in STARTING_CORRELATIONS]

    def matrix(self, parameters: Floats) -> Floats:
        return self._differentiated(parameters, 0)

    def derivatives(self, parameters: Floats) -> Floats:
        by_sds = self._sd_powers * self.matrix(parameters)
        return np.concatenate([by_sds, self._has_correlation * self._differentiated(parameters, 1)])

    def curvature(self, parameters: Floats, weights: Floats) -> Floats:
        sds = len(self._has_sd)
        with_sds = np.tensordot(self._sd_powers * weights, self.derivatives(parameters), ([1, 2], [1, 2]))
        own = np.sum(self._has_correlation * (weights * self._differentiated(parameters, 2)), axis=(1, 2))
        return np.vstack([with_sds, np.hstack([with_sds[:, sds:].T, np.diag(own)])])

    def _differentiated(self, parameters: Floats, times: int) -> Floats:
        """Each covariance, differentiated this many times by its own correlation parameter."""
        log_sds, correlations = parameters[: len(self._has_sd)], parameters[len(self._has_sd) :]
        sds = np.exp(log_sds @ self._has_sd)
        entries = np.outer(sds, sds) * correlations[self._parameter] ** np.maximum(self._power - times, 0)
        for done in range(times):
            entries *= self._power - done
        return entries


STRUCTURES: dict[StructureName, Callable[[int], Structure]] = {
    "unstructured": Unstructured,
    "toeplitz_heterogeneous": partial(Patterned, _toeplitz, True),
    "toeplitz": partial(Patterned, _toeplitz, False),
    "ar1_heterogeneous": partial(Patterned, _autoregressive, True),
    "ar1": partial(Patterned, _autoregressive, False),
    "compound_symmetry_heterogeneous": partial(Patterned, _compound_symmetric, True),
    "compound_symmetry": partial(Patterned, _compound_symmetric, False),
}
"""Each takes the number of visits."""
