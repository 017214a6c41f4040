"""The weights of an average: from an information criterion, or by stacking."""

from collections.abc import Callable

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.errors import FitFailure
from prespec.estimation.criteria import information_criterion
from prespec.estimation.likelihoods import likelihood_of
from prespec.estimation.regression import Regression
from prespec.families.glm import GLM
from prespec.families.likelihood import Likelihood
from prespec.plan.schema.model import Model
from prespec.prediction.deviance import NO_PARAMETERS, moderated, row_deviance

NEGLIGIBLE = 1e-8
Loss = Callable[[Floats], tuple[float, Floats]]


def criterion_of(name: str, regression: Regression, rows: AnalysisData) -> float:
    likelihood, nuisance = likelihood_of(regression.model, rows), np.array([*regression.nuisance.values()])
    loglik = likelihood.evaluate(nuisance, regression.design.matrix(rows) @ regression.slopes).loglik
    return information_criterion(name, likelihood, -2 * float(loglik), len(regression.slopes))


def stacking_weights(
    model: Model, rows: AnalysisData, held_out: Floats, charges: Floats | None = None
) -> tuple[Floats, Floats]:
    """The weights, none negative and with sum 1, that minimise the deviance of these held-out predictions.

    Returns them with each candidate's own deviance. Any `charges` are added to those, and to the average's by weight.
    """
    from scipy.optimize import minimize

    likelihood = likelihood_of(model, rows)
    held_out, loss, count = moderated(likelihood, held_out), _deviance(likelihood), len(held_out)
    charged = np.zeros(count) if charges is None else charges
    with np.errstate(all="ignore"):
        alone = np.array([loss(predictions)[0] for predictions in held_out]) + charged
    if not np.isfinite(alone).all():
        raise FitFailure("no convergence", "A candidate's cross-validated deviance is infinite.")
    scale = alone.min() or 1.0

    def objective(weights: Floats) -> tuple[float, Floats]:
        deviance, slope = loss(weights @ held_out)
        return (deviance + float(weights @ charged)) / scale, (held_out @ slope + charged) / scale

    # Starting at the best candidate keeps a wild one from setting the scale of the search.
    start = (alone == alone.min()) / np.count_nonzero(alone == alone.min())
    whole = {"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like}
    bounds, options = [(0, 1)] * count, {"ftol": 1e-13, "maxiter": 500}
    found = minimize(objective, start, jac=True, method="SLSQP", bounds=bounds, constraints=whole, options=options)
    weights = np.where(found.x > NEGLIGIBLE, found.x, 0)
    if not weights.any() or not objective(weights / weights.sum())[0] <= 1 + 1e-6:
        raise FitFailure("no convergence", "The search for stacking weights did not converge.")
    return weights / weights.sum(), alone


def _deviance(likelihood: Likelihood) -> Loss:
    """The mean deviance (for Cox, by event) of what an average averages, and its derivative by each row's value."""
    saturated, shares = likelihood.saturated_loglik(), likelihood.weights / likelihood.n

    def of_hazards(eta: Floats) -> tuple[float, Floats]:
        here, events = likelihood.evaluate(np.empty(0), eta), likelihood.events or 1
        return float(2 * (saturated - here.loglik) / events), -2 * here.eta_score / events

    if not isinstance(likelihood, GLM):
        return of_hazards

    def of_means(mean: Floats) -> tuple[float, Floats]:
        slope = 2 * shares * (mean - likelihood.y) / likelihood.variance(mean, NO_PARAMETERS)
        return float(shares @ row_deviance(likelihood, likelihood.y, mean)), slope

    return of_means
