"""A data set once it is read, derived and checked."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prespec.data.analysis_data import Floats, Index
from prespec.results.data import DataSummary


@dataclass(frozen=True)
class DataTable:
    """Every row of the file, coded as `AnalysisData` codes them; a date is a count of days from 1970."""

    name: str
    columns: Mapping[str, Floats]
    labels: Mapping[str, tuple[str, ...]]
    ids: NDArray[np.str_] | None
    summary: DataSummary

    def __len__(self) -> int:
        return self.summary.rows

    def to_bytes(self) -> bytes:
        header = {
            "name": self.name,
            "columns": list(self.columns),
            "labels": dict(self.labels),
            "summary": self.summary.to_json(),
        }
        arrays: list[Index] = [np.frombuffer(json.dumps(header).encode(), np.uint8), *self.columns.values()]
        buffer = io.BytesIO()
        np.savez(buffer, *arrays, *([] if self.ids is None else [self.ids]))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "DataTable":
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            encoded, *arrays = stored.values()
        header = json.loads(encoded.tobytes())
        ids = arrays.pop() if len(arrays) > len(header["columns"]) else None
        labels = {name: tuple(own) for name, own in header["labels"].items()}
        return cls(
            header["name"],
            dict(zip(header["columns"], arrays, strict=True)),
            labels,
            ids,
            DataSummary.model_validate(header["summary"]),
        )
