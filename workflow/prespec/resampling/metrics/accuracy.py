"""How well a threshold of risk sorts those who have the event from those who do not."""

import math

import numpy as np
from numpy.random import Generator

from prespec.effects.score import wilson_limits
from prespec.errors import FitFailure
from prespec.estimation.wald import critical_value
from prespec.resampling.metrics.scorer import Scorer
from prespec.resampling.metrics.standard_errors import jackknife_groups
from prespec.results.validation import Metric
from prespec.sampling.draws import rows_are_units

MEASURES = ("sensitivity", "specificity", "ppv", "npv")


def accuracy(scorer: Scorer, threshold: float, level: float, rng: Generator) -> dict[str, Metric]:
    """With Wilson's intervals. Under censoring or clusters, the count is that which has the jackknife's variance."""
    sample, shares = scorer.sample, shares_at(scorer, threshold)
    left_out = []
    if sample.validation.horizon or not rows_are_units(sample.rows, sample.cluster):
        group = jackknife_groups(scorer, rng)
        left_out = [shares_at(scorer.take(group != each), threshold) for each in range(group.max() + 1)]
    found = {}
    for name, (share, count) in shares.items():
        if math.isnan(share):
            found[name] = Metric(estimate=None, undefined="no one on that side of the threshold")
            continue
        values, df = np.array([each[name][0] for each in left_out]), math.inf
        if len(values := values[~np.isnan(values)]) > 1 and 0 < share < 1 and values.var() > 0:
            count, df = min(count, share * (1 - share) / (values.var() * (len(values) - 1))), len(values) - 1
        low, high = wilson_limits("risk_difference", share, count, critical_value(df, level))
        found[name] = Metric(estimate=share, ci_low=low, ci_high=high)
    return found


def shares_at(scorer: Scorer, threshold: float) -> dict[str, tuple[float, float]]:
    """Each measure, with the number of participants in its denominator whose outcome is known."""
    sample, above = scorer.sample, scorer.expected >= threshold
    try:
        cases, controls = sample.cases, sample.controls
    except FitFailure:
        return dict.fromkeys(MEASURES, (math.nan, 0.0))
    cells = {
        "sensitivity": (cases * above, cases * ~above),
        "specificity": (controls * ~above, controls * above),
        "ppv": (cases * above, controls * above),
        "npv": (controls * ~above, cases * ~above),
    }
    found = {}
    for name, (right, wrong) in cells.items():
        total = float(right.sum() + wrong.sum())
        found[name] = (
            float(right.sum()) / total if total else math.nan,
            float(sample.rows.frequency @ (right + wrong > 0)),
        )
    return found
