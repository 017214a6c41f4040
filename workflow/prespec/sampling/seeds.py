"""Random numbers that depend on what they are for, and never on the order in which work is done."""

import hashlib
import json

import numpy as np


def generator(seed: int, analysis: str, purpose: str, index: int = 0) -> np.random.Generator:
    key = hashlib.sha256(json.dumps([seed, analysis, purpose, index]).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(key[:16])))
