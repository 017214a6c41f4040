"""How the documents show the results. None of it moves a number, so none of it makes an analysis post hoc."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from prespec.plan.schema.base import PlanSection, Text

TableNumber = Annotated[str, Field(pattern=r"^([A-Za-z]+[0-9]+|[A-Za-z0-9]+([.-][A-Za-z0-9]+)+)$", max_length=20)]
"""Such as 14.2.1 or S1, which cannot be mistaken for one of the report's own numbers."""


class Presentation(PlanSection):
    participants: tuple[Text, Text] = ("participant", "participants")
    """What they are called: a plural such as patients, or both forms, as in [woman, women]."""
    decimals: dict[str, Annotated[int, Field(ge=0, le=8)]] = Field(default_factory=dict)
    """By an analysis's id, for its estimates and those of its variations; by a variable's name, for its summaries."""
    per: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """By numeric variable, the number of its units for which an effect is shown, such as 10 for a decade of age."""
    better: dict[str, Literal["lower", "higher"]] = Field(default_factory=dict)
    """By outcome, which way is good. Forest plots then say which arm each side favours."""
    numbers: dict[str, TableNumber] = Field(default_factory=dict)
    """The plan's own numbers for tables and figures, by the names of their files, as in {baseline-primary: 14.1.1}."""

    @field_validator("participants", mode="before", json_schema_input_type=str | tuple[str, str])
    @classmethod
    def _both_forms(cls, stated: Any) -> Any:
        if isinstance(stated, str) and not stated.endswith("s"):
            raise ValueError("Give a plural that ends in s, such as patients, or both forms, as in [woman, women].")
        return (stated.removesuffix("s"), stated) if isinstance(stated, str) else stated
