"""How scalar loops are compiled. Importing this loads numba, which a plain fit must not."""

from numba import njit

# Sums may be reordered, which lets them be vectorised. Infinities keep their meaning.
OPTIONS = {"no_cfunc_wrapper": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}

kernel = njit(cache=True, **OPTIONS)
"""For a loop that Python calls."""

subroutine = njit(no_cpython_wrapper=True, **OPTIONS)
"""For one that only a kernel calls. It is cached within that kernel."""
