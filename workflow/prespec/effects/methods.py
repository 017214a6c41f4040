"""The plan's method, applied to the analysis's own fit or to other terms and rows."""

from collections.abc import Sequence
from dataclasses import replace

from prespec.data.rows import Mask, Rows
from prespec.effects.arms import Arms, effects_of
from prespec.effects.balance import describe_weighting
from prespec.effects.conditional import least_squares_means
from prespec.effects.propensity import fit_propensity
from prespec.effects.standardise import standardise
from prespec.effects.weighting import weighted_arms
from prespec.models.design import Design
from prespec.models.estimate import Estimate, estimate_model
from prespec.plan.schema.plan import Analysis


def arms_from_fit(analysis: Analysis, estimate: Estimate, groups: Sequence[Mask], diagnose: bool = False) -> Arms:
    match effects_of(analysis).method:
        case "conditional":
            return least_squares_means(analysis, estimate, groups)
        case "standardised":
            return standardise(analysis, estimate, groups)
    return arms_from_design(analysis, estimate.fit.design, estimate.fit.rows, groups, diagnose)


def arms_from_design(
    analysis: Analysis, design: Design, rows: Rows, groups: Sequence[Mask], diagnose: bool = False
) -> Arms:
    """Weighting needs no model of the outcome, so none is fitted that could fail."""
    if effects_of(analysis).method != "weighted":
        return arms_from_fit(analysis, estimate_model(analysis, design, rows), groups)
    propensity = fit_propensity(str(analysis.model.exposure), design, rows)
    arms = weighted_arms(analysis, propensity, groups)
    return replace(arms, diagnostics=describe_weighting(propensity)) if diagnose else arms
