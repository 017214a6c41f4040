"""The pieces that messages about a plan are made of."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from unicodedata import normalize

_MAX_SHOWN = 60
_MAX_LISTED = 15
_MAX_COMPARED = 200
_NEIGHBOURS = 15

STATUSES = {
    "prespecified": "pre-specified",
    "amended": "amended",
    "post_hoc": "post hoc",
    "unregistered": "unregistered",
    "rehearsal": "rehearsal with dummy data",
    "blind": "blind, with a dummy allocation",
}


def quoted(text: str) -> str:
    """The author's text, shortened, with any character that cannot be seen spelt out."""
    shown = text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + "..."
    return "'" + "".join(letter if letter.isprintable() else f"<U+{ord(letter):04X}>" for letter in shown) + "'"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """As prose has it: a, b and c."""
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def abridged(items: Sequence[str]) -> str:
    """A list that may be too long to read."""
    shown = _MAX_LISTED - 3
    return listed(items if len(items) <= _MAX_LISTED else [*items[:shown], f"{len(items) - shown:,} more"])


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that the word is probably a slip for."""
    folded = {choice.casefold(): choice for choice in choices}
    word, compared = normalize("NFKC", word[:_MAX_SHOWN]).casefold(), sorted(folded)
    if len(compared) > _MAX_COMPARED:  # comparing with thousands of names would make a refusal slow
        place = bisect(compared, word)
        compared = compared[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
    matches = get_close_matches(word, compared, n=1, cutoff=0.72)
    return folded[matches[0]] if matches else None


def suggestion(word: str, choices: Iterable[str], introduction: str = "The choices are") -> str:
    """A sentence to append to a message, space included: the nearest choice, or else all of them if they are few."""
    choices = list(choices)
    if match := nearest(word, choices):
        return f" Did you mean {quoted(match)}?"
    return f" {introduction} {listed(choices)}." if 0 < len(choices) <= _MAX_LISTED else ""
