"""Arithmetic that gives the decimal answer. In binary, 8.2 - 7.9 is just under 0.3, and would miss a cut-off there."""

from typing import Any

import numpy as np

_DIGITS = 12
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all that a double holds exactly
_ROUNDING_ERROR = 4 * np.finfo(float).eps


def tidied(result: Any, *operands: Any) -> Any:
    """The short decimal that the result misses by rounding error alone, where there is one.

    Give the operands of a sum or difference, since its error is in proportion to them.
    """
    size = np.abs(result)
    for operand in operands:
        size = np.maximum(size, np.abs(operand))
    decimals = np.clip(np.nan_to_num(_DIGITS - np.ceil(np.log10(size))), 0, len(_POWERS_OF_TEN) - 1)
    scale = _POWERS_OF_TEN[decimals.astype(int)]
    decimal = np.rint(result * scale) / scale + 0.0
    return np.where(np.abs(decimal - result) <= _ROUNDING_ERROR * size, decimal, result)


def tied(first: Any, second: Any) -> Any:
    """Equal to 12 digits, which also allows for a change that another program computed. Whole numbers are exact."""
    close = np.abs(first - second) < 10.0**-_DIGITS * np.abs(second)
    return (first == second) | (close & ((first != np.rint(first)) | (second != np.rint(second))))


def floor_divide(dividend: Any, divisor: Any) -> Any:
    """0.3 // 0.1 is 3."""
    return np.where(_divides(dividend, divisor), np.rint(dividend / divisor), np.floor_divide(dividend, divisor))


def remainder(dividend: Any, divisor: Any) -> Any:
    """0.3 % 0.1 is 0."""
    return np.where(_divides(dividend, divisor), 0, tidied(np.mod(dividend, divisor), dividend))


def _divides(dividend: Any, divisor: Any) -> Any:
    return tied(dividend, np.rint(dividend / divisor) * divisor)
