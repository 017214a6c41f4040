"""When two spellings mean the same thing."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

# A comma before exactly three digits may separate thousands, so that spelling is left as text.
_NUMERAL = re.compile(r"(?![+-]?[1-9]\d{0,2},\d{3}$)([+-]?)(?=[.,]?\d)0*(\d*)(?:[.,](\d*?)0*)?", re.ASCII)
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE][+-]\d\d", re.ASCII)  # R writes 100000 as 1e+05
_PLAINER = str.maketrans("\u00a0\u202f\u2018\u2019\u201c\u201d", "  ''\"\"", "\u200b\ufeff")
_EPOCH = date(1970, 1, 1).toordinal()


def folded(text: str) -> str:
    """Without regard to letter case, spacing, or the way in which accents are encoded."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split()).casefold()


def appearance(text: str) -> str:
    """Equal for spellings that a reader cannot tell apart: of accents, spaces and apostrophes."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_PLAINER)


def heading_key(heading: str) -> str:
    """Equal for Visit Date, visit.date and VisitDate; but x1_1 is not x11, and day-1 is not day1."""
    key = folded(heading)
    return re.sub(r"(?<=[^\W\d_])(?:[ _.]|-(?!\d))+(?=[^\W_])|(?<=\d)[ _.-]+(?=[^\W\d_])", "", key).replace(" ", "_")


def numeral(text: str) -> str | None:
    """The shortest spelling of a plain number. It stays text, because a float would merge long identifiers."""
    if text[:1].isalpha():
        return None
    match = _NUMERAL.fullmatch(f"{Decimal(text):f}" if _SCIENTIFIC.fullmatch(text) else text)
    if not match:
        return None
    sign, whole, fraction = match.groups()
    digits = (whole or "0") + (f".{fraction}" if fraction else "")
    return f"-{digits}" if sign == "-" and digits != "0" else digits


def meaning(text: str) -> str:
    """Equal for the spellings of one value: Male and " MALE"; 1, 1.0, 01 and TRUE."""
    key = folded(text)
    return numeral(key) or {"true": "1", "false": "0"}.get(key, key)


def spelt(number: float) -> str:
    """A stored number as a text file would hold it."""
    return repr(float(number) + 0.0).removesuffix(".0")


def in_order(texts: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value and then words, so that the order is the same whether a file stores 7 or "007"."""
    numbers, words = [], []
    for text in texts:
        if number := numeral(text):
            numbers.append((float(number), text))
        else:
            words.append(text)
    return (*(text for _, text in sorted(numbers)), *sorted(words))


def day_number(day: date) -> float:
    return float(day.toordinal() - _EPOCH)


def count_shared(first: Iterable[str], second: Iterable[str]) -> int:
    """How many identifiers are in both, although one file has 0081 and the other 81."""
    others = set(map(meaning, second))
    return sum(meaning(text) in others for text in set(first) if text)
