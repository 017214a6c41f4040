"""The count of resamples that gave no estimate."""

from collections import Counter
from collections.abc import Iterable, Sequence

from prespec.results.base import ReplicateCounts

UNRELIABLE_ABOVE = 0.10


def count_causes(causes: Iterable[str]) -> dict[str, int]:
    """The commonest first."""
    return dict(Counter(sorted(causes)).most_common())


def count_failures(causes: Sequence[str], planned: int) -> ReplicateCounts:
    return ReplicateCounts(
        planned=planned,
        used=planned - len(causes),
        failures=count_causes(causes),
        reliable=len(causes) <= UNRELIABLE_ABOVE * planned,
    )
