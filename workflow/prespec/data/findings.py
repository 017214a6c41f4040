"""What the checks on a data set find: violations stop the run, and the rest goes to the record."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from prespec.data.analysis_data import Index, Mask
from prespec.data.column import BadRows
from prespec.data.wording import EXAMPLES, counted, row_list
from prespec.errors import Refusal
from prespec.plan.wording import listed, quoted
from prespec.results.base import Check

_MAX_VIOLATIONS = 50
_TALLIED_ROWS = 10_000


@dataclass(frozen=True)
class RowLocations:
    """Where the table's rows are in a file."""

    path: str
    rows: Index


class Findings:
    def __init__(self, data_set: str) -> None:
        self.data_set = data_set
        self.violations: list[str] = []
        self.tolerated: list[str] = []
        self._passes: dict[str, str] = {}
        self._cautions: dict[str, list[str]] = defaultdict(list)

    def ran(self, check: str, if_passed: str) -> None:
        self._passes[check] = if_passed

    def caution(self, check: str, message: str) -> None:
        if message not in self._cautions[check]:
            self._cautions[check].append(message)

    def accepted(self, subject: str, doubts: Iterable[str]) -> None:
        for doubt in doubts:
            self.caution("Ambiguous values", f"{subject} {doubt}")

    def report(self, subject: str, bad: BadRows, used: Mask, place: RowLocations) -> None:
        """A bad row that an analysis could use is a violation; any other raises a caution."""
        at, blank = np.flatnonzero((bad.rows & used)[: len(place.rows)]), bad.rows[len(place.rows) :]
        if len(at):
            where = row_list(np.unique(place.rows[at]).tolist())
            found = f" Found: {_tally(bad.shown(at[:_TALLIED_ROWS]), len(at))}." if bad.shown else ""
            self.violations.append(
                f"{subject} {bad.problem} in {counted(len(at), 'row')} ({where} of {place.path}).{found} {bad.advice}"
            )
        elif blank.any():  # the rows beyond the file's stand in for participants who have no record
            self.violations.append(
                f"{subject} {bad.problem} for a participant with no record in {place.path}. {bad.advice}"
            )
        elif count := np.count_nonzero(bad.rows):
            self.caution(bad.check, f"{subject} {bad.problem} in {counted(count, 'row')}, outside the population.")

    def stop_if_violated(self) -> None:
        violations = list(dict.fromkeys(self.violations))
        if violations:
            more = [f"... and {len(violations) - _MAX_VIOLATIONS} more."] if len(violations) > _MAX_VIOLATIONS else []
            lines = [f"- {violation}" for violation in violations[:_MAX_VIOLATIONS]] + more
            raise Refusal("\n".join([f"The data set {self.data_set} does not meet the plan:", *lines]))

    def checks(self) -> tuple[Check, ...]:
        return tuple(
            Check.of(check, bool(self._cautions[check]), message)
            for check in self._passes | self._cautions
            for message in self._cautions[check] or [self._passes[check]]
        )


def _tally(values: list[str], total: int) -> str:
    counts = Counter(values)
    exact = len(values) == total and 1 < len(counts) < total
    shown = [quoted(value) + (f" ({counted(n, 'row')})" if exact else "") for value, n in counts.most_common(EXAMPLES)]
    return listed([*shown, "others"] if len(counts) > EXAMPLES else shown)
