"""Dates and times in SAS, SPSS and Stata files, where only the display format says what a number counts."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from prespec.data.analysis_data import Floats
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import spelt

_DAY = 86_400
_SAS_AND_STATA_EPOCH, _SPSS_EPOCH = np.datetime64("1960-01-01"), np.datetime64("1582-10-14")
_ISO = "(E|B|IS)8601"
# Without their widths. National formats start with a language, as in EURDFDE and DEUDFDT.
_SAS = {
    "datetime": rf"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|{_ISO}D[NTXZ]|[EB]8601LX"
    r"|NLDATM[A-Z]*|[A-Z]{3}DFDT|JDATEYTW?|JNENGOTW?|TWMDY",
    "date": rf"DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|{_ISO}DA|JUL(DATE|DAY|IAN)"
    r"|PDJUL[GI]|MON(NAME|TH|YY)|YYMON|QTRR?|YEAR|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|NLDATE[A-Z]*|H(EB)?DATE"
    r"|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|MINGUO|NENGO|JNENGOW?|JDATE[A-Z]+|XYYMMDD",
    "time": rf"TOD|TIMEAMPM|NLTIM(E|AP)|{_ISO}(T[MXZ]|LZ)|JTIME[A-Z]+",
    "duration": "TIME|HHMM|HOUR|MMSS",
}
_SPSS = {"date": "[AEJS]?DATE|QYR|MOYR|WKYR", "datetime": "DATETIME|YMDHMS", "duration": "[DM]?TIME"}
_MONTHS_IN = {"m": 1, "q": 3, "h": 6}
# Stata's %tC counts the leap second before each of these months.
_AFTER_LEAP_SECONDS = np.array(
    [
        *(f"{year}-01" for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)),
        *(f"{year}-07" for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)),
    ],
    dtype="datetime64[M]",
)


@dataclass(frozen=True)
class _Times:
    kind: str  # date, datetime, duration, or time: the time of day of a duration or a datetime
    seconds: Floats
    epoch: np.datetime64 = _SAS_AND_STATA_EPOCH


def with_dates(cells: Cells, program: str, format: str) -> Cells:
    """The column with its dates as ISO 8601 text, and its durations as h:mm:ss. Any other is returned as it is."""
    if cells.numbers is None or (times := _times(cells.numbers, program, format)) is None:
        return cells
    kind = times.kind
    if kind == "time":
        kind = "datetime" if (np.abs(times.seconds) > 366 * _DAY).any() else "duration"
    # A code for missing, or a number beyond the calendar, stays a number.
    since_1970 = times.seconds + _seconds(times.epoch, np.datetime64("1970-01-01"))
    valid = (since_1970 >= -62_135_596_800) & (since_1970 < 253_402_300_800)
    valid &= ~np.isin(cells.numbers, [float(code) for code in cells.missing if not code.startswith(".")])
    text = np.full(len(cells), "", dtype=object) if cells.text is None else np.array(cells.text.to_pylist(), object)
    if kind == "duration":
        text[valid] = [clock(seconds) for seconds in times.seconds[valid].tolist()]
    else:
        moments = times.epoch + np.rint(times.seconds[valid] * 1e6).astype("timedelta64[us]")
        text[valid] = list(map(str, (moments.astype("datetime64[D]") if kind == "date" else moments).tolist()))
    return replace(
        cells,
        text=pa.array(text.tolist(), pa.string()),
        numbers=None if np.isnan(cells.numbers[~valid]).all() else np.where(valid, np.nan, cells.numbers),
        elapsed=np.where(valid, times.seconds if kind == "duration" else cells.numbers, np.nan),
        is_duration=kind == "duration",
    )


def format_name(format: str) -> str:
    """Without its width."""
    return format.upper().rstrip("0123456789.")


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{'-' if seconds < 0 else ''}{hours:02}:{minutes:02}:{'0' if rest < 10 else ''}{spelt(round(rest, 6))}"


def _times(numbers: Floats, program: str, format: str) -> _Times | None:
    if program == "Stata":
        return _stata_times(numbers, format)
    kinds = _SPSS if program == "SPSS" else _SAS
    kind = next((kind for kind, names in kinds.items() if re.fullmatch(names, format_name(format))), None)
    if kind is None:
        return None
    if program == "SPSS":
        return _Times(kind, numbers, _SPSS_EPOCH)
    return _Times(kind, numbers * _DAY if kind == "date" else numbers)


def _stata_times(numbers: Floats, format: str) -> _Times | None:
    """Years (%ty) are plain numbers, and a business calendar (%tb) is not in the file."""
    match = re.fullmatch(r"%-?(?:t([cCdwmqh])|(d))(.*)", format)
    if not match:
        return None
    unit, details = match[1] or match[2], match[3]
    if unit == "d":
        return _Times("date", numbers * _DAY)
    if unit in "cC":
        seconds = numbers / 1000
        if unit == "C":
            leaps = np.sort(_seconds(_AFTER_LEAP_SECONDS)) + np.arange(len(_AFTER_LEAP_SECONDS))
            seconds -= np.searchsorted(leaps, seconds, side="right")
        return _Times("time" if re.fullmatch(r"[HhMmSs:._!apAP]+", details) else "datetime", seconds)
    # A longer period is read as its first day. Stata's years have 52 weeks, counted from 1 January.
    known = np.abs(numbers) < 1e6
    periods = np.floor(np.where(known, numbers, 0)).astype(int)
    months, days = (periods // 52 * 12, periods % 52 * 7) if unit == "w" else (periods * _MONTHS_IN[unit], 0)
    first = _SAS_AND_STATA_EPOCH.astype("datetime64[M]") + months.astype("timedelta64[M]")
    return _Times("date", np.where(known, _seconds(first) + days * _DAY, np.nan))


def _seconds(moments: np.ndarray | np.datetime64, since: np.datetime64 = _SAS_AND_STATA_EPOCH) -> Floats:
    return np.asarray((moments.astype("datetime64[s]") - since) / np.timedelta64(1, "s"))
