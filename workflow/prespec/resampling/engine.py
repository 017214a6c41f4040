"""Runs replicates in blocks, and counts those that fail."""

from collections.abc import Callable
from typing import Protocol

from numpy.linalg import LinAlgError

from prespec.errors import FitFailure
from prespec.files import Record
from prespec.sampling.failures import count_failures


class Scheme(Protocol):
    """Replicates that depend on their index alone, so that any division into blocks gives the same numbers."""

    @property
    def count(self) -> int: ...

    def replicate(self, index: int) -> Record:
        """What the summary needs of one replicate. It passes through JSON, in which NaN becomes None."""

    def summarise(self, replicates: list[Record]) -> Record:
        """From the replicates that did not fail, in order; there is at least one."""


def attempt(work: Callable[[int], Record], index: int) -> Record:
    try:
        return work(index)
    except FitFailure as failure:
        return {"failed": failure.cause}
    except (LinAlgError, FloatingPointError):
        return {"failed": "numerical failure"}


def run_block(scheme: Scheme, block: int, blocks: int) -> list[Record]:
    indices = range(scheme.count * block // blocks, scheme.count * (block + 1) // blocks)
    return [attempt(scheme.replicate, index) for index in indices]


def summarise(scheme: Scheme, outcomes: list[Record]) -> Record:
    finished = [outcome for outcome in outcomes if "failed" not in outcome]
    counts = count_failures([outcome["failed"] for outcome in outcomes if "failed" in outcome], len(outcomes))
    return {"replicates": counts} | (scheme.summarise(finished) if finished else {})
