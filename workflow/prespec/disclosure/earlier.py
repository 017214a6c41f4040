"""Estimates from earlier runs, which differ from later ones by the values of those who were removed or corrected."""

import math
from collections.abc import Mapping
from typing import TypeVar

from prespec.disclosure import FEWEST_UNSOLVABLE
from prespec.disclosure.groups import multiple, round_step
from prespec.disclosure.suppression import round_estimate, step_for
from prespec.families.responses import BINARY
from prespec.plan.schema.model import Model
from prespec.results.history import EarlierAnalysis, EarlierEstimate, EarlierMetric, History

Estimate = TypeVar("Estimate", bound=EarlierEstimate)
_AS_REGISTERED = "-as-registered"


def rounded(analysis: EarlierAnalysis) -> EarlierAnalysis:
    """So that no other result can be subtracted from it."""
    size = _size(analysis)
    effects, exposure = analysis.effects, analysis.exposure
    return analysis.replace(
        coefficients={name: _estimate(each, size) for name, each in analysis.coefficients.items()},
        effects=effects
        and effects.replace(contrasts={name: _estimate(each, size) for name, each in effects.contrasts.items()}),
        exposure=exposure
        and exposure.replace(comparisons=tuple(_estimate(each, size) for each in exposure.comparisons)),
        performance=tuple(_metric(each, size) for each in analysis.performance),
    )


def _size(analysis: EarlierAnalysis) -> float:
    """Of an arm, in participants or else events."""
    return max(min(analysis.n or 0, analysis.events or math.inf) / 2, 1)


def _step(estimate: EarlierEstimate, size: float) -> float:
    """A penalised coefficient has no interval, and stands in for its own error."""
    within = step_for(estimate.ci_low, estimate.ci_high, size)
    return within or round_step(FEWEST_UNSOLVABLE * abs(estimate.estimate or 0) / math.sqrt(size))


def _estimate(estimate: Estimate, size: float) -> Estimate:
    if estimate.rounded_to:
        return estimate
    record = estimate.to_json()
    round_estimate(record, _step(estimate, size))
    return estimate.model_validate(record)


def _metric(metric: EarlierMetric, size: float) -> EarlierMetric:
    if metric.rounded_to or metric.estimate is None:
        return metric
    step = round_step(1 / size)
    return metric.replace(estimate=multiple(metric.estimate, step), rounded_to=step)


def without_near(history: History, present: Mapping[str, EarlierAnalysis], models: Mapping[str, Model]) -> History:
    """Rounds each earlier analysis that may be one or two participants from one that is published exactly."""
    exact = list(present.items())

    def is_near(key: str, earlier: EarlierAnalysis, is_look: bool) -> bool:
        model = models.get(key)
        for other, later in exact:
            if model and other in models and models[other].outcome != model.outcome:
                continue
            is_same_analysis = key.removesuffix(_AS_REGISTERED) == other.removesuffix(_AS_REGISTERED)
            # Between looks the same participants are followed for longer, so that many values change.
            if (earlier.n != later.n or (is_same_analysis and not is_look)) and _may_be_near(earlier, later, model):
                return True
        return False

    def shown(analyses: Mapping[str, EarlierAnalysis], is_look: bool) -> dict[str, EarlierAnalysis]:
        found = {key: rounded(each) if is_near(key, each, is_look) else each for key, each in analyses.items()}
        exact.extend((key, each) for key, each in found.items() if each is analyses[key])
        return found

    return history.with_analyses(shown)


def _may_be_near(earlier: EarlierAnalysis, later: EarlierAnalysis, model: Model | None) -> bool:
    """The earlier rows are gone, so only counts and estimates can show that three or more participants differ."""
    if earlier.n is None or later.n is None or abs(earlier.n - later.n) >= FEWEST_UNSOLVABLE:
        return False
    pairs = list(zip(earlier.estimates, later.estimates, strict=False))
    moves = [abs((one.estimate or 0) - (other.estimate or 0)) / _step(one, _size(earlier)) for one, other in pairs]
    if earlier.n == later.n and not any(moves) and earlier.performance == later.performance:
        return False
    if model and not model.has_several_rows and (model.response is BINARY or model.response.is_censored):
        # With one event each, nobody moves the count by more than one, or an exposure's effect by a step.
        is_moved = bool(model.exposure) and earlier.n == later.n and max(moves, default=0) > FEWEST_UNSOLVABLE
        return not is_moved and abs((earlier.events or 0) - (later.events or 0)) < FEWEST_UNSOLVABLE
    return True
