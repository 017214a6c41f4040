"""CDISC Dataset-JSON: versions 1.0 and 1.1, and 1.1 with a row on each line (NDJSON)."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from prespec.data.readers.sheet import EXACT_INTEGERS, Cells, Sheet, Wanted, among
from prespec.data.readers.times import with_dates
from prespec.data.spelling import numeral
from prespec.data.wording import counted
from prespec.decoding import decode
from prespec.errors import Refusal
from prespec.files import Record
from prespec.plan.schema.data import Source


def read_dataset_json(path: Path, source: Source, wanted: Wanted) -> Sheet:
    if (decoded := decode(path.read_bytes())) is None:
        raise ValueError("it is not text in UTF-8")
    try:
        columns, rows, records = _table(_values(decoded.text), source)
        names = [str(column["name"]) for column in columns]
    except (KeyError, TypeError, AttributeError, IndexError, RecursionError):
        raise Refusal(
            f"{source.path} is JSON, but not CDISC Dataset-JSON, which has records, columns and rows. Export the "
            "table as that, or as CSV."
        ) from None
    if numeral(str(records)) != str(len(rows)):
        stated = f"states that it has {records} records" if numeral(str(records)) else "states no number of records"
        raise Refusal(
            f"{source.path} {stated}, but has {counted(len(rows), 'row')}. Check that it is whole, or export it again."
        )
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, list) or len(row) != len(names):
            raise Refusal(f"{source.path}: row {number} is not a list of {len(names)} values. Export it again.")
    chosen = set(among(names, wanted))
    cells = [_cells(columns[at], [row[at] for row in rows]) for at, name in enumerate(names) if name in chosen]
    return Sheet(names, cells, np.arange(1, len(rows) + 1))


def _values(text: str) -> list[Any]:
    """One document, or one on each line."""
    values, decoder, at = [], json.JSONDecoder(), 0
    while at < len(text):
        if text[at].isspace():
            at += 1
        else:
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    return values


def _table(values: list[Any], source: Source) -> tuple[list[Record], list[Any], int]:
    """The columns, the rows, and how many rows the file says that it has."""
    document = values[0]
    if "columns" in document:
        return document["columns"], [*document.get("rows", ()), *values[1:]], document["records"]
    group, *others = (document.get("clinicalData") or document["referenceData"])["itemGroupData"].values()
    if others:
        raise Refusal(f"{source.path} holds more than one data set. Export the one that is wanted on its own.")
    return group["items"], list(group["itemData"]), group["records"]


def _cells(column: Record, values: list[Any]) -> Cells:
    name = str(column["name"])
    if column.get("dataType", column.get("type")) == "decimal":
        # A decimal is a string with a point, in which a comma can only separate thousands.
        values = [float(value.replace(",", "") or "nan") if isinstance(value, str) else value for value in values]
    values = [str(value) if isinstance(value, int) and abs(value) >= EXACT_INTEGERS else value for value in values]
    cells = replace(Cells.of(name, values), label=column.get("label"), na="text")
    # Version 1.0 holds an analysis date as SAS does: a number, with a format.
    return with_dates(cells, "SAS", str(column.get("displayFormat") or ""))
