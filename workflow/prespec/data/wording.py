"""Counts and row numbers in messages."""

from collections.abc import Sequence
from typing import SupportsInt

from prespec.plan.wording import listed

EXAMPLES = 5


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def row_list(rows: Sequence[int]) -> str:
    more = [f"{len(rows) - EXAMPLES:,} more"] if len(rows) > EXAMPLES else []
    return f"{'row' if len(rows) == 1 else 'rows'} {listed([*map(str, rows[:EXAMPLES]), *more])}"
