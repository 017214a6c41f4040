"""Choices that the data made. The steps of a search have their own types, in `selection`."""

from typing import Annotated

from pydantic import BeforeValidator, JsonValue

from prespec.files import plain
from prespec.results.base import Number, Result

Details = Annotated[dict[str, JsonValue], BeforeValidator(plain)]


class LoggedDecision(Result):
    """Written where the choice is made; the report prints it and never reconstructs it."""

    topic: str
    """Such as lambda, fallback or knots."""
    rule: str
    choice: str
    threshold: Number
    candidates: tuple[Details, ...]
    """What was compared, with keys that depend on the topic."""
    details: Details
