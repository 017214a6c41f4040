"""The analysis without each centre in turn."""

import numpy as np

from prespec.errors import FitFailure
from prespec.plan.schema.validation import MAX_CENTRES
from prespec.results.sensitivity import CentreRefits, WithoutCentre
from prespec.sensitivity.refits import ranges, refit, within
from prespec.strategy.context import Context


def without_each_centre(context: Context, name: str) -> CentreRefits:
    """Rows whose centre is missing stay in every refit."""
    rows = context.rows.without_later_visits()
    unknown = np.isnan(rows[name])
    centres, sizes = np.unique(rows[name][~unknown], return_counts=True)
    if not 2 <= len(centres) <= min(MAX_CENTRES, sizes.sum() / 2):
        raise FitFailure(
            "number of centres",
            f"Leaving out each centre needs from 2 to {MAX_CENTRES} centres of several rows, but {name} has "
            f"{len(centres):,} in {sizes.sum():,} rows.",
        )
    refits = [
        WithoutCentre.of_parts(
            refit(within(context, context.rows[name] != centre)), centre=rows.label(name, centre), left_out=size
        )
        for centre, size in zip(centres.tolist(), sizes.tolist(), strict=True)
    ]
    return CentreRefits(no_centre=int(unknown.sum()), refits=tuple(refits), ranges=ranges(refits))
