"""What the schemes that hold rows out share."""

from dataclasses import replace

import numpy as np

from prespec.data.analysis_data import Index, Mask
from prespec.errors import FitFailure
from prespec.estimation.regression import Prediction
from prespec.files import Record
from prespec.resampling.metrics.assessment import Assessment
from prespec.resampling.metrics.cohort import Cohort
from prespec.resampling.metrics.sample import FOLD, scoring_order
from prespec.resampling.overfitting import Overfitting
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel

Pieces = list[tuple[Index, Prediction]]
"""Each fold's positions among the rows, with their predictions."""


def develop_without(context: Context, held_out: Mask, purpose: str) -> tuple[Context, FittedModel, Cohort]:
    """The other rows, their model, and the rows held out."""
    rows = context.rows
    if held_out.all() or not len(scoring_order(context.analysis.model, rows.take(held_out))):
        raise FitFailure("too few rows", "There are no rows left to develop the model on, or none to score it in.")
    development = replace(context, rows=rows.take(~held_out))
    fitted = context.strategy(development.rows, context.generator(f"{purpose} fit"), None)
    return development, fitted, Cohort(development, rows.take(held_out))


def combine(context: Context, pieces: Pieces, fold: Index | None) -> Assessment:
    """The folds' predictions as one sample. With each row's `fold`, rows are compared only within theirs."""
    at = np.concatenate([positions for positions, _ in pieces])
    rows = context.rows.take(at)
    cohort = Cohort(context, rows if fold is None else rows.replace({FOLD: fold[at]}))
    linear, expected = zip(*(prediction for _, prediction in pieces), strict=True)
    pooled = None if any(each is None for each in expected) else np.concatenate(expected)[cohort.at]
    assessment = cohort.beside(Prediction(np.concatenate(linear)[cohort.at], pooled))
    if context.analysis.model.family != "ordinal":
        return assessment
    # With no intercept, each fold's linear predictor has a level of its own. The log odds at a cut-point have none.
    return cohort.beside(Prediction(assessment.plotted.prediction.linear_predictor, pooled))


def overfitting(context: Context, fitted: FittedModel, candidate: str | None, held_out: Record) -> Overfitting:
    """Of the final model, or one of its candidates, judged by its C in rows held out."""
    analysis = context.analysis
    apparent = Cohort(context, context.rows).assess(fitted.members.get(candidate, fitted) if candidate else fitted)
    own, other = apparent.scores(["c_index"])["c_index"], held_out["c_index"]["estimate"]
    found = Overfitting.of(apparent, 0.0 if isinstance(own, str) or other is None else own - other)
    penalties = {each.id: each.penalty for each in analysis.averaging.candidates} if analysis.averaging else {}
    penalty = penalties[candidate] if candidate else analysis.penalty
    return replace(found, is_tuned=bool(penalty and penalty.is_tuned))
