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
        def mean(batches: list[Floats]) -> Floats:
            return np.concatenate(batches).reshape(DRAWS, len(rows), *batches[0].shape[1:]).mean(axis=0)

        found = [self.predict(batch, horizon) for batch in self.imputer.copies(rows)]
        linear = mean([each.linear_predictor for each in found])
        if not (batches := [each.expected for each in found if each.expected is not None]):
            return Prediction(linear, None)
        expected = mean(batches)
        return Prediction(link(self.model, expected) if self.model.response.has_mean else linear, expected)
