"""What a family gives the solvers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from prespec.data.rows import Floats

At = int | tuple[()]
"""A member of a batch, or () where there is no batch."""

WORTH_COMPILING = 400  # rows; with fewer, `Family.compiled` does not repay loading numba


class Evaluation(NamedTuple):
    loglik: Any
    own_score: Floats
    eta_score: Floats  # the derivative by each row's linear predictor
    information: Callable[[Floats, At], Floats]  # observed, for the own parameters and then X's columns


class Family(ABC):
    """A log-likelihood bound to weighted rows. A weight of k is k copies of the row.

    Its parameters are its own (an intercept, cut-points, a dispersion), then the slopes, which enter through
    eta = X @ slopes. `own`, `eta` and the weights may each have a leading axis, to evaluate a batch of models or
    folds at once.
    """

    own_names: tuple[str, ...] = ("intercept",)
    own_shift: tuple[float, ...] = (1.0,)  # raising the own parameters by this is the same as adding 1 to eta
    concave = True
    compiled = False  # set by a caller that will ask for the information very many times

    def __init__(self, y: Floats, weights: Floats, offset: Floats | None = None) -> None:
        self.y, self.weights, self.offset = y, weights, offset
        self.n = weights.sum(axis=-1)

    @property
    def events(self) -> float | None:
        return None

    @abstractmethod
    def start(self) -> Floats:
        """The own parameters of the model with no terms, or values near them."""

    @abstractmethod
    def evaluate(self, own: Floats, eta: Floats) -> Evaluation: ...

    def reach(self, own: Floats, own_steps: Floats, lowest: Any, highest: Any) -> Any:
        """How far the likelihood can depart from a quadratic along a step, or each of a batch of steps.

        A reach M promises that, a share t of the way, no row's curvature has changed by more than a factor 1 - tM.
        `lowest` and `highest` are the extremes of the change in eta. Infinity promises nothing.
        """
        return np.full(own_steps.shape[:-1], np.inf)

    def products(self, columns: Floats, weights: Floats) -> Floats:
        """Weighted cross-products of columns that are laid out one to a row."""
        if not self.compiled:
            return (columns * weights) @ columns.T
        return compiled_kernels().weighted_products(np.ascontiguousarray(columns), weights)

    def with_intercept(self, loglik: Any, eta_score: Floats, curvature: Callable[[At], Floats]) -> Evaluation:
        """The evaluation of a family whose only own parameter is the intercept."""

        def information(X: Floats, at: At) -> Floats:
            second = curvature(at)
            return _border(self.products(X.T, second), second.dot(X)[None], second.sum())

        return Evaluation(loglik, eta_score.sum(axis=-1, keepdims=True), eta_score, information)

    def predictor(self, own: Floats, eta: Floats) -> Floats:
        """eta with the intercept and any offset."""
        linear = eta + own[..., :1]
        return linear if self.offset is None else linear + self.offset


@cache
def compiled_kernels() -> ModuleType:
    """Imported on first use, since numba is slow to load."""
    return import_module("prespec.models.families.compiled")


def row_sums(left: Floats, right: Floats) -> Any:
    """The sum over rows of a product, for each member of a batch."""
    return np.vecdot(left, right)


def bordered(X: Floats, curvature: Floats, cross: Floats, corner: Any) -> Floats:
    """The information, from each row's second derivatives: by eta twice, by eta and own (own by rows), and by own."""
    return _border((X.T * curvature) @ X, cross @ X, corner)


def _border(slopes: Floats, cross: Floats, corner: Any) -> Floats:
    own = len(cross)
    information = np.empty((own + len(slopes),) * 2)
    information[:own, :own], information[own:, own:] = corner, slopes
    information[:own, own:], information[own:, :own] = cross, cross.T
    return information
