"""From an effect to its E-values (VanderWeele and Ding, 2017). The report needs this for the plan's unit of effect."""

import math
from collections.abc import Callable

from prespec.results.estimates import IntervalEstimate
from prespec.results.sensitivity import ContrastEValue, EValues

_LARGEST = 700  # of a logarithm that can be exponentiated


def _common_hazards(log_ratio: float) -> float:
    root = math.exp(min(abs(log_ratio), _LARGEST) / 2)
    return math.copysign(math.log(math.expm1(-math.log(2) * root) / math.expm1(-math.log(2) / root)), log_ratio)


# From an effect as it is stored, or a standardised difference, to the logarithm of a risk ratio.
CONVERSIONS: dict[str, Callable[[float], float]] = {
    "none": lambda log_ratio: log_ratio,
    "rare": lambda log_ratio: log_ratio,
    "common_odds": lambda log_ratio: log_ratio / 2,
    "common_hazards": _common_hazards,
    "standardised_difference": lambda difference: 0.91 * difference,
}


def e_value(log_risk_ratio: float) -> float:
    ratio = math.exp(min(abs(log_risk_ratio), _LARGEST))
    return ratio + math.sqrt(ratio) * math.sqrt(ratio - 1)


def e_values_of(found: EValues, contrast: IntervalEstimate, units: float = 1) -> ContrastEValue:
    """By the conversion in `found`. For a slope, those of a change by so many units."""
    effect = IntervalEstimate(estimate=contrast.estimate, ci_low=contrast.ci_low, ci_high=contrast.ci_high)
    if effect.estimate is None or effect.ci_low is None or effect.ci_high is None:
        return ContrastEValue(effect=effect, risk_ratio=effect, estimate=None, limit=None)
    convert, sd = CONVERSIONS[found.conversion], found.sd or 1
    ratio, low, high = (convert(value * units / sd) for value in (effect.estimate, effect.ci_low, effect.ci_high))
    return ContrastEValue(
        effect=effect,
        risk_ratio=IntervalEstimate(estimate=ratio, ci_low=low, ci_high=high),
        estimate=e_value(ratio),
        limit=e_value(min(max(0, low), high)),
    )
