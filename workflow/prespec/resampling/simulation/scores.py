"""A few metrics of a model, where no horizon or interval is wanted."""

from collections.abc import Iterable

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.validation import Validation
from prespec.resampling.metrics.assessment import Scores
from prespec.resampling.metrics.cohort import ASSESSMENTS
from prespec.resampling.metrics.sample import Sample, scoring_order
from prespec.strategy.fitted import FittedModel

NO_HORIZON = Validation()


def scores_in(model: Model, fitted: FittedModel, rows: AnalysisData, names: Iterable[str]) -> Scores:
    ordered = rows.take(scoring_order(model, rows))
    with np.errstate(over="ignore"):
        prediction = fitted.predict(ordered, None)
    return ASSESSMENTS[model.family](Sample.of(model, NO_HORIZON, ordered), prediction).scores(names)


def fitted_scores(analysis: Analysis, fitted: FittedModel, rows: AnalysisData, names: Iterable[str]) -> Scores:
    """As a report would state them: after a holdout, in the rows that the model was estimated on."""
    held_out = analysis.selection and analysis.selection.holdout
    return scores_in(analysis.model, fitted, fitted.rows if held_out else rows, names)
