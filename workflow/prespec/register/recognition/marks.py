"""The fingerprint that goes in the register, which is submitted and committed.

Each mark is a short hash of a whole column. No row or value is hashed alone, so a guess at one person cannot be tested,
and a column that could be guessed whole gets no mark. Registers keep these, so a change here needs a new version.
"""

import hashlib

import numpy as np

from prespec.data.likeness import VERSION
from prespec.data.rows import Index
from prespec.register.recognition.matrix import Matrix, surprises

_MOST_MARKS = 32
_FEWEST_VALUES = 50
_FEWEST_LONE_VALUES = 25  # a site's values repeat, and would be the same in a new study there
_FEWEST_SURPRISES = 32


def fingerprint(matrix: Matrix | None) -> str:
    """Marks of columns' sorted values, which survive sorting; then of their runs, which survive recoding."""
    if matrix is None:
        return f"{VERSION}::"
    lone = np.count_nonzero(matrix.rises[:, 1:] & matrix.rises[:, :-1], axis=1)
    varied = (matrix.distinct >= _FEWEST_VALUES) & (lone >= _FEWEST_LONE_VALUES)
    values = {_mark(matrix.ordered[at].astype("<f4")) for at in matrix.measured if varied[at]}
    changes = np.diff(matrix.columns, axis=1) != 0
    lengths = (np.diff(np.flatnonzero(changes[at])).astype("<u4") for at in matrix.measured)
    runs = {_mark(each) for each in lengths if surprises(each) >= _FEWEST_SURPRISES}
    # The least hashes are the same sample of columns in any file that has them.
    return ":".join([VERSION, *(",".join(sorted(marks)[:_MOST_MARKS]) for marks in (values, runs))])


def _mark(column: Index) -> str:
    return hashlib.sha256(column.tobytes()).hexdigest()[:12]
