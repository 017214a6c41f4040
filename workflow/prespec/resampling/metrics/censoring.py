"""Censoring weights. Rows are in order of falling time, and tied events come after the rows censored with them."""

import numpy as np

from prespec.data.analysis_data import Floats, Index, rows_by_group


def uncensored(event: Floats, weights: Floats, stratum: Index | None = None) -> Floats:
    """Kaplan and Meier's chance of escaping censoring until each row's turn: G(t-) for an event at t."""
    if stratum is None:
        escaped = 1 - weights * (1 - event) / weights.cumsum()
        return np.append(escaped[:0:-1].cumprod()[::-1], 1.0)
    chance = np.empty(len(event))
    for members in rows_by_group(stratum):
        chance[members] = uncensored(event[members], weights[members])
    return chance
