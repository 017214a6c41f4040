"""Inner loops, and the two ways to run them: by NumPy for one fit, and by numba for thousands."""
