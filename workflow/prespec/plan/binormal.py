"""The linear predictor that a C statistic implies, if it is normal in those with and without the event."""

import math
from statistics import NormalDist

_STEP, _REACH = 0.02, 9  # in standard deviations; the trapezium rule is then exact to rounding

Distribution = list[tuple[float, float]]
"""Values, each with its probability."""


def normal(mean: float, sd: float) -> Distribution:
    steps = round(_REACH / _STEP)
    return [(mean + sd * at * _STEP, NormalDist().pdf(at * _STEP) * _STEP) for at in range(-steps, steps + 1)]


def calibrated_log_odds(c_statistic: float, prevalence: float) -> Distribution:
    sd, centre = math.sqrt(2) * NormalDist().inv_cdf(c_statistic), math.log(prevalence / (1 - prevalence))
    classes = ((centre + sd * sd / 2, prevalence), (centre - sd * sd / 2, 1 - prevalence))
    return [(value, share * chance) for mean, share in classes for value, chance in normal(mean, sd)]


def risk_variance(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return odds / (1 + odds) ** 2


def cox_snell_r2(c_statistic: float, prevalence: float) -> float:
    """What Riley, Van Calster and Collins (2021) simulate."""
    null = _entropy(math.log(prevalence / (1 - prevalence)))
    left = sum(chance * _entropy(value) for value, chance in calibrated_log_odds(c_statistic, prevalence))
    return -math.expm1(2 * (left - null))


def _entropy(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return math.log1p(odds) + abs(log_odds) * odds / (1 + odds)
