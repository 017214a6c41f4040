"""A metric's interval from its standard error, within the metric's range."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from prespec.estimation.wald import critical_value
from prespec.files import Record
from prespec.resampling.metrics.assessment import Error


class Scale(NamedTuple):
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


OWN = Scale("own", -math.inf, math.inf, np.positive, np.positive, np.ones_like)
LOGIT = Scale("logit", 0, 1, logit, expit, lambda share: share * (1 - share))
LOG = Scale("log", 0, math.inf, np.log, np.exp, np.positive)
UNEXPLAINED = Scale("-log(1 - r2)", -math.inf, 1, lambda r2: -np.log1p(-r2), lambda x: -np.expm1(-x), lambda r2: 1 - r2)

CONCORDANCES = ("c_index", "uno_c", "auc")
_SCALES = {
    **dict.fromkeys((*CONCORDANCES, "brier"), LOGIT),
    **dict.fromkeys(("observed_expected", "rmse", "ici"), LOG),
    "r2": UNEXPLAINED,
}


def scale_of(name: str) -> Scale:
    if name.startswith("net_benefit"):
        threshold = float(name.removeprefix("net_benefit").strip("[]"))
        return OWN._replace(least=-threshold / (1 - threshold), most=1)
    return _SCALES.get(name, OWN)


def with_interval(name: str, estimate: float, error: Error, level: float, wald: bool = False) -> Record:
    """Wald's is symmetric, but for observed/expected. Limits are cut off where the metric's range ends."""
    if not 0 < error.se < math.inf:
        return {"se": None, "ci_low": None, "ci_high": None}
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
    shape = {} if wald or math.isinf(error.df) else {"df": error.df} | ({"skew": error.skew} if error.skew else {})
    return {"se": error.se, "ci_low": low, "ci_high": high} | shape


def error_in(metric: Record) -> Error:
    """What `with_interval` recorded."""
    return Error(metric.get("se") or math.nan, metric.get("df", math.inf), metric.get("skew", 0.0))
