"""What every fold and every lambda of a penalised fit share."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, Mask
from prespec.estimation.likelihoods import likelihood_of, outcome_of
from prespec.families.likelihood import Likelihood
from prespec.kernels.compiled import LOOPS
from prespec.plan.schema.model import Model


@dataclass(frozen=True)
class PenalisedProblem:
    """A design with its columns standardised on all the rows, and a constant one set to zero."""

    model: Model
    rows: AnalysisData
    columns: Floats  # columns by rows
    squares: Floats  # of the columns
    centre: Floats
    scale: Floats
    factor: Floats  # each column's share of the penalty; as in glmnet, these average 1
    _kept: dict[bytes, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model, rows: AnalysisData, X: Floats, penalised: Mask) -> "PenalisedProblem":
        shares = rows.weights / rows.weights.sum()
        centre = shares @ X
        columns = X.T - centre[:, None]
        squares = columns * columns
        scale = np.sqrt(squares @ shares)
        scale[scale <= 1e-13 * np.abs(centre)] = np.inf
        columns *= 1 / scale[:, None]
        squares *= 1 / scale[:, None] ** 2
        return cls(model, rows, columns, squares, centre, scale, penalised / penalised.mean())

    @cached_property
    def likelihood(self) -> Likelihood:
        return likelihood_of(self.model, self.rows, backend=LOOPS)

    @cached_property
    def mean_outcome(self) -> float:
        return float(self.rows.weights @ outcome_of(self.model, self.rows) / self.rows.weights.sum())

    @cached_property
    def _rooted(self) -> Floats:
        rooted = np.empty((2 + len(self.columns), len(self.rows)))
        rooted[0] = np.sqrt(self.rows.weights)
        np.multiply(self.columns, rooted[0], out=rooted[1:-1])
        rooted[-1] = (outcome_of(self.model, self.rows) - self.mean_outcome) * rooted[0]
        return rooted

    @cached_property
    def products(self) -> Floats:
        """Weighted cross-products of an intercept, the columns and the centred outcome."""
        return self._rooted @ self._rooted.T

    def products_with(self, weights: Floats) -> Floats:
        """With other weights, which most often only leave out a fold."""
        if np.array_equal(weights, self.rows.weights * (weights > 0)):
            return self.products - self.products_in(weights == 0)
        part = self._rooted[:, weights > 0]
        return (part * (weights / self.rows.weights)[weights > 0]) @ part.T

    def products_in(self, fold: Mask) -> Floats:
        """Those of one fold. They are kept where they take less room than its rows."""
        if (products := self._kept.get(key := fold.tobytes())) is None:
            part = self._rooted.take(fold.nonzero()[0], axis=1)
            products = part @ part.T
            if products.size < part.size:
                self._kept[key] = products
        return products
