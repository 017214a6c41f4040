"""The rows of two arms, stratum by stratum."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, rows_by_group
from prespec.effects.arms import effects_of
from prespec.plan.schema.effects import Pair
from prespec.plan.schema.plan import Analysis
from prespec.plan.wording import listed
from prespec.results.base import Check


class Stratum(NamedTuple):
    first: AnalysisData
    second: AnalysisData

    @property
    def weight(self) -> float:
        """Mantel and Haenszel's."""
        return len(self.first) * len(self.second) / (len(self.first) + len(self.second))


def strata_of(analysis: Analysis, rows: AnalysisData, pair: Pair) -> list[Stratum]:
    """Those that have both arms, since no other says anything of their difference."""
    assert (rows.weights == 1).all(), "each row is one participant"
    exposure, stratum = str(analysis.model.exposure), rows.groups(analysis.model.strata)
    found = []
    for members in rows_by_group(stratum):
        arm = rows[exposure][members]
        first, second = (rows.take(members[arm == rows.labels[exposure].index(label)]) for label in pair)
        if len(first) and len(second):
            found.append(Stratum(first, second))
    return found


def mantel_haenszel_shares(strata: Sequence[Stratum]) -> Floats:
    weights = np.array([each.weight for each in strata])
    return weights / weights.sum()


def check_strata(analysis: Analysis, rows: AnalysisData) -> Iterator[Check]:
    if not analysis.model.strata:
        return
    exposure, unused = str(analysis.model.exposure), []
    for pair in effects_of(analysis).contrasts:
        compared = np.isin(rows[exposure], [rows.labels[exposure].index(label) for label in pair]).sum()
        if count := compared - sum(len(arm) for each in strata_of(analysis, rows, pair) for arm in each):
            unused.append(f"{count:,} of the {compared:,} rows of ‘{pair[0]}’ and ‘{pair[1]}’")
    message = "Every stratum has both arms of each comparison."
    if unused:
        message = (
            f"A stratum that lacks an arm adds nothing to a comparison within strata. That is so of {listed(unused)}."
        )
    yield Check.of("Arms within strata", bool(unused), message)
