"""The symmetric sweep, which moves a column into or out of a regression on cross-products.

With the set A swept, the matrix holds minus the inverse for A, the coefficients of the other columns on A, and the
cross-products of what A leaves of them.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.blas import dger
from scipy.linalg.lapack import dposv

from prespec.data.rows import Floats


def sweep(matrix: Floats, at: int) -> Floats:
    """A new matrix with this column swept, or unswept if it was swept."""
    column = matrix[at]
    pivot = column.item(at)
    swept = dger(-1 / pivot, column, column, a=matrix.T).T
    swept[at] = swept[:, at] = column / abs(pivot)
    swept[at, at] = -1 / pivot
    return swept


def sweep_leading(matrix: Floats, count: int) -> Floats:
    """A new matrix with the first columns swept; all NaN if they are singular."""
    if not count:
        return matrix
    right = matrix[:count].copy()
    right[:, :count] = -np.eye(count)
    _, solved, failed = dposv(matrix[:count, :count], right)
    if failed:
        return np.full_like(matrix, np.nan)
    if count == len(matrix):
        return solved
    swept = np.empty_like(matrix)
    swept[:count], swept[count:, :count] = solved, solved[:, count:].T
    swept[count:, count:] = matrix[count:, count:] - matrix[count:, :count] @ solved[:, count:]
    return swept


def solve_block(swept: Floats, values: Floats, at: Sequence[int]) -> Floats:
    """Solves one term's block of the matrix for its share of the values. A singular block gives NaN."""
    block = swept[at[0] : at[-1] + 1, at[0] : at[-1] + 1]
    sign = 1.0 if block[0, 0] > 0 else -1.0
    _, solved, failed = dposv(sign * block, sign * values[at[0] : at[-1] + 1])
    return solved * np.nan if failed else solved
