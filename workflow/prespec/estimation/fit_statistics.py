"""How well a model fits as a whole."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from prespec.estimation.clusters import FULL_LEVERAGE
from prespec.estimation.criteria import information_criterion
from prespec.estimation.wald import inverse_root
from prespec.files import Record

if TYPE_CHECKING:
    from prespec.estimation.estimate import FittedRegression


def fit_statistics(estimate: FittedRegression) -> Record:
    fit = estimate.fit
    family, loglik = fit.model.family, float(fit.evaluation.loglik)
    record: Record = {
        "loglik": loglik,
        **{name: information_criterion(name, fit.family, -2 * loglik, len(fit.coordinates)) for name in ("aic", "bic")},
        "parameters": len(estimate.names),
        "df": estimate.residual_df,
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


def _least_squares(estimate: FittedRegression) -> Record:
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
