"""The record of a choice that the data made."""

from dataclasses import asdict, dataclass, field

from prespec.files import Record


@dataclass(frozen=True)
class Decision:
    """Written where the choice is made; the report prints it and never reconstructs it."""

    topic: str  # selection, lambda, fallback, knots, ...
    rule: str
    choice: str
    threshold: float | None = None
    candidates: list[Record] = field(default_factory=list)
    details: Record = field(default_factory=dict)

    def record(self) -> Record:
        return asdict(self)


Log = list[Decision] | None
"""Where decisions go. Resamples pass None, and so pay nothing for records that no one reads."""
