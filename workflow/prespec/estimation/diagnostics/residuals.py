"""Residuals that are standard normal when the model is right, and their plots."""

import numpy as np
from scipy.special import ndtr, ndtri

from prespec.data.analysis_data import Floats
from prespec.estimation.diagnostics.points import scatter, smoothed_scatter
from prespec.estimation.fitting import Fit
from prespec.results.diagnostics import ResidualPlots

SEED = 1
TAIL = 1e-15  # nearer to 0 or 1 than this, a probability is rounding
QQ_CUTS = ndtr(np.linspace(-4, 4, 65))  # even on the plot's axis, so that the tails have groups of their own


def residual_plots(fit: Fit, by_kind: dict[str, Floats], normal: Floats) -> ResidualPlots:
    return plots_against(linear_predictor(fit), by_kind, normal)


def plots_against(eta: Floats, by_kind: dict[str, Floats], normal: Floats) -> ResidualPlots:
    """Each kind against the linear predictor, and a Q-Q plot of those that should be `normal`."""
    expected = ndtri((np.arange(len(eta)) + 0.5) / len(eta))
    scatters = {kind: smoothed_scatter(eta, y) for kind, y in by_kind.items()}
    return ResidualPlots(scatters=scatters, qq=scatter(expected, np.sort(normal), QQ_CUTS))


def linear_predictor(fit: Fit) -> Floats:
    """Rounded to hide the arithmetic's last digits, so that rows with the same predictors have the same value."""
    eta = fit.likelihood.predictor(fit.nuisance, fit.eta) if fit.model.response.has_mean else fit.eta
    grain = 1e-9 * np.ptp(eta)
    return eta[0] + grain * np.round((eta - eta[0]) / grain) if grain else eta


def quantile_residuals(fit: Fit) -> Floats:
    """Dunn and Smyth's: the normal quantile of a point drawn within the outcome's step of its fitted distribution."""
    below, through = fit.likelihood.probability_steps(fit.nuisance, fit.eta)
    drawn = below + np.random.default_rng(SEED).random(len(below)) * (through - below)
    return ndtri(np.clip(drawn, TAIL, 1 - TAIL))
