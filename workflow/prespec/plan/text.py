"""A plan's text, however an editor saved it."""

import re
from pathlib import Path

from prespec.decoding import decode
from prespec.errors import Refusal

MAX_BYTES = 2_000_000


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise Refusal(f"There is no plan at {path}. Check the path, or make a study with `prespec init`.") from None
    except OSError as error:
        raise Refusal(f"{path} cannot be read as a plan: {error.strerror}. Give the path of a YAML file.") from None
    _check_size(len(content), path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"%PDF")):
        raise Refusal(f"{path} is a word processor's or other formatted document. Save the plan as plain text.")
    if (decoded := decode(content)) is None:
        raise Refusal(f"{path} is not text in an encoding that plans may use. Save it as UTF-8.")
    return decoded.text


def tidied(text: str, path: Path) -> str:
    """Without what an author cannot see: byte-order marks, line ends, no-break spaces and tabs on blank lines."""
    _check_size(len(text), path)
    text = re.sub("\r\n?", "\n", text.replace("\ufeff", "")).removesuffix("\x1a")
    return re.sub("(?m)^[ \t]+$", "", re.sub("[\u00a0\u2007\u202f]", " ", text))


def _check_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"{path} is larger than the limit for a plan, {MAX_BYTES // 10**6} MB. Is it a data file?")
