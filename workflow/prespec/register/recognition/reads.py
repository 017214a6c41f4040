"""What a plan takes from its files, without the libraries that comparing them needs."""

from typing import NamedTuple

from prespec.data.spelling import meaning
from prespec.plan.schema.variables import Variable

MISSING_CODES = {"", "na", ".", "n/a", "#n/a", "nan", "null"}
"""Programs write a missing value in these ways, which are therefore not told apart."""


class Reads(NamedTuple):
    """Columns go by their heading keys."""

    columns: set[str]
    outcomes: set[str]
    ids: set[str]
    inexact: set[str]
    """Those in which a level is spelt like a missing value."""
    by_order: bool
    """Whether the order of the rows can move a result."""

    @staticmethod
    def may_pass_for_missing(variable: Variable) -> bool:
        return any(meaning(level.value) in MISSING_CODES for level in variable.levels)
