"""Sums over the rows at risk at each event time."""

import numpy as np

from prespec.data.rows import Floats, Index


class RiskSets:
    """Rows in order of stratum and then falling time, so that a running sum is a sum over a risk set.

    Tied events come after the rows censored at their time, and form one group. Groups are in that order too.
    """

    def __init__(self, time: Floats, event: Floats, stratum: Index | None) -> None:
        self.order = np.lexsort((event, -time) if stratum is None else (event, -time, stratum))
        self.unsort = np.empty_like(self.order)
        self.unsort[self.order] = np.arange(len(time))
        self.time = time[self.order]
        self.stratum = np.zeros(len(time), dtype=np.intp) if stratum is None else stratum[self.order]
        self._longest = 0 if stratum is None else int(np.bincount(stratum).max())

        self.event_rows = np.flatnonzero(event[self.order])
        opens = np.ones(len(self.event_rows), dtype=bool)
        opens[1:] = (np.diff(self.time[self.event_rows]) != 0) | (np.diff(self.stratum[self.event_rows]) != 0)
        self.group_starts = np.flatnonzero(opens)  # among the event rows
        self.group_sizes = np.diff(self.group_starts, append=len(opens))
        first = self.event_rows[self.group_starts]
        self.last = first + self.group_sizes - 1
        self.before = np.maximum(first - 1, 0)
        self.has_survivors = (first > 0) & (self.stratum[self.before] == self.stratum[first])

    def running(self, values: Floats, backwards: bool = False) -> Floats:
        """Running sums of sorted values along the last axis, begun afresh in each stratum."""
        along = slice(None, None, -1 if backwards else 1)
        if not self._longest:
            return np.cumsum(values[..., along], axis=-1)[..., along]
        # Doubling the reach each pass avoids one long sum, in which a stratum of small risks would be lost.
        sums, stratum, reach = values[..., along].copy(), self.stratum[along], 1
        while reach < self._longest:
            sums[..., reach:] += sums[..., :-reach] * (stratum[reach:] == stratum[:-reach])
            reach *= 2
        return sums[..., along]

    def over_events(self, values: Floats) -> Floats:
        """Each group's total of sorted values."""
        return np.add.reduceat(values[..., self.event_rows], self.group_starts, axis=-1)
