"""A file's column as the type that the plan declares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from prespec.data.column import DataColumn, MissingCodes
from prespec.data.dates import read_dates
from prespec.data.files import DataFile
from prespec.data.levels import read_levels, read_text
from prespec.data.missing_codes import codes_for_text, doubtful_codes, doubtful_na
from prespec.data.numbers import Notation, read_numbers
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import folded
from prespec.data.wording import counted
from prespec.decoding import WESTERN
from prespec.plan.schema.variables import Variable

_AS_MISSING = "It was read as missing."
_SECONDS_IN = {"second": 1, "minute": 60, "min": 60, "hour": 3600, "h": 3600, "hr": 3600, "day": 86_400, "d": 86_400}


def typed(
    file: DataFile, cells: Cells, variable: Variable, written: Notation, constants: Sequence[str], used: bool
) -> DataColumn:
    """`constants` are the texts that the plan compares it with. Only a variable that is `used` raises doubts."""
    cells, stated = file.aligned(cells), variable.missing is not None
    missing = file.missing(cells) if variable.missing is None else MissingCodes((*variable.missing, *cells.missing))
    if variable.type == "date":
        return read_dates(cells, variable.format, missing)
    accepts = file.source.accepts_ambiguous
    if variable.is_numeric and cells.elapsed is not None and (cells.is_duration or accepts):
        return _elapsed(cells, None if accepts else variable.unit, written, missing)
    if variable.is_numeric:
        column = _numbers(cells, written, missing)
        if used and not stated and MissingCodes(file.source.missing).numbers:
            uncoded = read_numbers(cells, written, MissingCodes(())).values
            column.doubt(doubtful_codes(uncoded, file.source, cells, variable.range), accepts, _AS_MISSING)
        return column
    if variable.levels:
        column = read_levels(cells, variable, missing)
    else:
        missing, doubtful = (missing, False) if stated else codes_for_text(cells, file.source)
        column = read_text(cells, constants, missing)
        if doubtful and used and "NA" not in constants:
            column.doubt(doubtful_na(cells), accepts, _AS_MISSING)
        elif not stated and "NA" in (column.labels or ()) and "NA" in file.source.missing:
            column.tolerated.append("NA was read as text, not as missing")
    column.bad_rows = [replace(bad, advice=" ".join((bad.advice, *_level_hints(file)))) for bad in column.bad_rows]
    if spaced := cells.spaced():
        column.tolerated.append(f"spaces were trimmed from {counted(spaced, 'value')}")
    return column


def _numbers(cells: Cells, written: Notation, missing: MissingCodes) -> DataColumn:
    column = read_numbers(cells, written, missing)
    for bad in read_numbers(cells, replace(written, certain=False), missing).bad_rows if written.assumed else ():
        if bad.problem not in (own.problem for own in column.bad_rows):
            column.doubt(bad, True, "The point was read as a decimal mark.")
    return column


def _elapsed(cells: Cells, unit: str | None, written: Notation, missing: MissingCodes) -> DataColumn:
    """A duration in the variable's unit, or else in seconds."""
    column = read_numbers(Cells(cells.name, numbers=cells.elapsed), written, missing)
    if not cells.is_duration:
        column.cautions.append("is a date, and was read as the number that the file stores.")
        return column
    seconds = _SECONDS_IN.get(folded(unit or "").removesuffix("s"))
    column.values = column.values / (seconds or 1)
    column.tolerated.append(f"times were read in {unit if seconds else 'seconds'}")
    return column


def _level_hints(file: DataFile) -> Iterator[str]:
    if file.source.format == "SAS" and not file.source.catalogue:
        yield "If the levels are labels from a SAS format, name its catalogue beside the path."
    if file.sheet.encoding == WESTERN and not file.source.encoding:
        yield f"The file was read as {WESTERN}; if accents look wrong, state its encoding beside the path."
