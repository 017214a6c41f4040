"""What a likelihood is bound to: each row's response, and its weight."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from prespec.arrays import Floats, Index

WeightKind = Literal["frequency", "sampling"]


@dataclass
class Response:
    """A value for each row. With labels, it is a position among them."""

    y: Floats
    labels: tuple[str, ...] = ()


@dataclass(kw_only=True)
class Count(Response):
    person_time: Floats | None = None


@dataclass(kw_only=True)
class TimeToEvent(Response):
    """`y` is 1 where the time ends in the event, and 0 where it is censored."""

    time: Floats
    stratum: Index | None = None  # numbered from 0, with no gaps
    ties: Literal["efron", "breslow"] = "efron"
    order: Index | None = None  # if already known: by stratum and falling time, with the censored first at each time
    entry: Floats | None = None  # a row is at risk in (entry, time]
    competing: Floats | None = None  # 1 where a competing event ends the time, if such rows are to stay in risk sets


@dataclass(kw_only=True)
class Matched(Response):
    """`y` is 1 for a case, which is compared only with the others of its set."""

    matched_set: Index  # numbered from 0, with no gaps


@dataclass
class Weights:
    """A frequency weight of k is k copies of the row. A sampling weight makes one row stand for k in the population."""

    values: Floats
    kind: WeightKind = "frequency"


class Noise(NamedTuple):
    """What a family simulates each row's response from. Families that share it give responses that go together."""

    normal: Floats  # with the scenario's standard deviation
    event: Floats  # standard exponential, as is `censoring`
    censoring: Floats
