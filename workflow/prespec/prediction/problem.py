"""What every fold and every lambda of a penalised fit share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prespec.data.rows import Floats, Mask, Rows
from prespec.plan.schema.model import Model


@dataclass(frozen=True)
class Problem:
    """A design with its columns standardised on all the rows, and a constant one set to zero."""

    model: Model
    rows: Rows
    columns: Floats  # columns by rows
    squares: Floats  # of the columns
    centre: Floats
    scale: Floats
    factor: Floats  # each column's share of the penalty; as in glmnet, these average 1

    @classmethod
    def of(cls, model: Model, rows: Rows, X: Floats, penalised: Mask) -> "Problem":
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
    def products(self) -> tuple[Floats, Floats]:
        """An intercept and the columns, times the roots of the weights; and their cross-products."""
        rooted = np.empty((1 + len(self.columns), len(self.rows)))
        rooted[0] = np.sqrt(self.rows.weights)
        np.multiply(self.columns, rooted[0], out=rooted[1:])
        return rooted, rooted @ rooted.T
