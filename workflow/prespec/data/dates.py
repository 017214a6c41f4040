"""Cells as dates. Which number is the day and which the month is never guessed."""

import re
from contextlib import suppress
from datetime import date

import numpy as np

from prespec.data.column import Column, Flaw, MissingCodes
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


def read_dates(cells: Cells, format: str | None, missing: MissingCodes) -> Column:
    spellings, codes = cells.distinct()
    absent = np.array([text in missing for text in spellings], dtype=bool)[codes]
    days, timed = np.array([read_date(text, format) for text in spellings], dtype=float).reshape(-1, 2).T
    column = Column(np.where(absent, np.nan, days[codes]))
    advice = (
        "Correct the file or the variable's format, or list the spelling under missing beside the path."
        if format
        else "Day and month are never guessed: state the variable's format, such as DD/MM/YYYY or MM/DD/YYYY. "
        "A year needs four digits, and a count of days is a continuous variable."
    )
    problem = f"is not a date spelt {format or 'YYYY-MM-DD'}"
    column.flag(
        Flaw("Types", np.isnan(column.values) & ~absent, problem, advice, lambda at: cells.take(at).spellings())
    )
    if count := np.count_nonzero(timed[codes]):
        column.tolerated.append(f"the time of day was dropped from {counted(count, 'date')}")
    return column
