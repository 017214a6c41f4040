"""A few metrics of a model, where no horizon or interval is wanted."""

from collections.abc import Iterable

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.validation import Validation
from prespec.resampling.metrics.cohort import SCORERS
from prespec.resampling.metrics.sample import Sample, scoring_order
from prespec.resampling.metrics.scorer import Scores
from prespec.strategy.fitted import FittedStrategy

NO_HORIZON = Validation()


def apparent_scores(analysis: Analysis, fitted: FittedStrategy, rows: AnalysisData) -> Scores:
    """As a report would state them: after a holdout, in the rows that the model was estimated on."""
    names = ("r2", "c_index") if analysis.model.response.predicts_probabilities else ("r2",)
    held_out = analysis.selection and analysis.selection.holdout
    return _scores(analysis.model, fitted, fitted.rows if held_out else rows, names)


def scores_in_new_rows(model: Model, fitted: FittedStrategy, rows: AnalysisData) -> Scores:
    wanted = ("c_index", "brier") if model.response.predicts_probabilities else ("rmse",)
    names = [name for name in wanted if name in NO_HORIZON.metrics(model.family)]
    return _scores(model, fitted, rows, (*names, "calibration_slope"))


def _scores(model: Model, fitted: FittedStrategy, rows: AnalysisData, names: Iterable[str]) -> Scores:
    ordered = rows.take(scoring_order(model, rows))
    with np.errstate(over="ignore"):
        prediction = fitted.predict(ordered, None)
    return SCORERS[model.response](Sample.of(model, NO_HORIZON, ordered), prediction).scores(names)
