"""The weighted average of several models' predictions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.estimation.baseline import Baseline, estimate_baselines, risk_by
from prespec.estimation.likelihoods import likelihood_class, likelihood_of
from prespec.estimation.regression import Prediction
from prespec.families.glm import GLM
from prespec.plan.schema.model import Model

Predict = Callable[[AnalysisData, float | None], Prediction]


def link(model: Model, expected: Floats) -> Floats:
    likelihood = likelihood_class(model)
    assert issubclass(likelihood, GLM)
    if model.response.predicts == "risk":
        expected = np.clip(expected, 1e-300, 1 - 1e-16)
    return likelihood.link.function(expected)


def averaged_part(model: Model, prediction: Prediction) -> Floats:
    """Means, probabilities and counts are averaged. For Cox models it is log hazard ratios, which need no horizon."""
    if prediction.expected is None or model.response.is_censored:
        return prediction.linear_predictor
    return prediction.expected


@dataclass(frozen=True)
class ModelAverage:
    model: Model
    members: Mapping[str, Predict]
    weights: Mapping[str, float]  # of those members that have any
    baselines: tuple[Baseline, ...] = ()  # of the averaged linear predictor

    @classmethod
    def of(cls, model: Model, members: Mapping[str, Predict], weights: Floats, rows: AnalysisData) -> "ModelAverage":
        average = cls(model, members, {id: float(each) for id, each in zip(members, weights, strict=True) if each})
        if not model.response.is_censored:
            return average
        eta = average.predict(rows).linear_predictor
        return replace(average, baselines=estimate_baselines(model, likelihood_of(model, rows), eta, rows))

    def predict(self, rows: AnalysisData, horizon: float | None = None) -> Prediction:
        parts = [averaged_part(self.model, self.members[id](rows, None)) for id in self.weights]
        mean = np.array([*self.weights.values()]) @ parts
        if not self.model.response.is_censored:
            return Prediction(link(self.model, mean), mean)
        return Prediction(mean, None if horizon is None else risk_by(horizon, self.baselines, rows, mean))
