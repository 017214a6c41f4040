"""The groups and grids on which plots are published, so that no point is one participant's."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np

from prespec.data.analysis_data import Floats, Index
from prespec.disclosure import FEWEST_UNSOLVABLE, SMALLEST_GROUP

DIGITS = 3  # of an axis's range: finer than print, and too coarse to be solved for a participant's values
MAX_TICKS = 7
STEPS_PER_TICK = 20
FEWEST_FOR_EXTREMES = 10  # with the quartiles, mean and SD, the extremes of fewer would give nearly every value


def too_few(sizes: Mapping[str, int], total: str) -> set[str]:
    """The groups whose sums are withheld: the small ones, and the total if subtraction would give a small one's."""
    small = {name for name, size in sizes.items() if 0 < size < SMALLEST_GROUP}
    rest = sizes[total] - sum(size for name, size in sizes.items() if name != total and name not in small)
    return small | {total} if 0 < rest < SMALLEST_GROUP else small


def rounded(values: Floats) -> Floats:
    """Coordinates on one axis."""
    extent = (np.ptp(values) or np.abs(values).max()) if len(values) else 0
    if not 0 < extent < np.inf:
        return values
    return np.round(values, DIGITS - 1 - int(np.floor(np.log10(extent)))) + 0.0


def span(values: Floats, tail: float = 0.0) -> tuple[float, float]:
    """Round ends for a grid, within the quantiles that leave out this share, and never at the few most extreme."""
    share = min(max(tail, (SMALLEST_GROUP - 1) / max(len(values) - 1, 1)), 0.25)
    low, high = rounded(np.quantile(values, [share, 1 - share]))
    return float(low), float(high)


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is at least this."""
    steps = 10 ** np.floor(np.log10(least or 1)) * np.array([1, 2, 5, 10])
    return float(steps[np.argmax(steps >= least)])


def hiding_step(se: float, size: float) -> float:
    """A step for an estimate from arms of this size, which hides a participant as well as a sum of three does.

    One of them moves it by about its standard error over the root of the size.
    """
    return round_step(FEWEST_UNSOLVABLE * se / math.sqrt(max(size, 1)))


def multiple(value: float, step: float, to_whole: Callable[[float], int] = round) -> float:
    return float(f"{step * to_whole(round(value / step, 9)):.12g}")


def outer_limits(values: Floats) -> tuple[float, float]:
    """Round numbers beyond all but the few most extreme values, of which there are FEWEST_FOR_EXTREMES or more."""
    rising = np.sort(values)
    step = round_step((rising[-SMALLEST_GROUP] - rising[SMALLEST_GROUP - 1]) / 20)

    def lower(rising: Floats) -> float:
        inner = rising[SMALLEST_GROUP - 1]
        # A limit rounded to 0 would let through a positive amount in any smaller unit.
        own = min(step, 10 ** np.floor(np.log10(abs(inner)))) if inner else step
        limit = float(f"{own * np.floor(round(inner / own, 9)):.12g}")
        # It must not chance to be one participant's extreme. Less than a whole step would show that it had.
        return float(f"{limit - own:.12g}") if limit == rising[0] < inner else limit

    return lower(rising) + 0.0, -lower(-rising[::-1]) + 0.0


def spaced_out(totals: Floats | Index) -> list[int]:
    """Of points at which a running count of participants has these totals, those that may be shown.

    They include the first and the last, and a whole group lies between each and the next.
    """
    kept = [0]
    for at in range(1, len(totals) - 1):
        if min(totals[at] - totals[kept[-1]], totals[-1] - totals[at]) >= SMALLEST_GROUP:
            kept.append(at)
    return [*kept, len(totals) - 1] if len(totals) > 1 else kept


def grouped(x: Floats, shares: Floats) -> list[Index]:
    """The rows in groups of rising x, cut near these shares of them. Ties stay together; too few rows give no group."""
    if len(x) < SMALLEST_GROUP:
        return []
    order = np.argsort(x, kind="stable")
    rising = x[order]
    wanted = np.clip(np.round(shares * len(x)).astype(np.intp), 1, len(x))
    cuts = np.unique([0, *np.searchsorted(rising, rising[wanted - 1], side="right"), len(x)])
    return [order[start:stop] for start, stop in pairwise(cuts[spaced_out(cuts)])]


def means(values: Floats, groups: list[Index]) -> Floats:
    return rounded(np.array([values[group].mean() for group in groups]))


def pooled_counts(counts: list[float]) -> list[float]:
    """A histogram in which sparse neighbouring bins share their total evenly. Empty bins at the ends stay empty."""
    shown, filled = np.array(counts, dtype=float), np.flatnonzero(counts)
    if not len(filled):
        return counts
    inner = shown[filled[0] : filled[-1] + 1]
    for start, stop in pairwise(spaced_out(np.append(0, inner.cumsum()))):
        inner[start:stop] = inner[start:stop].mean()
    return list(shown.tolist())


def round_times(longest: float, per_tick: int = 1) -> Floats:
    """From 0, in steps of 1, 2 or 5 times a power of ten, each divided `per_tick` times."""
    steps = 10 ** np.floor(np.log10((longest or 1) / MAX_TICKS)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(longest / steps < MAX_TICKS)] / per_tick
    return np.round(step * np.arange(int(longest / step + 1e-9) + 1), 12)


def time_grid(time: Floats, event: Floats, longest: float) -> Floats:
    """The times at which one group's survival is given, on an axis that runs to `longest`.

    They are the axis's ticks, as in a life table, and finer round times wherever a whole group of events lies
    between each two. They end where less than a group is still followed.
    """
    if len(time) < SMALLEST_GROUP:
        return np.zeros(0)
    fine = round_times(longest, STEPS_PER_TICK)
    fine = fine[fine <= np.sort(time)[-SMALLEST_GROUP]]
    events = np.searchsorted(np.sort(time[event > 0]), fine, side="right")
    ticks = sorted({*range(0, len(fine), STEPS_PER_TICK), len(fine) - 1})
    kept = sorted({0, *(start + at for start, stop in pairwise(ticks) for at in spaced_out(events[start : stop + 1]))})
    # Where many events share a time, as at a visit, the curve is level until then and must not be drawn sloping.
    level = [
        stop - 1
        for start, stop in pairwise(kept)
        if events[stop - 1] == events[start] and events[stop] - events[start] >= SMALLEST_GROUP
    ]
    return fine[np.unique([*kept, *level])]
