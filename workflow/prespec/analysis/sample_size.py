"""A plan's sample size: that of a comparison, or that of a prediction model."""

from prespec.effects.power import size_and_power
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.power import PowerCalculation
from prespec.prediction.sample_size import required_sample_size
from prespec.results.power import PowerResult
from prespec.results.prediction import SampleSizeResult


def planned_size(plan: Plan) -> PowerResult | SampleSizeResult:
    if isinstance(stated := plan.sample_size, PowerCalculation):
        return size_and_power(stated, plan.analysis(stated.analysis).inference)
    return required_sample_size(plan)
