"""Parquet files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from prespec.data.readers.sheet import EXACT_INTEGERS, Cells, Sheet, Wanted, among, widened
from prespec.data.readers.times import clock


def read_parquet(path: Path, wanted: Wanted) -> Sheet:
    with pa.parquet.ParquetFile(path) as file:
        names, rows = file.schema_arrow.names, file.metadata.num_rows
        return sheet_of(file.read(among(names, wanted)), names, rows)


def sheet_of(table: pa.Table, names: list[str], rows: int) -> Sheet:
    """`names` are of all the columns, of which the table may hold only some."""
    columns = [_cells(*named) for named in zip(table.column_names, table.columns, strict=True)]
    return Sheet(names, columns, np.arange(1, rows + 1))


def _cells(name: str, column: pa.ChunkedArray) -> Cells:
    array = column.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_float32(array.type):
        return Cells(name, numbers=widened(array.to_numpy(zero_copy_only=False)))
    exact = pa.types.is_integer(array.type) and (pc.max(pc.abs(array)).as_py() or 0) < EXACT_INTEGERS
    if exact or pa.types.is_floating(array.type) or pa.types.is_decimal(array.type):
        numbers = array.cast(pa.string()) if pa.types.is_decimal(array.type) else array
        return Cells(name, numbers=numbers.cast(pa.float64()).to_numpy(zero_copy_only=False))
    if pa.types.is_duration(array.type):
        seconds = [np.nan if span is None else span.total_seconds() for span in array.to_pylist()]
        shown = pa.array(["" if np.isnan(each) else clock(each) for each in seconds], pa.string())
        return Cells(name, shown, elapsed=np.array(seconds, dtype=float), is_duration=True)
    if pa.types.is_nested(array.type):
        return Cells.of(name, array.to_pylist())
    return Cells(name, array.cast(pa.string()).fill_null(""), na="text")
