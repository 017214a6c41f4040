"""What a coefficient stands for. Its name, which `plan.terms` makes, is read here and nowhere else."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from prespec.plan.schema.model import Shape
from prespec.plan.schema.variables import Variable


@dataclass(frozen=True)
class LevelColumn:
    """The indicator of a level of a binary or categorical variable."""

    variable: str
    level: str
    reference: str | None  # None where the plan no longer declares the variable


@dataclass(frozen=True)
class LinearColumn:
    variable: str
    of_curve: bool  # whether it is the first column of a spline or polynomial


@dataclass(frozen=True)
class PowerColumn:
    variable: str
    power: int


@dataclass(frozen=True)
class SplineColumn:
    variable: str
    number: int  # from 2, since the first is linear


ColumnLabel = LevelColumn | LinearColumn | PowerColumn | SplineColumn

CoefficientLabel = tuple[ColumnLabel, ...]
"""The columns that are multiplied: several in a product, and none in the intercept."""


def is_effect(label: CoefficientLabel) -> bool:
    """The intercept and the pieces of a curve mean nothing as a ratio or a difference."""
    return bool(label) and all(
        isinstance(each, LevelColumn) or (isinstance(each, LinearColumn) and not each.of_curve) for each in label
    )


def coefficient_label(
    name: str,
    variables: Mapping[str, Variable],
    shape: Mapping[str, Shape],
    empty_levels: Mapping[str, Collection[str]],
) -> CoefficientLabel:
    """The name is read, not looked up, because an analysis as first registered may have levels since renamed."""
    columns: list[ColumnLabel] = []
    rest = "" if name == "intercept" else name
    while rest:
        variable = re.split(r"[:\['^]", rest)[0]
        declared = variables.get(variable)
        labels = declared.labels if declared else ()
        # Declared labels come first, since one may itself hold "]:".
        levels = "|".join([*map(re.escape, sorted(labels, key=len, reverse=True)), ".*?"])
        found = re.fullmatch(rf"(?:\[({levels})\]|\^(\d+)|('+))?(?::(.+))?", rest[len(variable) :], re.DOTALL)
        if not found:
            raise ValueError(f"{name} is not the name of a coefficient.")
        level, power, primes, rest = found.groups()
        if level is not None:
            held = (label for label in labels if label not in empty_levels.get(variable, ()))
            columns.append(LevelColumn(variable, level, next(held, None)))
        elif power:
            columns.append(PowerColumn(variable, int(power)))
        elif primes:
            columns.append(SplineColumn(variable, len(primes) + 1))
        elif declared and declared.type == "binary":
            columns.append(LevelColumn(variable, labels[1], labels[0]))
        else:
            columns.append(LinearColumn(variable, of_curve=variable in shape))
    return tuple(columns)
