"""The methods of selection: what each takes, what it does, and where its code is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class SelectionMethod:
    implementation: str
    """The function that moves a `Search` and says why it ended; by name, so that `check` loads no statistics."""
    start: Literal["empty", "full"] | None
    """With the forced terms alone, or with every term. None where the plan chooses."""
    defaults: Mapping[str, str | float]
    """The options that it takes. A stepwise method takes them only when it selects by p."""
    steps: tuple[Literal["adds", "drops"], ...] = ()
    """The moves of a stepwise method, which can follow AIC or BIC as well as p."""
    description: str = ""
    """Of any other, for the report. It may hold {criterion}, {enter}, {stay}, {screen} and {change}."""
    all_subsets: bool = False
    """Compares whole models, by a criterion."""
    compares_estimates: bool = False
    watches_exposure: bool = False


SELECTION_METHODS = {
    "forward": SelectionMethod(
        implementation="prespec.selection.stepwise:stepwise",
        start="empty",
        defaults={"test": "lr", "enter": 0.15},
        steps=("adds",),
    ),
    "backward": SelectionMethod(
        implementation="prespec.selection.stepwise:stepwise",
        start="full",
        defaults={"test": "lr", "stay": 0.15},
        steps=("drops",),
    ),
    "stepwise": SelectionMethod(
        implementation="prespec.selection.stepwise:stepwise",
        start=None,
        defaults={"test": "lr", "enter": 0.15, "stay": 0.15},
        steps=("adds", "drops"),
    ),
    "two_round": SelectionMethod(
        implementation="prespec.selection.stepwise:two_round",
        start="empty",
        defaults={"test": "lr", "stay": 0.15},
        description="There are two rounds. The first adds each candidate in the plan’s order, and after each drops, "
        "one at a time, the least significant term with p above {stay}. The second does the same with each term that "
        "the first left out.",
    ),
    "purposeful": SelectionMethod(
        implementation="prespec.selection.confounding:purposeful",
        start="empty",
        defaults={"test": "lr", "screen": 0.25, "stay": 0.10, "change": 0.15, "enter": 0.15},
        description="Purposeful selection begins with the candidates whose own p, beside any forced terms, is below "
        "{screen}. The least significant with p above {stay} is dropped, unless that moves another slope by more than "
        "{change}, when it stays for good as a confounder; this is repeated. The screened-out terms that then singly "
        "reach p below {enter} are added together, and they alone are reduced in the same way.",
        compares_estimates=True,
    ),
    "change_in_estimate": SelectionMethod(
        implementation="prespec.selection.confounding:change_in_estimate",
        start="full",
        defaults={"test": "lr", "stay": 0.20, "change": 0.10},
        description="Terms are dropped by change in estimate, from the full model. Of the terms with p above {stay}, "
        "least significant first, the first that moves the exposure’s coefficient by less than {change} of its "
        "current value is dropped; this is repeated.",
        compares_estimates=True,
        watches_exposure=True,
    ),
    "best_subsets": SelectionMethod(
        implementation="prespec.selection.subsets:best_subsets",
        start="full",
        defaults={"best": 2},
        description="The model is the one with the best {criterion} among all subsets of the terms.",
        all_subsets=True,
    ),
}
