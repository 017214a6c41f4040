"""Interim looks, and their boundaries."""

from prespec.plan.schema.inference import Interim
from prespec.results.base import Result


class InterimAtLook(Interim):
    """The plan's looks, with what the register knows of those taken. It is never stored."""

    taken: tuple[float, ...]
    """The information at each, as a share of that planned for the end. The last is the present look."""
    used: tuple[float | None, ...]
    """The boundary by which each earlier look was judged, where one was."""
    is_final: bool


class LookBoundary(Result):
    information: float
    """As a share of that planned for the end."""
    z: float
    """The boundary, as a positive number."""
    nominal: float
    """The level with which this look's p-value, of the plan's sidedness, is compared."""
    spent: float
    """The alpha spent up to and at this look."""


class InterimResult(Result):
    look: int
    """Which of them this run is, from 1."""
    looks: tuple[LookBoundary, ...]
    """Those taken, then any still to come."""

    @property
    def present(self) -> LookBoundary:
        return self.looks[self.look - 1]

    @property
    def is_final(self) -> bool:
        return self.look == len(self.looks)


class PlannedLooks(Result):
    """The boundaries if every look is taken as planned."""

    analyses: dict[str, InterimResult]
