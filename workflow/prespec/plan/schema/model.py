"""The regression model."""

from typing import Literal

from pydantic import Field

from prespec.plan.schema.base import Section

FamilyName = Literal["linear", "logistic", "poisson", "negative_binomial", "ordinal", "cox"]


def parts(term: str) -> tuple[str, ...]:
    """The variables that a term multiplies."""
    return tuple(term.split(":"))


class Shape(Section):
    spline: int | tuple[float, ...] | None = None
    """A restricted cubic spline: a count of knots, placed as rms does, or the knots themselves."""
    degree: int | None = None
    """A polynomial of this degree."""


class Model(Section):
    family: FamilyName
    outcome: str | None = None
    """For Cox models, the event."""
    exposure: str | None = None
    """The variable of interest; it is in the model without being listed."""
    terms: tuple[str, ...] = ()
    """Variables, and their products as a:b."""
    shape: dict[str, Shape] = Field(default_factory=dict)
    time: str | None = None
    """Follow-up (Cox) or person-time (counts)."""
    strata: tuple[str, ...] = ()
    ties: Literal["efron", "breslow"] | None = None
    standard_errors: Literal["model", "robust"] = "model"
    cluster: str | None = None
    """Rows that share a value are dependent: errors are cluster-robust, and resamples keep them together."""
    on_separation: Literal["stop", "firth"] = "stop"
    expected_signs: dict[str, Literal["positive", "negative"]] = Field(default_factory=dict)
    """By coefficient name; the report compares each estimate with it."""

    @property
    def all_terms(self) -> tuple[str, ...]:
        """The exposure, then the listed terms."""
        return tuple(dict.fromkeys((self.exposure, *self.terms) if self.exposure else self.terms))

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for term in self.all_terms for name in parts(term)))

    def variables_used(self) -> tuple[str, ...]:
        return tuple(name for name in (self.outcome, self.time, *self.predictors, *self.strata, self.cluster) if name)
