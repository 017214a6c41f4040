"""The minimum of a quadratic with an elastic-net penalty, for each member of a batch. These are scalar loops."""

import numpy as np
from numba import njit

from prespec.data.rows import Floats

MAX_SWEEPS = 1000
LAMBDA_RATIO = 0.91  # roughly, of each lambda on a path to the one before
# Sums may be reordered, which lets them be vectorised. Infinite penalties keep their meaning.
_compiled = njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@_compiled
def descend(
    information: Floats, anchor: Floats, score: Floats, at: Floats, lasso: Floats, ridge: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """Moves `at` to the minimum of -score·d + d·information·d/2 + lasso·|at| + ridge·at²/2, where d = at - anchor.

    Returns twice the fall in the quadratic, and d·information·d.

    A sweep of coordinate descent brings coefficients in from zero. It would crawl along correlated columns, so
    conjugate gradients solve for those that are in.
    """
    members, size = at.shape
    gain, length = np.zeros(members), np.zeros(members)
    pull, move = np.empty(size), np.empty(size)
    for member in range(members):
        curvature, b = information[member], at[member]
        for j in range(size):
            pull[j], move[j] = score[member, j], b[j] - anchor[member, j]
        _subtract(pull, move, curvature)
        solved = False
        for _ in range(MAX_SWEEPS):
            if not _admit(curvature, pull, b, lasso[member], ridge[member], tolerance) and solved:
                break
            solved = _solve_free(curvature, pull, b, lasso[member], ridge[member], tolerance)
        for j in range(size):
            step = b[j] - anchor[member, j]
            gain[member] += step * (score[member, j] + pull[j])
            length[member] += step * (score[member, j] - pull[j])
    return gain, length


@_compiled
def _subtract(vector: Floats, multiples: Floats, matrix: Floats) -> None:
    """vector -= multiples @ matrix, where most of the multiples may be zero."""
    nonzero = 0
    for multiple in multiples:
        nonzero += multiple != 0
    if 2 * nonzero > len(multiples):
        product = np.empty(len(vector))
        np.dot(matrix, multiples, product)  # the matrix is symmetric
        for k in range(len(vector)):
            vector[k] -= product[k]
        return
    for j in range(len(multiples)):
        multiple = multiples[j]
        if multiple != 0:
            for k in range(len(vector)):
                vector[k] -= multiple * matrix[j, k]


@_compiled
def _admit(curvature: Floats, pull: Floats, b: Floats, lasso: Floats, ridge: Floats, tolerance: float) -> bool:
    """Moves each zero coefficient that is pulled harder than its penalty holds it, and says whether any was."""
    moved = False
    for j in range(len(b)):
        excess, total = abs(pull[j]) - lasso[j], curvature[j, j] + ridge[j]
        if b[j] == 0 and excess > tolerance and total > 0:
            b[j], moved = np.copysign(excess, pull[j]) / total, True
            entry = b[j]
            for k in range(len(b)):
                pull[k] -= entry * curvature[j, k]
    return moved


@_compiled
def _solve_free(curvature: Floats, pull: Floats, b: Floats, lasso: Floats, ridge: Floats, tolerance: float) -> bool:
    """Solves for the coefficients that are not zero, on a copy of their part of the problem that fits in the cache."""
    free, count = np.empty(len(b), dtype=np.intp), 0
    for j in range(len(b)):
        free[count] = j
        count += b[j] != 0
    matrix, vectors = np.empty((count, count)), np.empty((3, count))
    residual, own, bounded = vectors[0], vectors[1], vectors[2]
    for place in range(count):
        j = free[place]
        for other in range(count):
            matrix[place, other] = curvature[j, np.uintp(free[other])]
        matrix[place, place] += ridge[j]
        residual[place] = pull[j] - ridge[j] * b[j] - np.copysign(lasso[j], b[j])
        own[place], bounded[place] = b[j], lasso[j] > 0
    solved = _conjugate_gradients(matrix, residual, own, bounded, tolerance)
    move = np.zeros(len(b))
    for place in range(count):
        j = free[place]
        move[j], b[j] = own[place] - b[j], own[place]
    _subtract(pull, move, curvature)
    return solved


@_compiled
def _conjugate_gradients(matrix: Floats, residual: Floats, b: Floats, bounded: Floats, tolerance: float) -> bool:
    """The penalty has a corner at zero, so a bounded coefficient that gets there is left there."""
    count = len(b)
    direction, product, previous = np.zeros(count), np.empty(count), np.inf
    for _ in range(10 * count + 1):
        norm = 0.0
        for j in range(count):
            residual[j] *= b[j] != 0
            norm += residual[j] * residual[j]
        if norm <= tolerance * tolerance * max(count / 8, 1):
            return True
        for j in range(count):
            direction[j] = residual[j] + norm / previous * direction[j]
        np.dot(matrix, direction, product)
        bend = 0.0
        for j in range(count):
            bend += direction[j] * product[j]
        step, blocking, previous = norm / bend if bend > 0 else np.inf, -1, norm
        for j in range(count):
            if bounded[j] * b[j] * (b[j] + step * direction[j]) < 0:
                step, blocking = -b[j] / direction[j], j
        if step == np.inf:
            return True
        for j in range(count):
            b[j] += step * direction[j]
            residual[j] -= step * product[j]
        if blocking >= 0:
            b[blocking], previous = 0.0, np.inf
    return False


@_compiled
def extrapolate(at: Floats, earlier: Floats) -> None:
    """Repeats the last move along a path, short of changing a sign, which leaves the next solution little to do."""
    for member in range(len(at)):
        for j in range(at.shape[1]):
            now = at[member, j]
            ahead = now + LAMBDA_RATIO * (now - earlier[member, j])
            earlier[member, j], at[member, j] = now, ahead if ahead * now > 0 else 0.0


@_compiled
def update_information(information: Floats, step: Floats, fall: Floats) -> None:
    """The BFGS update, after which each information gives the fall in the score that its last step met."""
    members, size = step.shape
    for member in range(members):
        curvature, found, foreseen = information[member], fall[member], np.empty(size)
        np.dot(curvature, step[member], foreseen)
        expected = met = 0.0
        for j in range(size):
            expected += step[member, j] * foreseen[j]
            met += step[member, j] * found[j]
        # Over a very short step, the fall is mostly rounding.
        if expected > 1e-14 and met > 1e-3 * expected:
            # Dividing first, into arrays, stops the compiler from moving the divisions into the inner loop.
            added, removed = np.empty(size), np.empty(size)
            for j in range(size):
                added[j], removed[j] = found[j] / met, foreseen[j] / expected
            for j in range(size):
                more, less = added[j], removed[j]
                for k in range(size):
                    curvature[j, k] += more * found[k] - less * foreseen[k]
