"""Gray's test (1988) that two arms have the same cumulative incidence, as cmprsk and SAS give it."""

from collections.abc import Sequence

import numpy as np

from prespec.effects.arms import TailAreas
from prespec.effects.direct.strata import Stratum
from prespec.estimation.aalen_johansen import AalenJohansen, quotient
from prespec.estimation.follow_up import FollowUp
from prespec.plan.schema.model import Model


def gray(model: Model, strata: Sequence[Stratum]) -> TailAreas:
    """Positive where the first arm has the higher incidence."""
    parts = []
    for stratum in strata:
        arms = [FollowUp.of(model, arm) for arm in stratum]
        times = np.unique(np.concatenate([arm.time[arm.ends_in_event > 0] for arm in arms]))
        parts.append(_score([arm.aalen_johansen(times) for arm in arms]))
    excess, variance = np.sum(parts, axis=0)
    return TailAreas.normal(excess, variance)


def _score(arms: Sequence[AalenJohansen]) -> tuple[float, float]:
    """The first arm's events beyond those expected, and their variance. The arms share their steps."""
    followed = np.array([quotient(arm.at_risk, arm.free_before) for arm in arms])  # had no event removed anyone
    without_event = followed * [1 - np.append(0, arm.incidence)[:-1] for arm in arms]
    events, size = arms[0].events + arms[1].events, followed.sum(axis=0)
    excess = arms[0].events.sum() - events @ quotient(without_event[0], without_event.sum(axis=0))

    rise = quotient(events, size)  # in the incidence that the arms share
    remaining, overlap = 1 - rise.cumsum(), quotient(followed[0] * followed[1], size)
    hazards = overlap * quotient(rise, remaining + rise)
    later, variance = hazards.sum() - hazards.cumsum(), 0.0
    for arm, own in zip(arms, followed, strict=True):
        through_later = later * quotient(remaining, arm.free)
        for_ties = 1 - quotient(np.maximum(events - 1, 0), size * arm.free_before - 1)
        variance += (for_ties * quotient(rise, own)) @ (overlap + later - through_later) ** 2
        variance += arm.noise(arm.competing) @ through_later**2
    return float(excess), float(variance)
