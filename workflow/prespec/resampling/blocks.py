"""What a block of replicates returns: arrays, which pass through JSON unchanged and are joined end to end."""

import math
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from prespec.arrays import Floats
from prespec.sampling.failures import count_causes

_Encoded = tuple[str, tuple[int, ...], str]


def _encode(array: NDArray[Any]) -> _Encoded:
    """As bytes, since JSON's numbers have no NaN or infinity, and are slow to write."""
    return array.dtype.str, array.shape, b64encode(array.tobytes()).decode()


def _decode(value: NDArray[Any] | _Encoded) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return value
    dtype, shape, content = value
    return np.frombuffer(bytearray(b64decode(content)), dtype).reshape(shape)


Array = Annotated[NDArray[Any], PlainValidator(_decode), PlainSerializer(_encode)]


class Columns(BaseModel):
    """Each field is an array or tuple that runs over replicates, further Columns, or a mapping to these."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: _concatenate([getattr(part, name) for part in parts]) for name in cls.model_fields})


def _concatenate(parts: Sequence[Any]) -> object:
    match first := parts[0]:
        case np.ndarray():
            # An array of no replicates does not know its other dimensions.
            return np.concatenate([part for part in parts if len(part)] or [first])
        case tuple():
            return tuple(chain(*parts))
        case dict():
            return {
                key: _concatenate([part[key] for part in parts if key in part]) for key in dict.fromkeys(chain(*parts))
            }
        case Columns():
            return first.concatenate(parts)
    raise TypeError(f"A {type(first).__name__} cannot be joined to that of another block.")


class Block(Columns):
    """Its other fields hold only the replicates that did not fail, in order."""

    failures: tuple[str, ...]
    """The cause of each failure."""


class MetricValues(Columns):
    """One metric in each replicate."""

    values: Array
    """NaN where it is undefined."""
    causes: tuple[str, ...]
    """Why it is undefined; empty where it has a value."""

    @classmethod
    def of(cls, scores: Sequence[float | str]) -> Self:
        values = np.array([math.nan if isinstance(score, str) else score for score in scores], dtype=float)
        return cls(values=values, causes=tuple(score if isinstance(score, str) else "" for score in scores))

    @property
    def defined(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @property
    def undefined_in(self) -> dict[str, int]:
        return count_causes(filter(None, self.causes))

    def minus(self, other: "MetricValues", weight: float = 1) -> "MetricValues":
        causes = tuple(first or second for first, second in zip(self.causes, other.causes, strict=True))
        return MetricValues(values=self.values - weight * other.values, causes=causes)


def by_metric(replicates: Sequence[Mapping[str, float | str]]) -> dict[str, MetricValues]:
    """From the scores of each replicate."""
    names = replicates[0] if replicates else ()
    return {name: MetricValues.of([scores[name] for scores in replicates]) for name in names}
