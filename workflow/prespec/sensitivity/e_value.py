"""E-values (VanderWeele and Ding, 2017): how strong unmeasured confounding must be to explain an effect away."""

import math
from collections.abc import Callable

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.effects.arms import effects_of
from prespec.files import Record
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.sensitivity import RARE_BELOW, EValue
from prespec.results.decisions import Decision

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


def e_values(options: EValue, analysis: Analysis, rows: AnalysisData, effects: Record, log: list[Decision]) -> Record:
    """Of each main contrast. A method that gives a risk or rate ratio besides needs no approximation."""
    measures = {effects["measure"]: effects["contrasts"]} | effects.get("other_measures", {})
    measure = next((each for each in ("risk_ratio", "rate_ratio") if each in measures), effects_of(analysis).measure)
    outcome = rows[str(analysis.model.outcome)]
    record: Record = {"measure": measure, "conversion": "none"}
    if measure == "mean_difference":
        record |= {"conversion": "standardised_difference", "sd": float(np.nanstd(outcome, ddof=1))}
    elif measure == "common_odds_ratio":
        record["conversion"] = "rare" if options.outcome == "rare" else "common_odds"
    elif measure in ("odds_ratio", "hazard_ratio"):
        if not options.outcome:
            record["share"] = float(np.nanmean(outcome))
        common = "common_odds" if measure == "odds_ratio" else "common_hazards"
        record["conversion"] = "rare" if (options.outcome or _frequency(record["share"], log)) == "rare" else common

    def converted(value: float) -> float:
        return CONVERSIONS[record["conversion"]](value / record.get("sd", 1))

    return record | {"contrasts": {name: _of_contrast(effect, converted) for name, effect in measures[measure].items()}}


def _frequency(share: float, log: list[Decision]) -> str:
    frequency = "rare" if share < RARE_BELOW else "common"
    rule = "The outcome is rare if the share of rows that have it is below the threshold"
    log.append(Decision.of("E-value conversion", rule, f"{frequency} outcome", RARE_BELOW, details={"share": share}))
    return frequency


def _of_contrast(effect: Record, converted: Callable[[float], float]) -> Record:
    """`limit` is the E-value of the confidence limit nearer to no effect, and is 1 if the interval holds that."""
    values = {key: effect[key] for key in ("estimate", "ci_low", "ci_high")}
    if None in values.values():
        return {"effect": values, "risk_ratio": values, "estimate": None, "limit": None}
    ratio = {key: converted(value) for key, value in values.items()}
    nearest = min(max(0, ratio["ci_low"]), ratio["ci_high"])
    return {"effect": values, "risk_ratio": ratio, "estimate": e_value(ratio["estimate"]), "limit": e_value(nearest)}
