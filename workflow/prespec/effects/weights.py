"""Each row's weight in a weighted comparison, and how estimating the weights adds to a value's influence."""

from dataclasses import dataclass
from functools import cached_property
from typing import assert_never

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, Index, Mask
from prespec.data.wording import counted
from prespec.effects.arms import effects_of
from prespec.effects.censoring import CensoringModel, fit_censoring
from prespec.effects.loss import LossModel, fit_loss_model, require_followed_levels
from prespec.effects.period_weights import PeriodWeights, fit_period_weights
from prespec.effects.propensity import Propensity, fit_propensity
from prespec.estimation.design import Design
from prespec.estimation.levels import require_exposure_levels
from prespec.plan.schema.effects import Effects, Target
from prespec.plan.schema.plan import Analysis
from prespec.results.decisions import Decision

TREATED = 1  # the exposure's second level


def target_rows(analysis: Analysis, rows: AnalysisData) -> Mask:
    """The rows over which predictions are averaged."""
    match target := effects_of(analysis).target:
        case "all":
            return np.ones(len(rows), dtype=bool)
        case "treated":
            return rows[str(analysis.model.exposure)] == TREATED
        case "overlap":
            raise AssertionError("the overlap population is a weighting of the rows, not some of them")
        case _:
            assert_never(target)


@dataclass(frozen=True)
class BalancingWeights:
    """A row's share in the target over its chance of its own arm (Li, Morgan and Zaslavsky 2018)."""

    propensity: Propensity
    target: Target = "all"
    truncate: float | None = None
    follow_up: LossModel | CensoringModel | None = None  # where some outcomes are not observed
    by_period: PeriodWeights | None = None  # in its place, for a hazard ratio

    @classmethod
    def of(cls, analysis: Analysis, design: Design, rows: AnalysisData) -> "BalancingWeights":
        effects = effects_of(analysis)
        follow_up: LossModel | CensoringModel | None = None
        if effects.weights_missing_outcomes:
            rows = rows.with_lost()
            follow_up = fit_loss_model(analysis.model, design, rows)
        require_exposure_levels(analysis.model, rows)
        propensity = fit_propensity(str(analysis.model.exposure), design, rows)
        if effects.loss_weights and effects.horizon:
            follow_up = fit_censoring(analysis.model, effects.horizon, propensity)
            if follow_up:
                require_followed_levels(filter(rows.labels.get, propensity.design.terms), rows, follow_up.followed)
        by_period = fit_period_weights(analysis.model, propensity) if effects.weights_periods else None
        return cls(propensity, effects.target, effects.truncate, follow_up, by_period)

    @property
    def rows(self) -> AnalysisData:
        """The analysed rows, followed by any that lack only the outcome."""
        return self.propensity.rows

    @cached_property
    def followed(self) -> Mask:
        return self.follow_up.followed if self.follow_up else np.ones(len(self.rows), dtype=bool)

    @cached_property
    def tilt(self) -> tuple[Floats, Floats]:
        """Each row's share in the target; and, arms by rows, the power to which each chance raises that share."""
        chances = self.propensity.probabilities
        match self.target:
            case "all":
                return np.ones(len(self.rows)), np.zeros_like(chances)
            case "treated":
                return chances[TREATED], np.ones_like(chances) * (np.arange(len(chances)) == TREATED)[:, None]
            case "overlap":
                harmonic = 1 / np.sum(1 / chances, axis=0)
                return harmonic, harmonic / chances
            case _:
                assert_never(self.target)

    @cached_property
    def untruncated(self) -> Floats:
        """For the whole population they are stabilised by the arm's share, so that they average about 1."""
        weights = self.tilt[0] / self.propensity.own_chances
        if self.target == "all":
            weights = weights * self.propensity.shares[self.propensity.arm]
        if self.follow_up:
            weights = weights * self.follow_up.weights
        return weights

    @cached_property
    def _truncatable(self) -> Mask:
        """The treated are their own target, so their weights are left alone."""
        return self.followed & (self.propensity.arm != TREATED) if self.target == "treated" else self.followed

    @cached_property
    def limits(self) -> tuple[float, float]:
        if not self.truncate:
            return 0.0, np.inf
        low, high = np.quantile(self.untruncated[self._truncatable], [self.truncate, 1 - self.truncate])
        return float(low), float(high)

    @cached_property
    def values(self) -> Floats:
        return np.where(self._truncatable, self.untruncated.clip(*self.limits), self.untruncated)

    @cached_property
    def beyond_regression(self) -> Floats:
        """What each weight has beyond that which a linear regression in the row's arm would give it (Kline 2011)."""
        columns, copies = self.propensity.columns, self.rows.weights
        for_loss = self.follow_up.weights if self.follow_up else np.ones(len(copies))
        balancing = np.divide(self.values, for_loss, out=self.values.copy(), where=self.followed)
        target, linear = columns @ (copies * self.tilt[0]) / (copies @ self.tilt[0]), np.zeros(len(copies))
        for in_arm in self.propensity.received:
            slopes = np.linalg.lstsq((columns * copies * in_arm) @ columns.T, target, rcond=1e-10)[0]
            linear += in_arm * (slopes @ columns) * (copies * in_arm @ balancing)
        return (balancing - linear) * for_loss

    @cached_property
    def weighted_rows(self) -> AnalysisData:
        """Those who were followed, or the pieces of everyone's follow-up."""
        if periods := self.by_period:
            return periods.pieces.weighted_by(self.values[periods.row] * periods.values)
        return self.rows.weighted_by(self.values).take(self.followed)

    def in_all_rows(self, of_followed: Floats) -> Floats:
        """Derivatives by the rows of `weighted_rows`, with zeros for the lost."""
        if self.by_period:
            return self.by_period.by_row(of_followed)
        whole = np.zeros((*of_followed.shape[:-1], len(self.rows)))
        whole[..., self.followed] = of_followed
        return whole

    def allow_for_estimation(self, influence: Floats, unit: Index | None = None, extent: float = 1.0) -> Floats:
        """Adds, to an influence that takes the weights as known, each row's influence through the others' weights.

        A truncated weight does not move with the fits. `unit` and `extent` are as in `Propensity.through_fit`.
        """
        propensity, free = self.propensity, influence * (self.values == self.untruncated)
        powers = self.tilt[1] - propensity.received
        allowed = influence + propensity.through_fit(free, powers, unit, extent)
        if self.target == "all":
            allowed += propensity.through_shares(free)
        if self.follow_up:
            allowed += self.follow_up.through_fit(free, unit, extent)
        return allowed

    def decisions(self, analysis: Analysis) -> list[Decision]:
        found = [self._loss(effects_of(analysis))] if effects_of(analysis).loss_weights else []
        if self.truncate:
            found.append(self._truncation(self.truncate, is_imputed=analysis.missing.method == "impute"))
        return found

    def _loss(self, effects: Effects) -> Decision:
        lost = int(np.count_nonzero(~(self.by_period.censoring if self.by_period else self).followed))
        choice = "No one was lost, so there are no such weights"
        if self.by_period:
            choice = (
                f"The weights allow for {lost:,} of {len(self.rows):,} who were censored before the last event; the "
                f"greatest weight for that is {self.by_period.values.max():.2g}"
            )
        elif self.follow_up:
            who = "were censored before the horizon" if effects.horizon else "lack only the outcome"
            choice = (
                f"The weights allow for {lost:,} of {len(self.rows):,} who {who}; the least chance of "
                f"being followed is {self.follow_up.chances.min():.2g}"
            )
        rule = "Those who were followed are weighted to stand also for those who were lost"
        return Decision.of("loss_to_follow_up", rule, choice, details={"lost": lost})

    def _truncation(self, share: float, is_imputed: bool) -> Decision:
        (low, high), change = self.limits, self.values - self.untruncated
        raised, lowered = int(np.count_nonzero(change > 0)), int(np.count_nonzero(change < 0))
        greatest = float(self.untruncated[self._truncatable].max())
        rule = f"Weights are truncated at their percentiles {100 * share:g} and {100 * (1 - share):g}"
        choice = f"{counted(lowered, 'weight')} lowered to {high:.3g}, from at most {greatest:.3g}, and {raised:,} "
        choice += f"raised to {low:.3g}{', in the first imputed data set' if is_imputed else ''}"
        details = {"low": low, "high": high, "raised": raised, "lowered": lowered}
        return Decision.of("truncation", rule, choice, threshold=share, details=details)
