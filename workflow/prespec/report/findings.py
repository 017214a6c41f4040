"""A line of the synopsis's table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One estimate of an analysis, as it is printed."""

    quantity: str  # "Hazard ratio, New vs Standard", or "C statistic, corrected for optimism"
    estimate: str = ""
    interval: str = ""  # "0.55 to 0.87"
    p: str = ""
    verdict: str = ""  # a few words
    data_set: str = ""  # with `n`, where they are not the analysis's own
    n: int | None = None
