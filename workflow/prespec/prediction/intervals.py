"""The confidence interval of each row's risk, from an exported model."""

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.estimation.baseline import baseline_of
from prespec.estimation.regression import Prediction
from prespec.prediction.restore import regressions_of
from prespec.results.new_rows import CoefficientCovariance
from prespec.results.prediction import ExportedModel


def risk_limits(stored: ExportedModel, rows: AnalysisData, prediction: Prediction, horizon: float | None) -> Floats:
    """Lower and upper, by rows: symmetric in the linear predictor, or in the log cumulative hazard.

    They are NaN for a row with gaps, and where the row's baseline has no variance at this horizon.
    """
    covariance, (regression,) = stored.covariance, regressions_of(stored)
    assert isinstance(covariance, CoefficientCovariance) and prediction.expected is not None
    design, size = regression.design, len(covariance.names)
    columns = dict(zip(design.names, design.matrix(rows).T, strict=True)) | {"intercept": np.ones(len(rows))}
    X, V = np.reshape([columns[name] for name in covariance.names], (size, len(rows))).T, np.array(covariance.matrix)
    sides = np.array([[-1], [1]]) * covariance.critical_value
    if not stored.response.is_censored:
        return regression.expected(prediction.linear_predictor + sides * np.sqrt((X @ V * X).sum(axis=1)))
    least, centres = np.full(len(stored.baselines), np.nan), np.zeros((len(stored.baselines), size))
    for at, baseline in enumerate(stored.baselines):
        if variance := next((each.variance for each in baseline.survival if each.time == horizon), None):
            least[at], centres[at] = variance.least, variance.centre
    stratum = baseline_of(regression.baselines, rows)
    X = X - centres[stratum]
    se = np.sqrt(least[stratum] + (X @ V.reshape(size, size) * X).sum(axis=1))
    hazards = np.array([each.at(horizon or 0) for each in regression.baselines])[stratum]
    return -np.expm1(-hazards * np.exp(prediction.linear_predictor + sides * se))
