"""Whether the time by which risks are compared lies after the first event, and within follow-up."""

from collections.abc import Sequence

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.effects.arms import effects_of
from prespec.errors import FitFailure
from prespec.estimation.follow_up import FollowUp
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Check

FEW_AT_RISK = 10


def require_horizon(analysis: Analysis, rows: AnalysisData) -> None:
    """Raises FitFailure unless the rows show the risk by the horizon, in each arm and each stratum."""
    model, horizon = analysis.model, effects_of(analysis).horizon or 0
    if not rows[str(model.outcome)][rows[str(model.time)] <= horizon].any():
        raise FitFailure(
            "horizon before the first event",
            f"No event occurs by effects.horizon ({horizon:g}), so there are no risks to compare. State a later "
            f"horizon, in the unit of {model.time}.",
        )
    if effects_of(analysis).method != "direct":  # which needs only the strata that have both arms
        require_follow_up(analysis, rows, model.strata)
    if model.exposure in rows.labels:
        require_follow_up(analysis, rows, [str(model.exposure)])


def require_follow_up(analysis: Analysis, rows: AnalysisData, within: Sequence[str]) -> None:
    """Beyond a group's last censored time its risk is unknown, and carrying it forward would understate it."""
    time, event = rows[str(analysis.model.time)], FollowUp.of(analysis.model, rows).ends_in_event
    horizon, group = effects_of(analysis).horizon or 0, rows.groups(within)
    order = np.lexsort((-event, time, group))
    for last in order[np.diff(group[order], append=-1) != 0]:
        if time[last] < horizon and (not event[last] or time.max() < horizon):
            where = "".join(f" where {name} is {rows.label(name, rows[name][last])}" for name in within)
            otherwise = (
                ", or pool small strata with model.pool_below" if set(within) & set(analysis.model.strata) else ""
            )
            raise FitFailure(
                "horizon beyond follow-up",
                f"Follow-up{where} ends before effects.horizon ({horizon:g}), so the risk by then is unknown. State an "
                f"earlier horizon, in the unit of {analysis.model.time}{otherwise}.",
            )


def check_follow_up(analysis: Analysis, rows: AnalysisData) -> Check:
    exposure = str(analysis.model.exposure)
    followed = rows.frequency * (rows[str(analysis.model.time)] >= (effects_of(analysis).horizon or 0))
    by_arm = exposure in rows.labels
    fewest = np.bincount(rows.groups([exposure] if by_arm else []), followed).min()
    message = f"Those followed to the horizon number {fewest:.0f}{' in the arm that has fewest' if by_arm else ''}."
    advice = f" With under {FEW_AT_RISK}, the risks and their intervals are unreliable." if fewest < FEW_AT_RISK else ""
    return Check.of("Follow-up to the horizon", bool(advice), message + advice)
