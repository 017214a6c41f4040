"""E-values (VanderWeele and Ding, 2017): how strong unmeasured confounding must be to explain an effect away."""

import math
from collections.abc import Callable

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.effects.arms import measure_of
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.sensitivity import RARE_BELOW, EValue
from prespec.results.decisions import Decision
from prespec.results.effects import MeansAndContrasts
from prespec.results.estimates import Contrast, IntervalEstimate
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


def e_values(
    options: EValue, analysis: Analysis, rows: AnalysisData, effects: MeansAndContrasts, log: list[Decision]
) -> EValues:
    """Of each main contrast. A method that gives a risk or rate ratio besides needs no approximation."""
    by_measure = {measure_of(analysis): effects.contrasts} | effects.other_measures
    measure = next((each for each in by_measure if each in ("risk_ratio", "rate_ratio")), measure_of(analysis))
    outcome, scale = rows[str(analysis.model.outcome)], 1.0
    found = EValues(measure=measure, conversion="none", contrasts={})
    if measure == "mean_difference":
        scale = float(np.nanstd(outcome, ddof=1))
        found = found.replace(conversion="standardised_difference", sd=scale)
    elif measure == "common_odds_ratio":
        found = found.replace(conversion="rare" if options.outcome == "rare" else "common_odds")
    elif measure in ("odds_ratio", "hazard_ratio"):
        frequency: str | None = options.outcome
        if not frequency:
            share = float(np.nanmean(outcome))
            found, frequency = found.replace(share=share), _frequency(share, log)
        common = "common_odds" if measure == "odds_ratio" else "common_hazards"
        found = found.replace(conversion="rare" if frequency == "rare" else common)
    convert = CONVERSIONS[found.conversion]
    return found.replace(
        contrasts={name: _of_contrast(each, convert, scale) for name, each in by_measure[measure].items()}
    )


def _frequency(share: float, log: list[Decision]) -> str:
    frequency = "rare" if share < RARE_BELOW else "common"
    rule = "The outcome is rare if the share of rows that have it is below the threshold"
    log.append(Decision.of("E-value conversion", rule, f"{frequency} outcome", RARE_BELOW, details={"share": share}))
    return frequency


def _of_contrast(contrast: Contrast, convert: Callable[[float], float], scale: float) -> ContrastEValue:
    effect = IntervalEstimate(estimate=contrast.estimate, ci_low=contrast.ci_low, ci_high=contrast.ci_high)
    if effect.estimate is None or effect.ci_low is None or effect.ci_high is None:
        return ContrastEValue(effect=effect, risk_ratio=effect, estimate=None, limit=None)
    ratio, low, high = (convert(value / scale) for value in (effect.estimate, effect.ci_low, effect.ci_high))
    return ContrastEValue(
        effect=effect,
        risk_ratio=IntervalEstimate(estimate=ratio, ci_low=low, ci_high=high),
        estimate=e_value(ratio),
        limit=e_value(min(max(0, low), high)),
    )
