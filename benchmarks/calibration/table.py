"""The manual's table: a row for each family, method, sample and feature, over the settings that have it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from calibration.measure import Result

HEADINGS = ("settings with", "settings", "coverage", "size at 5%", "size at 2.5%", "greatest bias", "misses")


def summary_table(results: Sequence[Result]) -> str:
    by_group = defaultdict(list)
    for result in results:
        for group in result.groups:
            by_group[group].append(result)
    rows = [_row(group, members) for group, members in sorted(by_group.items())]
    return "\n".join(f"| {' | '.join(row)} |" for row in (HEADINGS, ["---"] * len(HEADINGS), *rows))


def _row(group: str, results: Sequence[Result]) -> list[str]:
    figures = [figure for result in results for figure in result.figures]
    intervals = [each for each in figures if each.alpha is None]
    return [
        group,
        str(len(results)),
        _spread([each.rate for each in intervals]),
        *(_spread([each.rate for each in figures if each.alpha == alpha]) for alpha in (0.05, 0.025)),
        f"{max(abs(each.bias) for each in intervals):.2f}" if intervals else "",
        str(sum(each.misses() for each in figures)),
    ]


def _spread(rates: Sequence[float]) -> str:
    """The mean, with the least and the greatest."""
    return f"{100 * np.mean(rates):.1f} ({100 * min(rates):.1f} to {100 * max(rates):.1f})" if rates else ""
