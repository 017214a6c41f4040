"""The one place where an analysis's model is given its estimator."""

from pkgutil import resolve_name

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.design import Design
from prespec.estimation.fitted import FittedModel
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis


def estimator_name(model: Model) -> str:
    """As "module:name", of a FittedModel with a class method `of(model, design, rows, inference)`.

    A method that cuts across families, as random intercepts would, is chosen here by the plan's key for it.
    """
    return model.type.estimator


def estimate_model(analysis: Analysis, design: Design, rows: AnalysisData) -> FittedModel:
    """`design` has its knots placed. Raises FitFailure."""
    return resolve_name(estimator_name(analysis.model)).of(analysis.model, design, rows, analysis.inference)
