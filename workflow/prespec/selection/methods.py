"""The methods of selection. Each moves a search until it is done, and says why it ended."""

from collections.abc import Callable
from typing import NamedTuple, assert_never

from prespec.plan.schema.selection import Selection
from prespec.selection.confounding import change_in_estimate, purposeful
from prespec.selection.search import Search
from prespec.selection.stepwise import stepwise, two_round
from prespec.selection.subsets import best_subsets


class SelectionMethod(NamedTuple):
    run: Callable[[Search, Selection], str]
    starts_full: bool  # with every term, rather than the forced ones


def method_of(plan: Selection) -> SelectionMethod:
    match plan.method:
        case "forward":
            return SelectionMethod(stepwise, starts_full=False)
        case "backward":
            return SelectionMethod(stepwise, starts_full=True)
        case "stepwise":
            return SelectionMethod(stepwise, starts_full=plan.start == "full")
        case "two_round":
            return SelectionMethod(two_round, starts_full=False)
        case "purposeful":
            return SelectionMethod(purposeful, starts_full=False)
        case "change_in_estimate":
            return SelectionMethod(change_in_estimate, starts_full=True)
        case "best_subsets":
            return SelectionMethod(best_subsets, starts_full=True)
        case _:
            assert_never(plan.method)
