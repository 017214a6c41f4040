"""A few combinations that hold every pair of choices between them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

import numpy as np

Choices = tuple[object, ...]


def _pairs(choices: Choices) -> set[Choices]:
    return set(combinations(enumerate(choices), 2))


def covering(
    candidates: Iterable[Choices], is_accepted: Callable[[Choices], bool], covered: Iterable[Choices] = ()
) -> Iterator[Choices]:
    """Greedily, a few accepted candidates that hold every pair of choices that any accepted candidate holds."""
    listed = list(candidates)
    order = [listed[at] for at in np.random.default_rng(0).permutation(len(listed))]
    seen = set().union(*map(_pairs, covered))
    unseen = {each: _pairs(each) - seen for each in order}
    while unseen := {each: pairs for each, pairs in unseen.items() if pairs}:
        # Checking a plan is the slow part, so only the best candidates are checked.
        for best in sorted(unseen, key=lambda each: -len(unseen[each])):
            gained = unseen.pop(best)
            if is_accepted(best):
                yield best
                unseen = {each: pairs - gained for each, pairs in unseen.items()}
                break
