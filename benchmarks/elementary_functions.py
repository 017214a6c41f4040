"""Times our own exp and log beside the C library’s: python benchmarks/elementary_functions.py."""

import math
import time
import timeit
from functools import partial

import numpy as np
from numba import njit

from prespec.kernels import elementary
from prespec.kernels.jit import OPTIONS

ROWS = 2000


def logistic_terms(exp, log):
    """The work for each row of a logistic fit."""

    @njit(**OPTIONS)
    def loop(eta, logliks):
        for row in range(len(eta)):
            logliks[row] = log(1 + exp(eta[row]))

    return loop


def main() -> None:
    eta, logliks = np.linspace(-30, 30, ROWS), np.empty(ROWS)
    ours = (njit(function, **OPTIONS) for function in (elementary.exp, elementary.log))
    for name, loop in {"C library": logistic_terms(math.exp, math.log), "prespec": logistic_terms(*ours)}.items():
        loop(eta, logliks)
        seconds = min(timeit.repeat(partial(loop, eta, logliks), timer=time.process_time, number=200)) / 200
        error = np.abs(logliks - np.logaddexp(0, eta)).max()
        print(f"{name}: {1e9 * seconds / ROWS:.1f} ns a row, greatest error {error:.1e}")


if __name__ == "__main__":
    main()
