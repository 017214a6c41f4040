"""SAS, Stata and SPSS files, with their labels and their own codes for missing values."""

import mmap
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from prespec.data.readers.sheet import Cells, Sheet, Wanted, among, widened
from prespec.data.readers.times import format_name, with_dates
from prespec.data.spelling import spelt
from prespec.decoding import decode
from prespec.errors import Refusal
from prespec.plan.schema.data import Source

_READERS: dict[str, Callable[..., Any]] = {
    "SAS transport": pyreadstat.read_xport,
    "SAS": partial(pyreadstat.read_sas7bdat, user_missing=True),
    "Stata": partial(pyreadstat.read_dta, user_missing=True),
    "SPSS": partial(pyreadstat.read_sav, user_missing=True),
}
# Each byte is the character with its number, so text that is read in this can be decoded afterwards.
_BYTES = "latin1"
# pyreadstat holds each cell as a Python object, so a large file is read a few columns at a time.
_BYTES_A_PASS = 64 << 20
_TRANSPORT_RECORD = 80
_MEMBER = b"HEADER RECORD*******MEMB"


def read_labelled(path: Path, source: Source, wanted: Wanted, catalogue: Path | None) -> Sheet:
    if source.format == "SAS transport":
        _check_transport(path, source)
    try:
        return _read(path, source, wanted, catalogue)
    except UnicodeError:
        raise _not_text(source) from None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        if re.search("character set|convert string", str(error)):
            raise _not_text(source) from None
        raise ValueError(error) from None


def _not_text(source: Source) -> Refusal:
    return Refusal(
        f"The text in {source.path} cannot be decoded. State its encoding beside the path, as in encoding: cp1252. "
        "Others are spelt utf-8, cp1250, latin1 and shift_jis."
    )


def _has_no_encoding(path: Path, format: str) -> bool:
    """Transport files record none, and nor does Stata before version 14, whose files are release 118."""
    with path.open("rb") as file:
        release = re.match(rb"<stata_dta><header><release>(\d+)", file.read(40))
    return format == "SAS transport" or (format == "Stata" and not (release and int(release[1]) >= 118))


def _check_transport(path: Path, source: Source) -> None:
    """The format states no count of rows, so pyreadstat reads a cut file as whole, and a second member as rows."""
    if path.stat().st_size % _TRANSPORT_RECORD:
        raise ValueError(f"its length is not a multiple of {_TRANSPORT_RECORD} bytes")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(b"**COMPRESSED**", 0, _TRANSPORT_RECORD) == 0:
            raise Refusal(f"{source.path} is from PROC CPORT, which only SAS reads. Export it with the XPORT engine.")
        if content.find(_MEMBER) != content.rfind(_MEMBER):
            raise Refusal(f"{source.path} holds more than one data set. Export the one that is wanted on its own.")


def _read(path: Path, source: Source, wanted: Wanted, catalogue: Path | None) -> Sheet:
    as_bytes = not source.encoding and _has_no_encoding(path, source.format)
    options = {"encoding": _BYTES if as_bytes else source.encoding, "disable_datetime_conversion": True}
    read = partial(_READERS[source.format], path, output_format="dict", **options)
    contents = read(metadataonly=True)[1]
    names = among(contents.column_names, wanted) or contents.column_names[:1]
    step = max(1, len(contents.column_names) * _BYTES_A_PASS // path.stat().st_size)
    columns = []
    for start in range(0, len(names), step):
        values, details = read(usecols=names[start : start + step])
        columns += [_cells(name, values.pop(name), details) for name in list(values)]
    rows = np.arange(1, len(columns[0]) + 1 if columns else 0)
    sheet = Sheet(contents.column_names, columns, rows, encoding=source.encoding)
    if as_bytes:
        # pyreadstat reads Stata's long strings, whose width is 0, as UTF-8 whatever it is told.
        long = {name for name, width in contents.variable_storage_width.items() if not width}
        sheet = _decoded(sheet, source, long)
    catalogued = _catalogue(catalogue, source.encoding) if catalogue else {}
    columns = []
    for name, cells in zip(names, sheet.columns, strict=True):
        format = contents.original_variable_types[name] or ""
        labels = cells.value_labels or catalogued.get(format_name(format), {})
        labels = {code: label.strip() for code, label in labels.items()}
        columns.append(with_dates(replace(cells, value_labels=labels), source.format, format))
    return replace(sheet, columns=columns)


def _decoded(sheet: Sheet, source: Source, already: set[str]) -> Sheet:
    """All of its text at once, since a file has one encoding."""
    texts = {
        cells.name: cells.text.dictionary_encode()
        for cells in sheet.columns
        if cells.text is not None and cells.name not in already
    }
    found = [*sheet.names, *(text for each in texts.values() for text in each.dictionary.to_pylist())]
    for cells in sheet.columns:
        found += [cells.label or "", *cells.value_labels.values()]
    accented = [text for text in dict.fromkeys(found) if not text.isascii()]
    if not accented:
        return sheet
    if (decoded := decode("".join(f"\0{text}" for text in accented).encode(_BYTES))) is None:
        raise _not_text(source)
    spellings = dict(zip(accented, decoded.text.split("\0")[1:], strict=True))

    def respelt(text: str) -> str:
        return spellings.get(text, text)

    def column(cells: Cells) -> Cells:
        if (own := texts.get(cells.name)) is not None:
            distinct = pa.array(map(respelt, own.dictionary.to_pylist()), pa.string())
            cells = replace(cells, text=distinct.take(own.indices))
        labels = {code: respelt(label) for code, label in cells.value_labels.items()}
        return replace(cells, name=respelt(cells.name), label=respelt(cells.label or "") or None, value_labels=labels)

    encoding = None if decoded.encoding == "utf-8" else decoded.encoding
    return Sheet(list(map(respelt, sheet.names)), list(map(column, sheet.columns)), sheet.rows, encoding=encoding)


def _catalogue(path: Path, encoding: str | None) -> dict[str, dict[str, str]]:
    labels = pyreadstat.read_sas7bcat(path, encoding=encoding, output_format="dict")[1].value_labels
    return {
        format_name(name): {_catalogue_code(name, value): label for value, label in own.items()}
        for name, own in labels.items()
    }


def _catalogue_code(format: str, value: Any) -> str:
    """A format for text starts with $. In any other, a letter is a special missing value."""
    if not isinstance(value, str):
        return spelt(value)
    return value.strip() if format.startswith("$") else f".{value}"


def _cells(name: str, values: list[Any], details: Any) -> Cells:
    storage = details.readstat_variable_types[name]
    tags = details.missing_user_values.get(name, ())

    def code(value: Any) -> str:
        """A tagged missing value is spelt as its own program spells it, such as .a."""
        if not isinstance(value, str):
            return spelt(value) if isinstance(value, int | float) else str(value)
        return value.strip() if storage == "string" else f".{value}"

    cells = Cells.of(name, [code(value) if value in tags else value for value in values] if tags else values)
    if storage == "float" and cells.numbers is not None:
        cells = replace(cells, numbers=widened(cells.numbers))
    missing = [code(tag) for tag in tags]
    for span in details.missing_ranges.get(name, ()):
        inside = {value for value in values if value is not None and span["lo"] <= value <= span["hi"]}
        missing += sorted(map(code, inside))
    labels = details.variable_value_labels.get(name, {})
    return replace(
        cells,
        label=details.column_names_to_labels.get(name),
        value_labels={code(value): label for value, label in labels.items()},
        missing=tuple(missing),
        na="text",
    )
