"""Compares fingerprints, without the libraries that making one needs."""

VERSION = "2"
FIRST_VERSION = "1"
SKETCH_LENGTH = 128
_MIN_SHARED = 0.75
EMPTY = f"{VERSION}:::"
"""Of a file in which nothing can be marked."""


def same_data(first: str, second: str) -> bool:
    (version, *parts), (other_version, *other_parts) = first.split(":"), second.split(":")
    if version != other_version:
        return False
    if version == FIRST_VERSION:
        return _same_rows(*parts, *other_parts)
    values, runs, groups = (
        set(a.split(",")) & set(b.split(",")) - {""} for a, b in zip(parts, other_parts, strict=True)
    )
    # One column with the same runs may be an allocation list that was used again.
    return bool(values or groups) or len(runs) > 1


def _same_rows(digest: str, sketch: str, other_digest: str, other_sketch: str) -> bool:
    """Whether two files hold the same rows, or have about three quarters or more of all their rows in common."""
    shared = sum(a == b for a, b in zip(bytes.fromhex(sketch), bytes.fromhex(other_sketch), strict=False))
    return digest == other_digest or shared >= _MIN_SHARED * SKETCH_LENGTH
