"""The size and power of a comparison of two arms."""

from prespec.results.base import Result


class PowerResult(Result):
    power: float
    """As the plan asks for it, or as its size gives it."""
    alpha: float
    per_arm: int | None
    """To randomise to the control arm, and with equal arms to each. Null where only the events can be found."""
    treated: int | None
    """To randomise to the other arm."""
    total: int | None
    """In the two arms."""
    evaluable: tuple[int, int] | None = None
    """With dropout: the treated and the controls who must be left."""
    events: int | None = None
    """For a hazard ratio: those needed, or expected."""
    event_share: float | None = None
    """For a hazard ratio: the share of participants who are expected to have the event."""
    inflation: float | None = None
    """With interim looks: the size as a multiple of that for a single analysis."""

    def with_outcome(self, dropout: float) -> int:
        """The participants who must give an outcome, in the two arms."""
        return sum(self.evaluable) if self.evaluable else int((self.total or 0) * (1 - dropout))
