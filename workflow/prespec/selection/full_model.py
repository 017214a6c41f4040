"""The model with every candidate, which stands beside the selected one."""

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.files import Record
from prespec.imputation.pooled import estimate_pooled
from prespec.plan.schema.plan import Analysis


def full_model(analysis: Analysis, design: Design, rows: AnalysisData) -> Record:
    """Its estimates owe nothing to the selection. That it cannot be fitted never costs the selected model."""
    try:
        record = estimate_pooled(analysis, design, rows).result().to_json()
    except FitFailure as failure:
        return {"failure": failure.record()}
    return {key: record[key] for key in ("coefficients", "tests", "fit", "design")}
