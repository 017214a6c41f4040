"""Shrinkage, components and model averaging."""

from typing import Literal

from pydantic import Field

from prespec.plan.schema.base import Folds, Identifier, Resamples, Section


class Penalty(Section):
    mix: float | tuple[float, ...] = 1
    lambda_: Literal["min", "1se"] | float = Field("min", alias="lambda")
    folds: Folds | str | None = Field(None, union_mode="left_to_right")
    force: tuple[str, ...] = ()

    def variables_used(self) -> tuple[str, ...]:
        return (self.folds,) if isinstance(self.folds, str) else ()


class Shrinkage(Section):
    resamples: Resamples = 200


class Components(Section):
    """Scores named <name>1, <name>2, ..., which `model.terms` may list; <name> is this section's key."""

    method: Literal["principal", "factor"] = "principal"
    variables: tuple[str, ...]
    keep: int = 1

    def variables_used(self) -> tuple[str, ...]:
        return self.variables

    def scores(self, name: str) -> tuple[str, ...]:
        return tuple(f"{name}{index + 1}" for index in range(self.keep))


class Candidate(Section):
    id: Identifier
    method: Literal["regression", "penalised", "additive", "forest", "discriminant"]


class Averaging(Section):
    candidates: tuple[Candidate, ...]
    weights: Literal["equal", "aic", "bic", "stacking"] = "equal"
