"""The plan's method, applied to the analysis's own fit or to other terms and rows."""

from collections.abc import Sequence
from dataclasses import replace

from prespec.data.analysis_data import AnalysisData, Mask
from prespec.effects.arms import Arms, effects_of, everyone
from prespec.effects.balance import describe_weighting
from prespec.effects.conditional import least_squares_means
from prespec.effects.propensity import fit_propensity
from prespec.effects.standardise import standardise
from prespec.effects.weighting import weighted_arms
from prespec.estimation.design import Design
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.estimators import estimate_model
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import is_weighted, needs_regression


def arms_from_fit(analysis: Analysis, estimate: FittedRegression, diagnose: bool = False) -> Arms:
    rows = estimate.fit.rows
    if not uses_regression(analysis, rows):
        return arms_from_design(analysis, estimate.fit.design, rows, diagnose)
    return arms_in_groups(analysis, estimate, everyone(rows))


def arms_from_design(analysis: Analysis, design: Design, rows: AnalysisData, diagnose: bool = False) -> Arms:
    """Weighting needs no model of the outcome, so none is fitted that could fail. With no terms it weights alike."""
    if uses_regression(analysis, rows):
        return arms_from_fit(analysis, estimate_model(analysis, design, rows))
    propensity = fit_propensity(str(analysis.model.exposure), design, rows)
    arms = weighted_arms(analysis, propensity)
    if diagnose and is_weighted(analysis):
        return replace(arms, diagnostics=describe_weighting(analysis, propensity))
    return arms


def arms_in_groups(analysis: Analysis, estimate: FittedRegression, groups: Sequence[Mask]) -> Arms:
    """From one regression of all the groups."""
    method = least_squares_means if effects_of(analysis).method == "conditional" else standardise
    return method(analysis, estimate, groups)


def uses_regression(analysis: Analysis, rows: AnalysisData) -> bool:
    return needs_regression(analysis) or analysis.model.exposure not in rows.labels
