"""Intervals for the final model's performance in new people, from estimates made in the rows that developed it.

Each row both trains and tests, which adds about optimism² / parameters to the variance of any metric. The formulas
are large-sample results for a regression with uncorrelated predictors. Their use for other models, and the constants,
are empirical: benchmarks/calibration/performance.py measures them.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from prespec.arrays import Floats, Mask
from prespec.resampling.metrics.intervals import CONCORDANCES, including, scale_of, with_interval
from prespec.resampling.metrics.scorer import Scorer, Scores, StandardError
from prespec.resampling.metrics.standard_errors import spread
from prespec.results.validation import Metric, MetricInterval

SLOPE = "calibration_slope"
MEAN_CALIBRATION = ("calibration_intercept", "observed_expected")
CALIBRATION = (SLOPE, *MEAN_CALIBRATION)
MOST_NOISE = 2.0  # an apparent C near 0.5 would otherwise make it infinite
DOUBT = 0.03  # for unstable steps such as selection, as a share of the squared optimism
CHOICE_DOUBT = 0.15  # the same for a held-out C, where some folds may choose no term at all
TUNING_DOUBT = 0.65  # as a share of the shrinkage that the apparent slope shows


@dataclass(frozen=True)
class Overfitting:
    apparent: Scores
    noise: float
    """The share of the predictions' variance that is owed to chance."""
    parameters: float
    """The effective number: the noise, times the chi-squared of the apparent C."""
    c_error: float = 0.0
    """The standard error of the apparent C."""
    is_selected: bool = False
    """Whether a search chose the terms."""
    is_tuned: bool = False
    """Whether the data chose the size of a penalty."""
    is_aligned: bool = False
    """Whether the folds' predictions were put on one scale."""

    @classmethod
    def of(cls, apparent: Scorer, optimism: float, bootstrapped: bool = False) -> Self:
        """From the optimism of C."""
        scores = apparent.scores()
        if isinstance(c := scores["c_index"], str) or c <= 0.5:
            return cls(scores, MOST_NOISE, 1.0)
        noise = max(optimism, 0) / (c - 0.5)
        if bootstrapped:
            # A resample takes the sample's chance associations for real ones, so finds noise / sqrt(1 + noise).
            noise *= (noise + math.hypot(noise, 2)) / 2
        noise, error = min(noise, MOST_NOISE), apparent.usual_error("c_index")
        se = error.se if error and error.se > 0 else 0.0
        z = (c - 0.5) / se if se else 0.0
        return cls(scores, noise, max(noise * z * z, 1.0), se)

    def corrected(self, name: str, resampled: Floats, error: StandardError, level: float) -> MetricInterval:
        """The interval of a bootstrap-corrected value, from each resample's optimism and the apparent value's error."""
        count = max(len(resampled), 1)
        optimism, monte_carlo = float(resampled.sum()) / count, spread(resampled) / math.sqrt(count)
        apparent, scale = float(self.apparent[name]), scale_of(name)
        missed = 1 + self.noise if name == SLOPE else math.sqrt(1 + self.noise) if name in CONCORDANCES else 1
        centre, se = scale.clip(apparent - missed * optimism), error.se
        if name not in CALIBRATION and scale.holds(apparent) and scale.holds(centre):
            se *= scale.derivative(centre) / scale.derivative(apparent)  # a flattering value has too small an error
        se = math.hypot(se, monte_carlo, optimism * math.sqrt(1 / self.parameters + DOUBT))
        return with_interval(name, centre, error._replace(se=se), level)

    def cross_validated(self, name: str, estimate: float, error: StandardError, folds: int, level: float) -> Metric:
        """The estimate and its interval; `error` takes the held-out predictions as fixed."""
        centre, se, optimism = estimate, error.se, self._optimism(name, estimate)
        if name == SLOPE:
            centre = estimate = self._unbiased_slope(estimate, se, folds)
            se = math.hypot(se * math.sqrt(1 + self.noise + 2 * min(se * se, 0.25)), self._tuning_error)
        elif name in CONCORDANCES:
            # A fold whose model is empty has only ties, and so adds nothing to the error.
            se, doubt = (max(se, self.c_error), CHOICE_DOUBT) if self.is_tuned or self.is_selected else (se, DOUBT)
            se = math.hypot(se * math.sqrt(1 + self.noise), optimism * math.sqrt(doubt))
        else:
            centre += _lost(optimism, 1 / folds)
            se = math.hypot(se, optimism / math.sqrt(self.parameters))
        interval = self._held_out_interval(name, estimate, centre, error._replace(se=se), level)
        return Metric.of_parts(interval, estimate=estimate)

    def split(self, name: str, estimate: float, error: StandardError, share: float, level: float) -> MetricInterval:
        """The interval from a split sample. The final model is also fitted to the rows that were held out."""
        if name in CALIBRATION:
            # Their luck moves the estimate one way, and the final model's calibration the other.
            error = error._replace(se=error.se * math.sqrt((1 + share) ** 2 + share**3 / (1 - share)))
        if name in MEAN_CALIBRATION:
            return with_interval(name, estimate, error, level)
        centre = estimate + _lost(self._optimism(name, estimate), share)
        se = error.se * (1 - share / (2 if name == SLOPE else 4))  # moving the centre also averages some noise away
        se = math.hypot(se, self._tuning_error if name == SLOPE else 0)
        return self._held_out_interval(name, estimate, centre, error._replace(se=se), level)

    def _held_out_interval(
        self, name: str, estimate: float, centre: float, error: StandardError, level: float
    ) -> MetricInterval:
        """An empty final model's concordance is a half, whatever the models of fewer rows found."""
        interval = including(estimate, with_interval(name, centre, error, level))
        return including(0.5, interval) if self.is_empty and name in CONCORDANCES else interval

    @property
    def is_empty(self) -> bool:
        return not isinstance(c := self.apparent["c_index"], str) and bool(ties_all(c))

    @property
    def _tuning_error(self) -> float:
        """The final model's slope depends on the penalty that it happened to get, which no fold's model shares."""
        return TUNING_DOUBT * self._optimism(SLOPE, 1) if self.is_tuned else 0.0

    def _optimism(self, name: str, estimate: float) -> float:
        apparent = self.apparent[name]
        return 0.0 if isinstance(apparent, str) else apparent - estimate

    def _unbiased_slope(self, slope: float, se: float, folds: int) -> float:
        """Chance that weakens the predictions lowers the ratio more than it should, and folds train on fewer rows."""
        apparent = self.apparent[SLOPE]
        if isinstance(apparent, str) or apparent <= max(slope, 0) or not math.isfinite(se):
            return slope
        weakened = 0.0 if self.is_aligned else se * se / apparent
        return min(slope + weakened + max(slope * (1 - slope), 0) / folds, apparent)


def ties_all(c: Floats | float) -> Mask:
    """Whether a C is that of a model with no terms."""
    return np.isclose(c, 0.5, rtol=0, atol=1e-9)


def _lost(optimism: float, share: float) -> float:
    """The performance that is lost by training without this share of the rows."""
    return optimism * share / (2 - share)
