"""Restricted cubic splines, with the knots and scaling of R's rms."""

import numpy as np

from prespec.data.rows import Floats

HEAP = 0.05  # an end value that holds this share of the rows is a heap, such as the zeros of a dose
SMALL_SAMPLE = 100


def place_knots(sample: Floats, count: int) -> tuple[float, ...]:
    """Harrell's quantiles. Where ties leave too few, twice as many are tried, so the count can differ from `count`."""
    distinct, copies = np.unique(sample, return_counts=True)
    if len(distinct) <= count + 2:
        return tuple(distinct[1:-1].tolist())
    heaped = copies >= HEAP * len(sample)
    low, high = (False, False) if heaped[1:-1].any() else (bool(heaped[0]), bool(heaped[-1]))
    # A heap would swallow the outer quantile, so its neighbour is the knot and the others are placed beyond it.
    beside_heaps = [distinct[1]] * low + [distinct[-2]] * high
    inner = slice(2 * low, len(distinct) - 2 * high)
    rest = np.repeat(distinct[inner], copies[inner])
    free = count - len(beside_heaps)
    outer = 0.1 if count == 3 else 0.05 if count < 7 else 0.025
    knots = np.quantile(rest, np.linspace(outer if free > 2 else 0.5, 1 - outer, free))
    if len(np.unique(knots)) < min(free, 3):
        knots = np.quantile(rest, np.linspace(outer, 1 - outer, 2 * free))
    if free > 1 and 5 <= len(rest) < SMALL_SAMPLE:
        knots[0] = knots[0] if low else rest[4]
        knots[free - 1] = knots[free - 1] if high else rest[-5]
    return tuple(np.unique([*beside_heaps, *knots]).tolist())


def spline_basis(x: Floats, knots: tuple[float, ...]) -> Floats:
    """x and its non-linear terms, one to a row of the result."""
    at = np.array(knots)[:, None]
    beyond = np.maximum(x - at, 0)
    cubes = beyond * beyond * beyond
    tail = (cubes[-1] * (at[-2] - at[:-2]) - cubes[-2] * (at[-1] - at[:-2])) / (at[-1] - at[-2])
    return np.vstack([x, (cubes[:-2] + tail) / (at[-1] - at[0]) ** 2])
