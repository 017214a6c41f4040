"""How scalar loops are compiled. A first run pays for the compiling, so all that they do not need is left out.

They allocate nothing, and write into arrays that they are given. Without numba's reference counts they compile in half
the time.
"""

from functools import partial

from numba import njit

# Sums may be reordered, which lets them be vectorised. Infinities keep their meaning.
_lean = partial(njit, _nrt=False, no_cfunc_wrapper=True, error_model="numpy", fastmath={"reassoc", "contract"})

kernel = _lean(cache=True)
"""For a loop that Python calls."""

subroutine = _lean(no_cpython_wrapper=True)
"""For one that only a kernel of the same module calls. It is cached within that kernel."""
