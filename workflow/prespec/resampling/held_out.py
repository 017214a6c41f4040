"""What the schemes that hold rows out share."""

from dataclasses import replace
from typing import Self

import numpy as np

from prespec.arrays import Index, Mask
from prespec.errors import FitFailure
from prespec.estimation.regression import Prediction
from prespec.families.responses import ORDERED
from prespec.resampling.blocks import Array, Columns
from prespec.resampling.metrics.cohort import FINAL, Cohort
from prespec.resampling.metrics.sample import FOLD, scoring_order
from prespec.resampling.metrics.scorer import Scorer
from prespec.resampling.overfitting import Overfitting
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedStrategy


class HeldOutPredictions(Columns):
    at: Array
    """Their positions among the rows."""
    linear_predictor: Array
    expected: Array
    """Empty for a fold that has none."""

    @classmethod
    def of(cls, at: Index, prediction: Prediction) -> Self:
        linear, expected = prediction
        return cls(at=at, linear_predictor=linear, expected=np.empty(0) if expected is None else expected)

    def assess(self, context: Context, fold: Index | None) -> Scorer:
        """As one sample. With each row's `fold`, rows are compared only within theirs."""
        rows = context.rows.take(self.at)
        cohort = Cohort(context, rows if fold is None else rows.replace({FOLD: fold[self.at]}))
        expected = self.expected[cohort.at] if len(self.expected) == len(self.at) else None
        scorer = cohort.assess_prediction(Prediction(self.linear_predictor[cohort.at], expected))
        if context.analysis.model.response is not ORDERED or expected is None:
            return scorer
        # With no intercept, the linear predictor's level differs between folds. The log odds at a cut-point do not.
        return cohort.assess_prediction(Prediction(scorer.plotted.prediction.linear_predictor, expected))


def develop_without(context: Context, held_out: Mask, purpose: str) -> tuple[Context, FittedStrategy, Cohort]:
    """The other rows, their model, and the rows held out."""
    rows = context.rows
    if held_out.all() or not len(scoring_order(context.analysis.model, rows.take(held_out))):
        raise FitFailure("too few rows", "There are no rows left to develop the model on, or none to score it in.")
    development = replace(context, rows=rows.take(~held_out))
    fitted = context.strategy(development.rows, context.generator(f"{purpose} fit"), None)
    return development, fitted, Cohort(development, rows.take(held_out))


def overfitting(context: Context, final: FittedStrategy, id: str, held_out_c: float | None) -> Overfitting:
    """Of the final model, or one of its candidates, judged by its C in rows held out."""
    analysis = context.analysis
    apparent = Cohort(context, context.rows).assess(final.members.get(id, final))
    c = apparent.scores(["c_index"])["c_index"]
    found = Overfitting.of(apparent, 0.0 if isinstance(c, str) or held_out_c is None else c - held_out_c)
    candidates = {each.id: each for each in analysis.averaging.candidates} if analysis.averaging else {}
    own = analysis if id == FINAL else candidates[id]
    return replace(found, is_tuned=bool(own.penalty and own.penalty.is_tuned), is_selected=bool(own.selection))
