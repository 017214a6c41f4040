"""Least-squares means, as emmeans gives them with proportional weights."""

from collections.abc import Sequence

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, Mask
from prespec.effects.arms import Arms, arms_of
from prespec.effects.reference import ThroughParameters
from prespec.estimation.estimate import FittedRegression
from prespec.plan.schema.model import parts
from prespec.plan.schema.plan import Analysis


def least_squares_means(analysis: Analysis, estimate: FittedRegression, groups: Sequence[Mask]) -> Arms:
    """Cox and ordinal models have no intercept, so that only the differences of their values mean anything."""
    rows = estimate.fit.rows
    weights = np.array([_weights(analysis, estimate, rows.take(group)) for group in groups])
    reference = ThroughParameters(estimate.reference, weights.reshape(-1, weights.shape[-1]))
    return Arms(
        weights @ estimate.coefficients, weights @ estimate.covariance_root, reference, True, (estimate, weights)
    )


def _weights(analysis: Analysis, estimate: FittedRegression, rows: AnalysisData) -> Floats:
    """Numeric variables stand at their means, curves included; levels are averaged as often as they occur together.

    There is no offset, so that a count model's mean is a rate per unit of time.
    """
    design, share = estimate.fit.design, rows.weights / rows.weights.sum()
    numeric = {name for term in design.terms for name in parts(term) if name not in rows.labels}
    means = {name: share @ rows[name] for name in numeric}
    settings = (means | {str(analysis.model.exposure): value} for value in arms_of(analysis, rows).values())
    weights = estimate.on_slopes(np.array([share @ design.matrix(rows.replace(setting)) for setting in settings]))
    if "intercept" in estimate.fit.family.own_names:
        weights[:, 0] = 1
    return weights
