"""The count of resamples that gave no estimate."""

from collections import Counter

from prespec.files import Record

UNRELIABLE_ABOVE = 0.10


def count_failures(causes: list[str], planned: int) -> Record:
    return {
        "planned": planned,
        "used": planned - len(causes),
        "failures": dict(Counter(sorted(causes)).most_common()),
        "reliable": len(causes) <= UNRELIABLE_ABOVE * planned,
    }
