"""Cleveland's smoother with the settings of rms::val.prob: R's lowess(x, y, iter = 0), on rows with copies."""

import numpy as np
from numba import njit

from prespec.data.rows import Floats

SPAN = 2 / 3
SPACING = 0.01  # of the range, between the points at which a line is fitted


@njit(cache=True)
def lowess(x: Floats, y: Floats, copies: Floats) -> tuple[Floats, Floats]:
    """Points of the curve, which is straight between them. `x` must be sorted."""
    size, extent = len(x), x[-1] - x[0]
    total = 0
    for count in copies:
        total += int(count)
    # The row that each copy belongs to, so that a window holds a share of the copies.
    row_of, filled = np.empty(total, np.intp), 0
    for row in range(size):
        for _ in range(int(copies[row])):
            row_of[filled] = row
            filled += 1
    window = min(max(int(SPAN * total + 1e-7), 2), total)

    anchors, fitted = np.empty(int(2 / SPACING) + 4), np.empty(int(2 / SPACING) + 4)
    found, at, left = 0, 0, 0
    while at < size:
        here = x[at]
        while left + window < total and here - x[row_of[left]] > x[row_of[left + window]] - here:
            left += 1
        start, stop = row_of[left], row_of[left + window - 1] + 1
        reach = max(here - x[start], x[stop - 1] - here)
        while stop < size and x[stop] == here:
            stop += 1
        anchors[found] = here
        fitted[found] = _local_line(x[start:stop], y[start:stop], copies[start:stop], here, reach, extent)
        found += 1
        while at < size and x[at] == here:
            at += 1
        while at + 1 < size and x[at + 1] <= here + SPACING * extent:
            at += 1
    return anchors[:found], fitted[:found]


@njit(cache=True, fastmath=True)
def _local_line(x: Floats, y: Floats, copies: Floats, here: float, reach: float, extent: float) -> float:
    """The height at `here` of the line fitted with tricube weights; their mean where x hardly varies."""
    scale = 1 / reach if reach > 0 else 0.0
    total = sum_x = sum_xx = sum_y = sum_xy = 0.0
    for row in range(len(x)):
        offset = x[row] - here
        distance = abs(offset) * scale
        near = 1 - distance * distance * distance
        weight = copies[row] * near * near * near
        total += weight
        sum_x += weight * offset
        sum_xx += weight * offset * offset
        sum_y += weight * y[row]
        sum_xy += weight * offset * y[row]
    mean_x, mean_y = sum_x / total, sum_y / total
    variance = sum_xx / total - mean_x * mean_x
    if variance <= (0.001 * extent) ** 2:
        return mean_y
    return mean_y - mean_x * (sum_xy / total - mean_x * mean_y) / variance
