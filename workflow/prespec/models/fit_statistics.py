"""How well a model fits as a whole."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from prespec.files import Record
from prespec.models.influence import FULL_LEVERAGE, inverse_root

if TYPE_CHECKING:
    from prespec.models.estimate import Estimate


def fit_statistics(estimate: Estimate) -> Record:
    """AIC and BIC count every parameter, a linear model's variance too, as R's AIC() does."""
    fit = estimate.fit
    family, loglik = fit.model.family, float(fit.evaluation.loglik)
    count = len(estimate.names) + (family == "linear")
    size = fit.family.events if family == "cox" else fit.family.n
    record: Record = {
        "loglik": loglik,
        "aic": 2 * count - 2 * loglik,
        "bic": math.log(size or 1) * count - 2 * loglik,
        "parameters": len(estimate.names),
        "df": estimate.df,
        "standard_errors": estimate.standard_errors,
        "clusters": estimate.clusters,
        "firth": fit.firth is not None,
        "overall": estimate.test(fit.design.terms) if fit.design.terms else None,
    }
    if family == "linear":
        record |= _least_squares(estimate)
    if family == "negative_binomial":
        theta = math.inf if fit.theta_is_infinite else math.exp(fit.own[1])
        record |= {"theta": theta, "theta_se": theta * float(np.linalg.norm(inverse_root(fit.information)[1]))}
    return record


def _least_squares(estimate: Estimate) -> Record:
    fit, leverage = estimate.fit, estimate.influence.leverage
    assert leverage is not None
    y, weights, n = fit.family.y, fit.rows.weights, float(fit.family.n)
    residual, df = y - fit.expected, n - len(estimate.names)
    error, total = weights @ residual**2, weights @ (y - weights @ y / n) ** 2
    press = weights @ (residual / (1 - leverage)) ** 2 if leverage.max() < FULL_LEVERAGE else math.nan
    return {
        "r2": float(1 - error / total),
        "adj_r2": float(1 - error / df / (total / (n - 1))),
        "predicted_r2": float(1 - press / total),
        "sigma": math.sqrt(error / df),
    }
