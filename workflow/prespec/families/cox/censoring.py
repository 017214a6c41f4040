"""The chance of still being followed, by which Fine and Gray weight a row after its competing event."""

import numpy as np

from prespec.arrays import Floats, Index
from prespec.families.cox.risk_sets import RiskSets


class Censoring:
    """Kaplan and Meier's estimate in each stratum, with ties as in cmprsk's crr. Rows are in the risk sets' order."""

    def __init__(self, sets: RiskSets, event: Floats, competing: Floats, weights: Floats) -> None:
        is_new = np.append(True, (np.diff(sets.time) != 0) | (np.diff(sets.stratum) != 0))
        self._tie, self._censored = is_new.cumsum() - 1, 1 - event - competing  # ties are numbered by falling time
        stratum = sets.stratum[is_new]
        self._first, self._stop = stratum.searchsorted(stratum), stratum.searchsorted(stratum, side="right")
        at_risk = self._from_then_on(self._by_tie(weights))
        self._at_risk = np.where(at_risk > 0, at_risk, np.inf)
        self._hazard = self._by_tie(weights * self._censored) / self._at_risk
        # Where all who are left are censored, no later row has any weight.
        escaped = np.log1p(-np.where(self._hazard < 1 - 1e-9, self._hazard, 0))
        self.followed = np.exp(self._before(escaped))[self._tie]  # up to each row's time
        self.factors = competing / self.followed

    def influence(self, by_row: Floats, by_step: Floats, step_row: Index) -> Floats:
        """One copy of each row's pull, through this estimate, on a sum over the steps and the rows put back at each.

        The sum's terms are by_row * by_step * that row's weight at that step. `step_row` is a row at each step's time.
        """
        later = self._by_tie(np.bincount(step_row, by_step, len(by_row)) * self.followed)
        spanning = self._before(self._by_tie(by_row * self.factors)) * self._from_then_on(later) / self._at_risk
        expected = spanning * self._hazard
        return (self._before(expected) + expected)[self._tie] - self._censored * spanning[self._tie]

    def _by_tie(self, values: Floats) -> Floats:
        return np.bincount(self._tie, values).astype(float)

    def _from_then_on(self, by_tie: Floats) -> Floats:
        """Each time's total over itself and its stratum's later times."""
        running = np.append(0, by_tie.cumsum())
        return running[1:] - running[self._first]

    def _before(self, by_tie: Floats) -> Floats:
        """Each time's total over its stratum's earlier times."""
        running = np.append(0, by_tie.cumsum())
        return running[self._stop] - running[1:]
