"""A file's column as the type that the plan declares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from prespec.data.column import Column, MissingCodes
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

_SECONDS_IN = {"second": 1, "minute": 60, "min": 60, "hour": 3600, "h": 3600, "hr": 3600, "day": 86_400, "d": 86_400}


def typed(
    file: DataFile, cells: Cells, variable: Variable, written: Notation, constants: Sequence[str], used: bool
) -> Column:
    """`constants` are the texts that the plan compares it with. Only a variable that is `used` raises doubts."""
    cells, stated = file.aligned(cells), variable.missing is not None
    missing = file.missing(cells) if variable.missing is None else MissingCodes((*variable.missing, *cells.missing))
    if variable.type == "date":
        return read_dates(cells, variable.format, missing)
    if variable.is_numeric:
        lenient = file.source.ambiguous == "accept"
        if cells.elapsed is not None and (cells.is_duration or lenient):
            return _elapsed(cells, None if lenient else variable.unit, written, missing)
        doubt = partial(doubtful_codes, declared=MissingCodes(cells.missing), allowed=variable.range)
        return read_numbers(cells, written, missing, doubt if used and not stated and not lenient else None)
    if variable.levels:
        column = read_levels(cells, variable, missing)
    else:
        missing, doubtful = (missing, False) if stated else codes_for_text(cells, file.source)
        column = read_text(cells, constants, missing)
        if doubtful and used and "NA" not in constants:
            column.flag(doubtful_na(cells))
        elif not stated and "NA" in (column.labels or ()) and "NA" in file.source.missing:
            column.tolerated.append("NA was read as text, not as missing")
    column.flaws = [replace(flaw, advice=" ".join((flaw.advice, *_level_hints(file)))) for flaw in column.flaws]
    if spaced := cells.spaced():
        column.tolerated.append(f"spaces were trimmed from {counted(spaced, 'value')}")
    return column


def _elapsed(cells: Cells, unit: str | None, written: Notation, missing: MissingCodes) -> Column:
    """A duration in the variable's unit, or else in seconds."""
    column = read_numbers(Cells(cells.name, numbers=cells.elapsed), written, missing)
    if not cells.is_duration:
        column.tolerated.append("dates were read as the numbers that the file stores")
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
