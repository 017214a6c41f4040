"""A data set once it is read, derived and checked."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prespec.arrays import Floats, Index
from prespec.results.data import DataSummary


@dataclass(frozen=True)
class DataTable:
    """Every row of a file, coded as `AnalysisData` codes them; a date is a count of days from 1970."""

    name: str
    columns: Mapping[str, Floats]
    labels: Mapping[str, tuple[str, ...]]
    ids: NDArray[np.str_] | None
    summary: DataSummary
    participant: Index | None = None
    """Numbers whose each row is. For a record, it is the participant's row in their own table."""
    records: Mapping[str, "DataTable"] = field(default_factory=dict)
    """By name. Each ends with one blank record for every participant, which stands in where they have none."""

    def __len__(self) -> int:
        return self.summary.rows

    def to_bytes(self) -> bytes:
        header = {
            "name": self.name,
            "columns": list(self.columns),
            "labels": dict(self.labels),
            "summary": self.summary.to_json(),
            "records": list(self.records),
        }
        nested = [json.dumps(header).encode(), *(table.to_bytes() for table in self.records.values())]
        optional: dict[str, Any] = {"ids": self.ids, "participant": self.participant}
        buffer = io.BytesIO()
        np.savez(
            buffer,
            *(np.frombuffer(content, np.uint8) for content in nested),
            *self.columns.values(),
            **{key: values for key, values in optional.items() if values is not None},
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "DataTable":
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            arrays = dict(stored)
        ids, participant = arrays.pop("ids", None), arrays.pop("participant", None)
        unnamed = iter(arrays.values())
        header = json.loads(next(unnamed).tobytes())
        records = {name: cls.from_bytes(next(unnamed).tobytes()) for name in header["records"]}
        columns = dict(zip(header["columns"], unnamed, strict=True))
        labels = {name: tuple(own) for name, own in header["labels"].items()}
        return cls(
            header["name"], columns, labels, ids, DataSummary.model_validate(header["summary"]), participant, records
        )
