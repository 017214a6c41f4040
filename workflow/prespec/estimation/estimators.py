"""The one place where an analysis's model is given its estimator."""

from pkgutil import resolve_name
from typing import Any

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.design import Design
from prespec.estimation.fitted import FittedModel
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis


def estimator_name(model: Model) -> str:
    """As "module:name", of a FittedModel with a class method `of(model, design, rows, inference)`.

    A method that is not a family's own is chosen here by the plan's key for it.
    """
    if model.repeated:
        return "prespec.repeated.fitted:FittedMMRM"
    if model.random and model.type.least_squares:
        return "prespec.estimation.clustered.reml:FittedLinearMixed"
    if model.random:
        return "prespec.estimation.clustered.glmm:FittedGLMM"
    if model.is_gee:
        return "prespec.estimation.clustered.gee:FittedGEE"
    return model.type.estimator


def has_row_likelihood(model: Model) -> bool:
    """Whether `fit_regression` gives the equation. Any other must come from `estimate_model`."""
    return estimator_name(model) == model.type.estimator


def estimate_model(analysis: Analysis, design: Design, rows: AnalysisData) -> FittedModel:
    """`design` has its knots placed. Raises FitFailure."""
    return estimator_of(analysis.model, rows).of(analysis.model, design, rows, analysis.inference)


def estimator_of(model: Model, rows: AnalysisData) -> Any:
    """A survey's design belongs to the rows, and not to the model."""
    if not rows.survey:
        return resolve_name(estimator_name(model))
    assert has_row_likelihood(model) and model.type.takes_survey, "`check` lets no other model meet a survey"
    return resolve_name("prespec.estimation.survey:FittedSurvey")
