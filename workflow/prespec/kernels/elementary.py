"""exp and log for compiled loops. The C library's take one number at a time, so that no loop around them is vectorised.

benchmarks/elementary_functions.py measures what these gain, and their error.
"""

import math
from math import factorial, inf, nan

import numpy as np

from prespec.kernels.portable import LARGEST_EXPONENT

LOG_2 = math.log(2)
EXP_SERIES = tuple(1 / factorial(power) for power in range(12, -1, -1))
LOG_SERIES = tuple(2 / power for power in range(19, 0, -2))
ROOT_HALF_BITS = np.sqrt(0.5).view(np.int64)
MANTISSA_BITS, EXPONENT_BIAS = 52, 1023


def exp(x: float) -> float:
    x = LARGEST_EXPONENT if x > LARGEST_EXPONENT else x
    power = np.rint(x * (1 / LOG_2))
    rest, series = x - power * LOG_2, 0.0
    for coefficient in EXP_SERIES:
        series = series * rest + coefficient
    bits = np.float64(power + (2.0**MANTISSA_BITS + EXPONENT_BIAS)).view(np.int64) << MANTISSA_BITS
    return 0.0 if x < -LARGEST_EXPONENT else series * np.int64(bits).view(np.float64)


def log(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    power = (bits - ROOT_HALF_BITS) >> MANTISSA_BITS
    rest = np.int64(bits - (power << MANTISSA_BITS)).view(np.float64)
    ratio, series = (rest - 1) / (rest + 1), 0.0
    for coefficient in LOG_SERIES:
        series = series * (ratio * ratio) + coefficient
    return np.int32(power) * LOG_2 + ratio * series if (x > 1e-307) & (x < inf) else nan
