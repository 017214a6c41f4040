"""Predictions beside their outcomes. Each metric is a method, which raises FitFailure where it is undefined."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from prespec.data.analysis_data import Floats, Index
from prespec.errors import FitFailure
from prespec.estimation.newton import Maximum, maximise
from prespec.estimation.regression import Prediction
from prespec.families.likelihood import Evaluation, Likelihood
from prespec.resampling.metrics.concordance import Concordance, Ranking
from prespec.resampling.metrics.lowess import Lowess
from prespec.resampling.metrics.sample import Sample, beyond_follow_up

Scores = dict[str, float | str]
"""Each metric's value, or the reason that it has none."""

Curve = Callable[[Floats], Floats]

# Newton's last step is taken after the test, so the estimate is far closer than this score statistic suggests.
PRECISE = 1e-5
ROUGH = 0.05  # for resamples: within about a thousandth of a standard error
CONSTANT = 1e-20  # a variance below this share of the mean square is rounding error


class StandardError(NamedTuple):
    se: float
    df: float = math.inf
    skew: float = 0.0

    @classmethod
    def of(cls, influence: Floats, skewed: bool = False) -> Self:
        """From each unit's effect on the estimate. Where a few units dominate, Satterthwaite's df are few.

        An interval that allows for the skew already follows that part of the variance's own uncertainty.
        """
        with np.errstate(all="ignore"):
            se, count = float(np.linalg.norm(influence)), len(influence)
        if not 0 < se < math.inf or count < 2:
            return cls(math.nan)
        unit = influence / se
        skew = float((unit**3).sum()) if skewed else 0.0
        return cls(se, 2 / max(float((unit**4).sum()) - skew**2 - 1 / count, 2 / (count - 1)), skew)


UNKNOWN = StandardError(math.nan)


def attempt(metric: Callable[..., float], *arguments: object) -> float | str:
    try:
        value = metric(*arguments)
    except FitFailure as failure:
        return failure.cause
    return float(value) if math.isfinite(value) else "not finite"


def wald_error(maximum: Maximum, at: int) -> StandardError:
    return StandardError(math.sqrt(abs(np.linalg.inv(maximum.information)[at, at])))


class Scorer:
    """What every kind of response shares. A method named <metric>_error gives the field's usual standard error."""

    trusted_errors: tuple[str, ...] = ("c_index", "uno_c", "auc", "calibration_slope")
    batched: tuple[str, ...] = ()
    """The metrics that also take a batch of predictions, and of weights, and give a value for each member."""

    def __init__(self, sample: Sample, prediction: Prediction, tolerance: float = PRECISE) -> None:
        self.sample, self.prediction, self.tolerance = sample, prediction, tolerance

    def take(self, index: Index, counts: Floats | None = None) -> Self:
        """Some of the rows, in their order; with `counts` they are a resample."""
        taken = self.prediction.take(index)
        return type(self)(self.sample.take(index, counts), taken, self.tolerance if counts is None else ROUGH)

    def drawn(self, counts: Floats) -> Self:
        """The resample that holds each row this many times."""
        kept = (counts > 0).nonzero()[0]
        return self.take(kept, counts[kept])

    def reweighted(self, sample: Sample) -> Self:
        """The same rows with other weights, which leave their ranks as they are."""
        scorer = type(self)(sample, self.prediction, self.tolerance)
        scorer.concordance_ranking = self.concordance_ranking
        return scorer

    def metric(self, name: str) -> Callable[[], Any]:
        return getattr(self, name)

    def scores(self, names: Iterable[str] | None = None) -> Scores:
        return {name: self.score(name) for name in (self.sample.metrics if names is None else names)}

    @np.errstate(all="ignore")
    def score(self, name: str) -> float | str:
        return self._unscorable or attempt(self.metric(name))

    @cached_property
    def _unscorable(self) -> str | None:
        if not len(self.sample.y):
            return "no rows"
        return None if math.isfinite(self.prediction.linear_predictor.sum()) else "predictions not finite"

    def usual_error(self, name: str) -> StandardError | None:
        """For independent rows; None where there is no formula, or none that allows for a wrong variance."""
        if name not in self.trusted_errors and not self.sample.validation.is_wald:
            return None
        with np.errstate(all="ignore"):
            return getattr(self, f"{name}_error")() if hasattr(self, f"{name}_error") else None

    @property
    def expected(self) -> Floats:
        if self.prediction.expected is None:
            self.sample.require_horizon()
            raise beyond_follow_up()
        return self.prediction.expected

    @property
    def plotted(self) -> "Scorer":
        """The scorer, with one prediction a row, that curves are drawn from."""
        return self

    @cached_property
    def ranking(self) -> Ranking:
        """Of the expected outcomes."""
        return self.concordance_ranking

    @cached_property
    def concordance_ranking(self) -> Ranking:
        return Ranking(self.expected)

    @cached_property
    def concordance(self) -> Concordance:
        return Concordance(self.sample.pairs, self.concordance_ranking.rank, self.sample.weights)

    @property
    def later_weights(self) -> Floats:
        """Each row's weight in the pairs in which its outcome is the higher."""
        return self.sample.weights

    def c_index(self) -> float:
        return self.concordance.estimate(self.later_weights)

    def c_index_error(self) -> StandardError:
        return StandardError.of(self.c_index_influence())

    def c_index_influence(self) -> Floats:
        return self.concordance_influence(self.later_weights)

    def influence(self, name: str) -> Floats | None:
        """Each row's effect on a concordance, where that gives its usual error."""
        has_formula = hasattr(self, f"{name}_influence") and self.usual_error(name)
        return getattr(self, f"{name}_influence")() if has_formula else None

    def concordance_influence(self, cases: Floats) -> Floats:
        if self.sample.fold is None or self.sample.validation.is_wald:
            return self.concordance.influence(cases)
        return self.concordance.influence_in_small_blocks(cases)

    def centred(self, linear: Floats) -> Floats:
        """About each fold's mean, since a fold's model is shifted away from the outcomes that it left out."""
        sample = self.sample
        if sample.block is None:
            centred = linear - sample.mean(linear)[..., None]
        else:
            totals = np.bincount(sample.block, sample.weights * linear)
            centred = linear - (totals / np.bincount(sample.block, sample.weights))[sample.block]
        if np.count_nonzero(np.vecdot(centred, centred) <= CONSTANT * np.vecdot(linear, linear)):
            raise FitFailure("constant predictions", "Every row has the same prediction.")
        return centred

    def recalibrate(
        self, likelihood: Likelihood, columns: Floats, start: Floats, at_start: Evaluation | None = None
    ) -> Maximum:
        maximum = maximise(likelihood, columns, start, self.tolerance, at_start)
        # A long last step looks like separation, and only the full tolerance can tell them apart.
        if maximum.separated and math.isfinite(maximum.decrement):
            maximum = maximise(likelihood, columns, maximum.parameters)
        if maximum.separated:
            raise FitFailure("separation in recalibration", "The predictions separate the outcomes perfectly.")
        return maximum

    @cached_property
    def slope_fit(self) -> Maximum:
        """The outcome regressed on the linear predictor, in the model's family."""
        likelihood, linear = self.sample.likelihood, self.prediction.linear_predictor
        linear = linear if likelihood.offset is None else linear - likelihood.offset
        columns, start = self.centred(linear)[None], [1.0]
        if self.sample.fold is not None and likelihood.nuisance_names:
            # Folds differ in risk as well. Left out of the model, that would shrink the slope, most in small folds.
            between = linear - self.sample.mean(linear) - columns[0]
            if between.dot(between) > 1e-10 * columns[0].dot(columns[0]):
                columns, start = np.array([between, columns[0]]), [0.0, 1.0]
        # Centring within blocks starts the fit elsewhere than at the predictions.
        at_start = self.evaluation if self.sample.block is None else None
        return self.recalibrate(likelihood, columns.T, np.concatenate([self.start_values(linear), start]), at_start)

    @property
    def evaluation(self) -> Evaluation | None:
        """The likelihood of the predictions as they stand, where several metrics share it."""
        return None

    def start_values(self, linear: Floats) -> Floats:
        return self.sample.likelihood.start()

    def calibration_slope(self) -> float:
        return self.slope_fit.parameters[-1]

    def calibration_slope_error(self) -> StandardError:
        return wald_error(self.slope_fit, -1)

    def recalibrated_r2(self) -> float:
        """Nagelkerke's, once the slope and intercept are refitted. Newton's last step gains half its decrement."""
        if np.ptp(self.prediction.linear_predictor) == 0:
            return 0.0
        fit = self.slope_fit
        return nagelkerke(fit.loglik + fit.decrement / 2, self.sample.null_loglik, self.sample.n)

    def observed_expected(self) -> float:
        return np.divide(self.sample.observed, self.sample.mean(self.expected))

    @cached_property
    def lowess(self) -> Lowess:
        sample = self.sample
        return Lowess(self.expected, self.ranking.order, sample.y, sample.frequency, sample.weights)

    @cached_property
    def curve(self) -> Curve:
        """The smoothed outcome at each prediction."""
        return self.lowess.at if self.ranking.varies else self.flat_curve

    def flat_curve(self, predicted: Floats) -> Floats:
        return np.full(len(predicted), self.sample.observed)

    def ici(self) -> Any:
        if self.ranking.varies:
            return self.lowess.distance
        return self.sample.mean(np.abs(self.expected - self.sample.observed))


def nagelkerke(loglik: float, null: float, n: float) -> float:
    return np.expm1(2 * (null - loglik) / n) / np.expm1(2 * null / n)
