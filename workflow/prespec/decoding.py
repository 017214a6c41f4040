"""The one place where the bytes of a user's file become text."""

import codecs
import math
from dataclasses import dataclass

import charset_normalizer

WESTERN = "cp1252"
"""The encoding of text that is not Unicode, unless the plan states another."""


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    byte_order_mark: bool


def decode(content: bytes, encoding: str | None = None) -> Decoded | None:
    """As Unicode if it is that, and otherwise in the stated or Western encoding. None if it is neither."""
    stated = codecs.lookup(encoding or WESTERN).name
    # Text in these encodings can also be valid UTF-8, so there the plan's word goes first.
    unicode = (
        ["utf_16", "utf_32"] if stated.startswith(("utf-16", "utf-32", "iso2022")) else ["utf_8", "utf_16", "utf_32"]
    )
    # With a sample of one byte, validity decides. How like prose a table of numbers looks says nothing.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=[*unicode, stated.removesuffix("-sig")],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
        enable_fallback=False,
    ).best()
    return None if match is None else Decoded(str(match), codecs.lookup(match.encoding).name, match.bom)
