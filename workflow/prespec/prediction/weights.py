"""The weights of an average: from an information criterion, or by stacking."""

from collections.abc import Callable

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.errors import FitFailure
from prespec.estimation.bind import bind_family
from prespec.estimation.criteria import information_criterion
from prespec.estimation.regression import Regression
from prespec.families.glm import GLM
from prespec.families.likelihood import Likelihood
from prespec.plan.schema.model import Model
from prespec.prediction.deviance import NO_PARAMETERS, moderated, row_deviance

NEGLIGIBLE = 1e-8
Loss = Callable[[Floats], tuple[float, Floats]]


def criterion_of(name: str, regression: Regression, rows: AnalysisData) -> float:
    family, own = bind_family(regression.model, rows), np.array([*regression.own.values()])
    loglik = family.evaluate(own, regression.design.matrix(rows) @ regression.slopes).loglik
    return information_criterion(name, family, -2 * float(loglik), len(regression.slopes))


def criterion_weights(criteria: Floats) -> Floats:
    support = np.exp((criteria.min() - criteria) / 2)
    return support / support.sum()


def stacking_weights(model: Model, rows: AnalysisData, held_out: Floats) -> tuple[Floats, Floats]:
    """The weights, none negative and with sum 1, that minimise the deviance of these held-out predictions.

    Returns them with each candidate's own deviance.
    """
    from scipy.optimize import minimize

    family = bind_family(model, rows)
    held_out, loss, count = moderated(family, held_out), _deviance(family), len(held_out)
    with np.errstate(all="ignore"):
        alone = np.array([loss(predictions)[0] for predictions in held_out])
    if not np.isfinite(alone).all():
        raise FitFailure("no convergence", "A candidate's cross-validated deviance is infinite.")
    scale = alone.min() or 1.0

    def objective(weights: Floats) -> tuple[float, Floats]:
        deviance, slope = loss(weights @ held_out)
        return deviance / scale, held_out @ slope / scale

    # Starting at the best candidate keeps a wild one from setting the scale of the search.
    start = (alone == alone.min()) / np.count_nonzero(alone == alone.min())
    whole = {"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like}
    bounds, options = [(0, 1)] * count, {"ftol": 1e-13, "maxiter": 500}
    found = minimize(objective, start, jac=True, method="SLSQP", bounds=bounds, constraints=whole, options=options)
    weights = np.where(found.x > NEGLIGIBLE, found.x, 0)
    if not weights.any() or not objective(weights / weights.sum())[0] <= 1 + 1e-6:
        raise FitFailure("no convergence", "The search for stacking weights did not converge.")
    return weights / weights.sum(), alone


def _deviance(family: Likelihood) -> Loss:
    """The mean deviance (for Cox, by event) of what an average averages, and its derivative by each row's value."""
    saturated, shares = family.saturated_loglik(), family.weights / family.n

    def of_hazards(eta: Floats) -> tuple[float, Floats]:
        here, events = family.evaluate(np.empty(0), eta), family.events or 1
        return float(2 * (saturated - here.loglik) / events), -2 * here.eta_score / events

    if not isinstance(family, GLM):
        return of_hazards

    def of_means(mean: Floats) -> tuple[float, Floats]:
        slope = 2 * shares * (mean - family.y) / family.variance(mean, NO_PARAMETERS)
        return float(shares @ row_deviance(family, family.y, mean)), slope

    return of_means
