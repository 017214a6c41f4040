"""From estimates, of one data set or pooled, to intervals and the plan's tests."""

import math

import numpy as np
from scipy.special import expit, logit

from prespec.effects.arms import effects_of, measure_of
from prespec.effects.effective_size import effective_size, inverted_test
from prespec.effects.estimates import Estimates, Key
from prespec.effects.interim import schedule_of
from prespec.effects.score import ScoreTest, is_rate, wilson_limits
from prespec.effects.verdicts import against_margins, judged, on_side
from prespec.estimation.likelihoods import likelihood_class
from prespec.estimation.wald import critical_value, upper_quantile, wald
from prespec.plan.schema.effects import contrast_name
from prespec.plan.schema.inference import Inference
from prespec.plan.schema.plan import Analysis
from prespec.results.effects import ArmMean, MeansAndContrasts
from prespec.results.estimates import (
    AdjustedInterval,
    Coefficient,
    Contrast,
    HypothesisTest,
    IntervalEstimate,
    NamedTestResult,
)

NO_ESTIMATE = Coefficient(estimate=None, se=None, ci_low=None, ci_high=None, p=None)


def with_intervals(
    analysis: Analysis, estimates: Estimates, level: str | None = None, is_main: bool = True
) -> MeansAndContrasts:
    """Of all the rows, or of one level of a subgroup variable. Only the main contrasts meet the margin."""
    declared = measure_of(analysis)
    by_measure = {
        measure: {
            contrast_name(pair): _contrast(
                analysis, estimates, Key(pair, measure, level), is_main and measure == declared
            )
            for pair in effects_of(analysis).contrasts
        }
        for measure in estimates.contents.measures
    }
    means = {arm: _mean(analysis, estimates, Key((arm,), None, level)) for arm in estimates.contents.means}
    return MeansAndContrasts(means=means, contrasts=by_measure.pop(declared), other_measures=by_measure)


def _contrast(analysis: Analysis, estimates: Estimates, key: Key, is_main: bool) -> Contrast:
    inverted = inverted_test(estimates, key) if key in estimates.position else None
    if not inverted and not estimates.is_finite(key):
        contrast = _with_named_test(Contrast.of_parts(NO_ESTIMATE), estimates, key, analysis.inference)
        return judged(contrast, analysis.inference, is_main) if contrast.test else contrast
    inference, (value, se, df) = analysis.inference, estimates.summary(key)

    def test(null: float) -> HypothesisTest:
        found = wald(inverted.statistic(null), 1, df, inference) if inverted else wald(value - null, se, df, inference)
        return HypothesisTest(statistic=found.statistic, p=found.p)

    contrast = Contrast.of_parts(wald(value, se if math.isfinite(value) else math.nan, df, inference))
    if profile := estimates.profiles.get(key):
        contrast = Contrast.of_parts(profile, profile=True)
    if inverted:
        low, high = inverted.limits(critical_value(df, inference.level))
        contrast = Contrast.of_parts(
            contrast, test(0.0), ci_low=low, ci_high=high, score=isinstance(inverted, ScoreTest)
        )
    if inference.sides != "two":
        contrast = contrast.replace(p_two_sided=contrast.p)
    if is_main and (margin := inference.any_margin) and key.arms == margin.contrast:
        contrast = against_margins(contrast, test, inference)
    if is_main and (schedule := schedule_of(inference)):
        critical = upper_quantile(df, schedule.nominal / schedule.tails)
        low, high = inverted.limits(critical) if inverted else (value - critical * se, value + critical * se)
        repeated = AdjustedInterval(measure=measure_of(analysis), level=inference.level, ci_low=low, ci_high=high)
        contrast = contrast.replace(repeated=repeated)
    if is_main and (pooled := estimates.pooled.get(key)) and contrast.estimate is not None:
        contrast = contrast.replace(**pooled.record())
    contrast = _with_named_test(on_side(contrast, inference.sides), estimates, key, inference)
    return judged(contrast, inference, is_main)


def _with_named_test(contrast: Contrast, estimates: Estimates, key: Key, inference: Inference) -> Contrast:
    """It replaces the test of no effect, but not that against a margin."""
    if key not in estimates.tests:
        return contrast
    name, tails = estimates.tests[key]
    p = {"two": tails.two, "less": tails.less, "greater": tails.greater}[inference.sides]
    if inference.sides != "two":
        contrast = contrast.replace(p_two_sided=tails.two)
    test = NamedTestResult(name=name, statistic=None if tails.z is None else tails.z**2)
    return contrast.replace(statistic=tails.z, p=p, test=test)


@np.errstate(over="ignore")  # a limit can be infinite
def _mean(analysis: Analysis, estimates: Estimates, key: Key) -> ArmMean:
    """A conditional mean is on the link scale, and is also given on the outcome's."""
    if not estimates.is_finite(key):
        return ArmMean.of_parts(NO_ESTIMATE)
    value, se, df = estimates.summary(key)
    found = estimates.profiles.get(key) or wald(value, se, df, analysis.inference)
    mean = ArmMean(estimate=found.estimate, se=found.se, ci_low=found.ci_low, ci_high=found.ci_high, df=found.df)
    if limits := estimates.limits.get(key):
        return mean.replace(ci_low=limits[0], ci_high=limits[1])
    if not analysis.model.has_events:
        return mean
    if effects_of(analysis).method == "conditional":
        linear = np.array([value, mean.ci_low, mean.ci_high], dtype=float)
        estimate, low, high = likelihood_class(analysis.model).expected(np.empty(0), linear)
        return mean.replace(response=IntervalEstimate(estimate=estimate, ci_low=low, ci_high=high))
    measure, critical = measure_of(analysis), critical_value(df, analysis.inference.level)
    if size := effective_size(estimates, key, measure):
        low, high = wilson_limits(measure, value, size, critical)
    else:
        low, high = bounded_limits(measure, value, critical * se)
    return mean.replace(ci_low=low, ci_high=high)


def bounded_limits(measure: str, value: float, half_width: float) -> list[float]:
    """Wald's, on the log scale for a rate and the logit scale for a risk."""
    if value <= 0 or (value >= 1 and not is_rate(measure)):
        return [math.nan, math.nan]
    relative = np.array([-half_width, half_width]) / value
    return list(value * np.exp(relative) if is_rate(measure) else expit(logit(value) + relative / (1 - value)))
