"""Deviance, as glmnet measures it."""

import numpy as np
from scipy.special import gammaln, xlogy

from prespec.data.rows import Floats, Rows
from prespec.models.families.bind import outcome_of
from prespec.plan.schema.model import Model

LEAST_PROBABILITY = 1e-5  # so that one confident mistake cannot decide a cross-validation


def row_deviance(model: Model, y: Floats, expected: Floats) -> Floats:
    """Each row's, for one copy of it, in a linear, logistic or Poisson model."""
    if model.family == "linear":
        return (y - expected) ** 2
    if model.family == "logistic":
        return -2 * np.log(np.clip(np.abs(1 - y - expected), LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))
    return 2 * (xlogy(y, y) - xlogy(y, expected) - y + expected)


def saturated_loglik(model: Model, rows: Rows, weights: Floats) -> Floats:
    """That of a model which fits every row exactly, for each member of a batch of weights."""
    y = outcome_of(model, rows)
    if model.family == "poisson":
        return weights @ (xlogy(y, y) - y - gammaln(y + 1))
    if model.family != "cox":
        return np.zeros(len(weights))
    tied = rows.groups([*model.strata, str(model.time)])
    deaths = np.array([np.bincount(tied, member * y) for member in weights])
    # A lone death adds nothing.
    deaths = deaths[:, deaths.max(axis=0) > 1]
    return -(xlogy(deaths, deaths) if model.ties == "breslow" else gammaln(deaths + 1)).sum(axis=1)
