"""From estimates, of one data set or pooled, to intervals and the plan's tests."""

import math
from typing import Any

import numpy as np
from scipy.special import expit, logit

from prespec.effects.arms import effects_of
from prespec.effects.effective_size import effective_size, homogeneity_statistic, two_arms
from prespec.effects.quantities import Place, Quantities
from prespec.effects.score import is_rate, wilson_limits
from prespec.estimation.wald import critical_value, wald
from prespec.files import Record
from prespec.plan.schema.effects import contrast_name, is_ratio
from prespec.plan.schema.inference import Inference
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Result


def effects_record(analysis: Analysis, quantities: Quantities) -> Record:
    effects = effects_of(analysis)
    record: Record = {"method": effects.method, "measure": effects.measure}
    for at, place in enumerate(quantities.places):
        _put(record, place, _effect(analysis, quantities, at))
    for place in quantities.joint:
        _put(
            record,
            place,
            _numbers(quantities.exact[place]) if place in quantities.exact else _equality_test(quantities, place),
        )
    for place, fact in quantities.facts.items():
        _put(record, place, fact)
    return record


def _numbers(found: Result) -> Record:
    return {key: math.nan if value is None else value for key, value in found.to_json().items()}


def _put(record: Record, place: Place, value: Any) -> None:
    for key in place[:-1]:
        record = record.setdefault(key, {})
    record[place[-1]] = value


def _effect(analysis: Analysis, quantities: Quantities, at: int) -> Record:
    place, value, df = quantities.places[at], float(quantities.values[at]), float(quantities.df[at])
    arms, inference = two_arms(quantities, place), analysis.inference
    if not arms and not math.isfinite(value):
        return dict.fromkeys(("estimate", "se", "ci_low", "ci_high", "p"))
    se = math.sqrt(quantities.covariance[at, at])
    effect = _numbers(wald(value, se, df, inference)) | {"df": df}
    if exact := quantities.exact.get(place):
        effect |= _numbers(exact) | {"profile": True}
    if place[-2] == "means":
        return _mean(analysis, effect, effective_size(quantities, place, str(effects_of(analysis).measure)))

    def test(null: float) -> Record:
        found = wald(arms.statistic(null), 1, df, inference) if arms else wald(value - null, se, df, inference)
        return {key: _numbers(found)[key] for key in ("statistic", "p")}

    if arms:
        low, high = arms.limits(critical_value(df, inference.level))
        effect |= test(0.0) | {"ci_low": low, "ci_high": high, "score": True}
        effect |= {} if math.isfinite(value) else {"estimate": None, "se": None}
    effect = _sided(effect, inference)
    if (margin := inference.margin) and place == ("contrasts", contrast_name(margin.contrast)):
        against = _sided(test(math.log(margin.value) if is_ratio(margin.measure) else margin.value), inference)
        effect["non_inferiority"] = {key: against[key] for key in ("statistic", "p", "rejected")}
    return effect


def _sided(effect: Record, inference: Inference) -> Record:
    p = effect["p"]
    if inference.sides != "two":
        as_hoped = (effect["statistic"] < 0) == (inference.sides == "less")
        effect, p = effect | {"p_two_sided": p}, p / 2 if as_hoped else 1 - p / 2
    return effect | {"p": p, "rejected": bool(p <= inference.alpha)}


@np.errstate(over="ignore")  # a limit can be infinite
def _mean(analysis: Analysis, effect: Record, size: float | None) -> Record:
    """A conditional mean is on the link scale, and is also given on the outcome's.

    A marginal risk or rate has Wilson's interval, or Wald's on the logit or log scale. Either stays within bounds.
    """
    effects, family = effects_of(analysis), analysis.model.family
    mean = {key: effect[key] for key in ("estimate", "se", "ci_low", "ci_high", "df")}
    if family == "linear":
        return mean
    if effects.method == "conditional":
        inverse = expit if family == "logistic" else np.exp
        return mean | {"response": {key: float(inverse(mean[key])) for key in ("estimate", "ci_low", "ci_high")}}
    value, measure = mean["estimate"], str(effects.measure)
    if size:
        low, high = wilson_limits(measure, value, size, critical_value(mean["df"], analysis.inference.level))
        return mean | {"ci_low": low, "ci_high": high}
    if value <= 0 or (value >= 1 and not is_rate(measure)):
        return mean | {"ci_low": None, "ci_high": None}
    reach = np.array([-1, 1]) * (mean["ci_high"] - value) / value
    low, high = value * np.exp(reach) if is_rate(measure) else expit(logit(value) + reach / (1 - value))
    return mean | {"ci_low": float(low), "ci_high": float(high)}


def _equality_test(quantities: Quantities, test: Place) -> Record:
    at, differences = quantities.compared(test)
    nothing = dict.fromkeys(("statistic", "df", "p"))
    if len(at) < 2:
        return nothing
    if (statistic := homogeneity_statistic(quantities, at)) is not None:
        return quantities.joint[test].test(statistic).to_json() | {"test": "score"}
    values = differences @ quantities.values[at]
    covariance = differences @ quantities.covariance[np.ix_(at, at)] @ differences.T
    if np.linalg.matrix_rank(covariance, rtol=1e-12, hermitian=True) < len(values):
        return nothing
    return quantities.joint[test].test(float(values @ np.linalg.solve(covariance, values))).to_json() | {"test": "wald"}
