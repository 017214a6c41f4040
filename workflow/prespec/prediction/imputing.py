"""Predictions for rows with gaps, averaged over completed copies of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.estimation.regression import Prediction
from prespec.imputation.equations import DRAWS
from prespec.plan.schema.model import Model
from prespec.prediction.average import Predict, link


class Imputer(Protocol):
    names: tuple[str, ...]

    def copies(self, rows: AnalysisData) -> Iterator[AnalysisData]: ...


@dataclass(frozen=True)
class ImputingPredictor:
    predict: Predict
    model: Model
    imputer: Imputer

    def __call__(self, rows: AnalysisData, horizon: float | None = None) -> Prediction:
        whole = rows.complete(self.imputer.names)
        if whole.all():
            return self.predict(rows, horizon)
        parts = [self._averaged(rows.take(~whole), horizon)]
        parts += [self.predict(rows.take(whole), horizon)] if whole.any() else []
        back = np.argsort(np.argsort(whole, kind="stable"))
        linear = np.concatenate([part.linear_predictor for part in parts])[back]
        expected = [part.expected for part in parts if part.expected is not None]
        return Prediction(linear, np.concatenate(expected)[back] if expected else None)

    def _averaged(self, rows: AnalysisData, horizon: float | None) -> Prediction:
        def by_draw(batches: list[Floats]) -> Floats:
            return np.concatenate(batches).reshape(DRAWS, len(rows), *batches[0].shape[1:])

        model, found = self.model, [self.predict(batch, horizon) for batch in self.imputer.copies(rows)]
        linear = by_draw([each.linear_predictor for each in found])
        if not (batches := [each.expected for each in found if each.expected is not None]):
            return Prediction(linear.mean(axis=0), None)
        drawn = by_draw(batches)
        expected = drawn.mean(axis=0)
        if model.response.has_mean:
            return Prediction(link(model, expected), expected)
        if model.response.is_censored and not model.is_cause_specific:
            return Prediction(_giving_mean_risk(linear, drawn), expected)
        return Prediction(linear.mean(axis=0), expected)


@np.errstate(divide="ignore", invalid="ignore")
def _giving_mean_risk(linear: Floats, risk: Floats) -> Floats:
    """The log hazard ratio that gives each row the mean of its draws' risks, unless that is 0 or 1.

    The mean of the draws' own would understate a low risk, and so lower the calibration slope of a right model.
    """
    found = linear.min(axis=0) + np.log(np.log1p(-risk.mean(axis=0)) / np.log1p(-risk.min(axis=0)))
    return np.where(np.isfinite(found), found, linear.mean(axis=0))
