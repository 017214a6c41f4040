"""Residuals that are standard normal when the model is right, and their plots."""

import numpy as np
from scipy.special import betainc, expit, ndtr, ndtri, pdtr

from prespec.data.analysis_data import Floats
from prespec.estimation.diagnostics.points import scatter, smoothed
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.fitting import Fit
from prespec.estimation.influence import FULL_LEVERAGE
from prespec.files import Record

SEED = 1
TAIL = 1e-15  # nearer to 0 or 1 than this, a probability is rounding
QQ_CUTS = ndtr(np.linspace(-4, 4, 65))  # even on the plot's axis, so that the tails have groups of their own


def residual_plots(estimate: FittedRegression) -> Record:
    fit = estimate.fit
    residuals = standardised(estimate) if fit.model.family == "linear" else quantile_residuals(fit)
    if fit.model.family == "cox":
        kinds = {"martingale": martingale(fit), "deviance": cox_deviance(fit)}
    else:
        kinds = {"standardised" if fit.model.family == "linear" else "quantile": residuals}
    eta = linear_predictor(fit)
    expected = ndtri((np.arange(len(eta)) + 0.5) / len(eta))
    return {
        "scatters": {kind: scatter(eta, y) | {"smooth": smoothed(eta, y)} for kind, y in kinds.items()},
        "qq": scatter(expected, np.sort(residuals), QQ_CUTS),
    }


def linear_predictor(fit: Fit) -> Floats:
    """Rounded to hide the arithmetic's last digits, so that rows with the same predictors have the same value."""
    eta = fit.eta if fit.model.family in ("cox", "ordinal") else fit.family.predictor(fit.own, fit.eta)
    grain = 1e-9 * np.ptp(eta)
    return eta[0] + grain * np.round((eta - eta[0]) / grain) if grain else eta


def standardised(estimate: FittedRegression) -> Floats:
    """As R's rstandard; 0 for a row that the model must fit exactly."""
    fit, leverage = estimate.fit, estimate.influence.leverage
    assert leverage is not None
    residual = fit.family.y - fit.expected
    variance = fit.rows.weights @ residual**2 / (fit.family.n - len(estimate.names))
    return residual / np.sqrt(variance * np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.inf))


def martingale(fit: Fit) -> Floats:
    """Observed less expected events, which is the score of the row's linear predictor."""
    return fit.evaluation.eta_score / fit.rows.weights


def cox_deviance(fit: Fit) -> Floats:
    residual, event = martingale(fit), fit.family.y
    log_expected = np.log(np.maximum(np.where(event == 1, 1 - residual, 1), TAIL))
    return np.sign(residual) * np.sqrt(np.maximum(-2 * (residual + log_expected), 0))


def quantile_residuals(fit: Fit) -> Floats:
    """Dunn and Smyth's: the normal quantile of a point drawn within the outcome's step of its fitted distribution."""
    below, through = _step(fit)
    drawn = below + np.random.default_rng(SEED).random(len(below)) * (through - below)
    return ndtri(np.clip(drawn, TAIL, 1 - TAIL))


def _step(fit: Fit) -> tuple[Floats, Floats]:
    """The fitted chance of less than each row's outcome, and of no more than it."""
    y = fit.family.y
    if fit.model.family == "cox":
        # A censored time is known only to lie somewhere in the rest of the distribution.
        risk = -np.expm1(martingale(fit) - y)
        return risk, np.where(y == 1, risk, 1)
    return np.where(y > 0, _distribution(fit, np.maximum(y - 1, 0)), 0), _distribution(fit, y)


def _distribution(fit: Fit, y: Floats) -> Floats:
    match fit.model.family:
        case "logistic":
            return np.where(y == 1, 1, 1 - fit.expected)
        case "ordinal":
            return expit(np.append(fit.own, np.inf)[y.astype(np.intp)] - fit.eta)
        case "poisson":
            return pdtr(y, fit.expected)
        case _:
            theta = np.exp(fit.own[1])
            return betainc(theta, y + 1, theta / (theta + fit.expected))
