"""Choices that the data made. The steps of a search have their own types, in `selection`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, JsonValue

from prespec.files import plain
from prespec.results.base import Number, Result

Details = Annotated[dict[str, JsonValue], BeforeValidator(plain)]


class Decision(Result):
    """Written where the choice is made; the report prints it and never reconstructs it."""

    topic: str
    """Such as lambda, fallback or knots."""
    rule: str
    choice: str
    threshold: Number
    candidates: tuple[Details, ...]
    """What was compared, with keys that depend on the topic."""
    details: Details

    @classmethod
    def of(
        cls,
        topic: str,
        rule: str,
        choice: str,
        threshold: float | None = None,
        candidates: Sequence[object] = (),
        details: Mapping[str, object] | None = None,
    ) -> Self:
        return cls(
            topic=topic, rule=rule, choice=choice, threshold=threshold, candidates=candidates, details=details or {}
        )


Log = list[Decision] | None
"""Where decisions go. Resamples pass None, and so pay nothing for records that no one reads."""
