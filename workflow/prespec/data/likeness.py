"""Compares fingerprints, without the libraries that making one needs."""

VERSION = "1"
SKETCH_LENGTH = 128
_MIN_SHARED = 0.75


def same_data(first: str, second: str) -> bool:
    """Whether two files hold the same rows, or have about three quarters or more of all their rows in common."""
    (version, digest, sketch), (other_version, other_digest, other_sketch) = first.split(":"), second.split(":")
    shared = sum(a == b for a, b in zip(bytes.fromhex(sketch), bytes.fromhex(other_sketch), strict=False))
    return version == other_version and (digest == other_digest or shared >= _MIN_SHARED * SKETCH_LENGTH)
