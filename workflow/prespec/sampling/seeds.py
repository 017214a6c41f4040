"""Random numbers that depend on what they are for, and never on the order in which work is done."""

import hashlib
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence


class _Digest(ISeedSequence):
    """A SHA-256 digest is well mixed already, and NumPy's own mixing would cost more than drawing a resample."""

    def __init__(self, key: str) -> None:
        self.digest = hashlib.sha256(key.encode()).digest()

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.frombuffer(self.digest, dtype, n_words)


def generator(seed: int, analysis: str, purpose: str, index: int = 0) -> np.random.Generator:
    key = _Digest(f"{seed}\n{analysis}\n{purpose}\n{index}")
    return np.random.Generator(np.random.PCG64(key))  # type: ignore[arg-type]
