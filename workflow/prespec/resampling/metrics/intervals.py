"""A metric's interval from its standard error, within the metric's range."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from prespec.estimation.wald import critical_value
from prespec.resampling.metrics.scorer import StandardError
from prespec.results.validation import MetricInterval


class MetricScale(NamedTuple):
    name: str
    least: float
    most: float
    to: Callable[[Any], Any]
    back: Callable[[Any], Any]
    derivative: Callable[[Any], Any]  # of `back`, in terms of the metric

    def holds(self, value: float) -> bool:
        return self.least < value < self.most

    def clip(self, value: float) -> float:
        return min(max(value, self.least), self.most)


IDENTITY = MetricScale("own", -math.inf, math.inf, np.positive, np.positive, np.ones_like)
LOGIT = MetricScale("logit", 0, 1, logit, expit, lambda share: share * (1 - share))
LOG = MetricScale("log", 0, math.inf, np.log, np.exp, np.positive)
UNEXPLAINED = MetricScale(
    "-log(1 - r2)", -math.inf, 1, lambda r2: -np.log1p(-r2), lambda x: -np.expm1(-x), lambda r2: 1 - r2
)

CONCORDANCES = ("c_index", "uno_c", "auc")
_SCALES = {
    **dict.fromkeys((*CONCORDANCES, "brier"), LOGIT),
    **dict.fromkeys(("observed_expected", "rmse", "ici"), LOG),
    "r2": UNEXPLAINED,
}


def scale_of(name: str) -> MetricScale:
    if name.startswith("net_benefit"):
        threshold = float(name.removeprefix("net_benefit").strip("[]"))
        return IDENTITY._replace(least=-threshold / (1 - threshold), most=1)
    return _SCALES.get(name, IDENTITY)


def with_interval(name: str, estimate: float, error: StandardError, level: float, wald: bool = False) -> MetricInterval:
    """Wald's is symmetric, but for observed/expected. Limits are cut off where the metric's range ends."""
    if not 0 < error.se < math.inf:
        return MetricInterval(se=None, ci_low=None, ci_high=None)
    scale = scale_of(name)
    t = critical_value(error.df, level)
    margins = t * error.se * np.array([-1, 1])
    if not wald and error.skew:
        # As in Wilson's interval, the variance is that at each limit: the skew says how fast it grows.
        lean = t * error.skew / 2
        limits = estimate + t * error.se * lean + margins * math.hypot(1, lean)
    elif scale.holds(estimate) and (not wald or name == "observed_expected"):
        with np.errstate(over="ignore"):
            limits = scale.back(scale.to(estimate) + margins / scale.derivative(estimate))
    else:
        limits = estimate + margins
    low, high = map(scale.clip, limits.tolist())
    interval = MetricInterval(se=error.se, ci_low=low, ci_high=high)
    if wald or math.isinf(error.df):
        return interval
    return interval.replace(df=error.df, skew=error.skew) if error.skew else interval.replace(df=error.df)


def including(value: float, interval: MetricInterval) -> MetricInterval:
    """The interval, widened if need be to hold the value."""
    return interval.replace(
        ci_low=None if interval.ci_low is None else min(interval.ci_low, value),
        ci_high=None if interval.ci_high is None else max(interval.ci_high, value),
    )


def error_in(interval: MetricInterval) -> StandardError:
    """What `with_interval` recorded."""
    return StandardError(interval.se or math.nan, interval.df or math.inf, interval.skew or 0.0)
