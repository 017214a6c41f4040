"""The symmetric sweep, which moves a column into or out of a regression on cross-products.

With the set A swept, the matrix holds minus the inverse for A, the coefficients of the other columns on A, and the
cross-products of what A leaves of them.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.blas import dger
from scipy.linalg.lapack import dposv, dpotrf, dtrtri

from prespec.data.rows import Floats


def sweep(matrix: Floats, at: int) -> Floats:
    """A new matrix with this column swept, or unswept if it was swept."""
    column = matrix[at]
    pivot = column.item(at)
    swept = dger(-1 / pivot, column, column, 1, 1, matrix.T).T
    swept[at] = swept[:, at] = column / abs(pivot)
    swept[at, at] = -1 / pivot
    return swept


def sweep_leading(matrix: Floats, count: int) -> Floats:
    """A new matrix with the first columns swept; all NaN if they are singular."""
    if not count:
        return matrix
    factor, failed = dpotrf(matrix[:count, :count])
    if failed:
        return np.full_like(matrix, np.nan)
    root = dtrtri(factor, overwrite_c=True)[0]
    inverse = root.dot(root.T)
    if count == len(matrix):
        return -inverse
    coefficients, swept = inverse.dot(matrix[:count, count:]), matrix.copy()
    swept[:count, :count], swept[:count, count:], swept[count:, :count] = -inverse, coefficients, coefficients.T
    swept[count:, count:] -= matrix[count:, :count].dot(coefficients)
    return swept


def solve_block(swept: Floats, values: Floats, at: Sequence[int]) -> Floats:
    """Solves one term's block of the matrix for its share of the values. A singular block gives NaN."""
    block = swept[at[0] : at[-1] + 1, at[0] : at[-1] + 1]
    sign = 1.0 if block[0, 0] > 0 else -1.0
    _, solved, failed = dposv(sign * block, sign * values[at[0] : at[-1] + 1])
    return solved * np.nan if failed else solved
