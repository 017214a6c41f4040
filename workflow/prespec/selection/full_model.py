"""The model with every candidate, which stands beside the selected one."""

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.imputation.pooled import estimate_pooled
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Failed
from prespec.results.fit import RegressionResult


def full_model(analysis: Analysis, design: Design, rows: AnalysisData) -> RegressionResult | Failed:
    """Its estimates owe nothing to the selection. That it cannot be fitted never costs the selected model."""
    try:
        return estimate_pooled(analysis, design, rows).result()
    except FitFailure as failure:
        return Failed.of(failure)
