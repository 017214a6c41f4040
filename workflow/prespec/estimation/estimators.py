"""The one place where an analysis's model is given its estimator."""

from pkgutil import resolve_name

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.design import Design
from prespec.estimation.estimate import FittedRegression
from prespec.plan.schema.plan import Analysis


def estimate_model(analysis: Analysis, design: Design, rows: AnalysisData) -> FittedRegression:
    """`design` has its knots placed. Raises FitFailure."""
    return resolve_name(analysis.model.type.estimator).of(analysis.model, design, rows, analysis.inference)
