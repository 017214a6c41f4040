"""Cells as dates. Which number is the day and which the month is never guessed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.data.column import BadRows, DataColumn, MissingCodes
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import day_number
from prespec.data.wording import counted

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBER = {name: at + 1 for at, month in enumerate(_MONTHS.split()) for name in (month, month[:3])} | {"sept": 9}
_YEAR, _NAME = r"(?P<year>\d{4})", r"(?P<month>[a-z]{3,9})"
_TIME = r"(?P<time>[ t:]\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)? ?(z|utc|[+-]\d\d(:?\d\d)?)?)?"
# Spellings that can be read in only one way.
_EVIDENT = [
    re.compile(pattern + _TIME)
    for pattern in (
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"(?P<day>\d\d?)[-/. ]*{_NAME}[-/., ]*{_YEAR}",
        rf"{_NAME}[. ]+(?P<day>\d\d?)[, ]+{_YEAR}",
    )
]
_STORED = re.compile(r"\d{4}-\d\d-\d\d")
_MIN_EXCHANGED = 3  # fewer may well fall early in the month by chance


def _pattern(format: str) -> re.Pattern[str]:
    digits = r"\d\d" if re.search("YM|MD|DM|MY|DY|YD", format.replace("MMM", "-")) else r"\d\d?"
    parts = {"YYYY": _YEAR, "MMM": _NAME, "MM": f"(?P<month>{digits})", "DD": f"(?P<day>{digits})"}
    pieces = re.split("(YYYY|MMM|MM|DD)", format)
    return re.compile("".join(parts.get(piece) or re.escape(piece.lower()) for piece in pieces) + _TIME)


def read_date(text: str, format: str | None = None) -> tuple[float, bool]:
    """The day's number, or NaN; and whether a time of day was dropped."""
    for pattern in (_pattern(format), *_EVIDENT) if format else _EVIDENT:
        if match := pattern.fullmatch(text.lower()):
            with suppress(ValueError):
                month = _MONTH_NUMBER.get(match["month"]) or int(match["month"])
                day = date(int(match["year"]), month, int(match["day"]))
                return day_number(day), bool(re.search("[1-9]", match["time"] or ""))
            break
    return np.nan, False


def _half_converted(spellings: Sequence[str], days: Floats, format: str) -> bool:
    """Excel in the United States stores 04/03/2020 as 3 April, and leaves 25/03/2020 as text."""
    stored, spelt = list[date](), list[date]()
    for text, day in zip(spellings, days.astype("datetime64[D]").tolist(), strict=True):
        if day:
            (stored if _STORED.match(text) else spelt).append(day)
    if "MMM" in format or not spelt or any(day.day <= 12 for day in spelt):
        return False
    return all(day.day <= 12 for day in stored) and sum(day.day != day.month for day in stored) >= _MIN_EXCHANGED


def read_dates(cells: Cells, format: str | None, missing: MissingCodes) -> DataColumn:
    spellings, codes = cells.distinct()
    absent = np.array([text in missing for text in spellings], dtype=bool)[codes]
    days, timed = np.array([read_date(text, format) for text in spellings], dtype=float).reshape(-1, 2).T
    column = DataColumn(np.where(absent, np.nan, days[codes]))
    advice = (
        "Correct the file or the variable's format; if that is a code for a missing value, list it under missing."
        if format
        else "Day and month are never guessed: state the variable's format, such as DD/MM/YYYY or MM/DD/YYYY. "
        "A year needs four digits. If a spreadsheet shows numbers such as 43894, format those cells as dates; "
        "a count of days is a continuous variable."
    )
    problem = f"is not a date spelt {format or 'YYYY-MM-DD'}"
    column.flag(
        BadRows("Types", np.isnan(column.values) & ~absent, problem, advice, lambda at: cells.take(at).spellings())
    )
    if format and _half_converted(spellings, days, format):
        stored = np.array([bool(_STORED.match(text)) for text in spellings], dtype=bool)[codes]
        advice = (
            "Only the dates that could be read either way are stored as dates, as when a spreadsheet opens a file in "
            "another country's order. Import the original again with this column as text, or spell its dates alike."
        )
        column.flag(BadRows("Types", stored & ~absent, "seems to have its day and month exchanged", advice))
    if count := np.count_nonzero(timed[codes]):
        column.tolerated.append(f"the time of day was dropped from {counted(count, 'date')}")
    return column
