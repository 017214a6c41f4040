"""The model for censoring before a horizon: a Cox regression on the terms, with a baseline hazard for each arm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prespec.arrays import Floats, Index, Mask
from prespec.effects.follow_up import require_followed_levels
from prespec.effects.propensity import Propensity
from prespec.estimation.follow_up import FollowUp
from prespec.estimation.newton import maximise
from prespec.families.cox.likelihood import Cox
from prespec.plan.schema.model import Model
from prespec.response import TimeToEvent, Weights


@dataclass(frozen=True)
class CensoringModel:
    """Whoever had either event by the horizon, or was followed until then, has a known outcome."""

    propensity: Propensity
    followed: Mask
    order: Index  # ranks the ends of follow-up within arms, with events before any loss at the same time
    cox: Cox
    eta: Floats
    information: Floats

    @cached_property
    def _steps(self) -> tuple[Index, Floats]:
        return self.cox.step_hazards(self.eta)

    @cached_property
    def _cumulative_hazard(self) -> Floats:
        """Each row's, of being lost before its follow-up ended."""
        return self.cox.y - self.cox.martingale_residuals(self.eta)

    @property
    def weights(self) -> Floats:
        return np.where(self.followed, np.exp(self._cumulative_hazard), 0.0)

    @property
    def chances(self) -> Floats:
        """Each row's, of escaping loss up to the horizon."""
        arm, (row, hazard) = self.propensity.arm, self._steps
        return np.exp(-np.bincount(arm[row], hazard, len(self.propensity.shares))[arm] * np.exp(self.eta))

    def through_fit(self, influence: Floats, unit: Index | None, extent: float) -> Floats:
        """Through the slopes and the baseline hazards, with no correction for leverage."""
        X, weights, (row, hazard) = self.propensity.columns[1:].T, self.propensity.rows.weights, self._steps
        # A slope that runs off, as for a level at which no one was lost, no longer moves any weight.
        moves = np.linalg.pinv(self.information, hermitian=True) @ self.cox.row_scores(np.empty(0), self.eta, X)
        arm_ends = np.zeros(len(self.propensity.shares), np.intp)
        np.maximum.at(arm_ends, self.propensity.arm, self.order)
        pulls = []
        for by_log_weight in influence * weights:
            running = np.append(0, np.bincount(self.order, by_log_weight * np.exp(self.eta)).cumsum())
            at_risk = running[arm_ends[self.propensity.arm[row]] + 1] - running[self.order[row]]
            direct, gradient = self.cox.through_hazards(self.eta, X, hazard * at_risk)
            pulls.append(direct + (gradient + (by_log_weight * self._cumulative_hazard) @ X) @ moves / weights)
        return np.array(pulls)


def fit_censoring(model: Model, horizon: float, propensity: Propensity) -> CensoringModel | None:
    """On the propensity model's columns. None where no one was lost."""
    rows, X = propensity.rows, propensity.columns[1:].T
    ends = FollowUp.of(model, rows)
    followed = (ends.time >= horizon) | (ends.ends_in_event == 1)
    if followed.all():
        return None
    require_followed_levels([name for name in propensity.design.terms if name in rows.labels], rows, followed)
    order = np.unique([propensity.arm, ends.time, ~followed], axis=1, return_inverse=True)[1].ravel()
    response = TimeToEvent(1.0 - followed, time=(order + 1).astype(float), stratum=propensity.arm, ties="breslow")
    cox = Cox(response, Weights(rows.weights, rows.weight_kind))
    maximum = maximise(cox, X)
    return CensoringModel(propensity, followed, order, cox, X @ maximum.slopes, maximum.information)
