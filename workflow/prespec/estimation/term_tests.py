"""Tests that some slopes of a fit are all zero, given the others."""

import numpy as np
from scipy.linalg import null_space

from prespec.data.analysis_data import Floats, Index
from prespec.estimation.fitting import Fit
from prespec.estimation.newton import TOLERANCE, maximise
from prespec.estimation.wald import inverse_root


def contrasts_of(fit: Fit, columns: Index) -> Floats:
    """Orthonormal rows, on the fit's parameters, that are zero just where these columns' slopes are."""
    dropped = _split(fit, columns)[1]
    return np.hstack([np.zeros((dropped.shape[1], len(fit.nuisance))), dropped.T])


def likelihood_ratio(fit: Fit, columns: Index) -> float:
    loglik = None if fit.is_on_boundary else _with_full_information(fit, contrasts_of(fit, columns))
    if loglik is None:
        loglik = maximise(fit.likelihood, (_split(fit, columns)[0].T @ fit.basis.columns.T).T).loglik
    return 2 * (fit.evaluation.loglik - loglik)


def _split(fit: Fit, columns: Index) -> tuple[Floats, Floats]:
    """Orthonormal bases, in the fit's coordinates, of the model without these columns and of what they add to it."""
    assert fit.basis.triangle is not None
    others = np.delete(fit.basis.triangle, columns, axis=1)
    rotation = np.linalg.qr(others, mode="complete").Q
    return rotation[:, : others.shape[1]], rotation[:, others.shape[1] :]


def _with_full_information(fit: Fit, contrasts: Floats) -> float | None:
    """Climbs with the full model's information, which spares a large sample the dearest part of each Newton step.

    None where the dropped effect is so large that this information no longer leads uphill quickly.
    """
    root, nuisance = inverse_root(fit.information), len(fit.nuisance)
    free = root @ null_space(contrasts @ root)
    parameters = fit.parameters - root @ np.linalg.lstsq(contrasts @ root, contrasts @ fit.parameters)[0]
    previous = np.inf
    while True:
        with np.errstate(all="ignore"):
            here = fit.likelihood.evaluate(parameters[:nuisance], fit.basis.columns @ parameters[nuisance:])
            step = np.concatenate([here.nuisance_score, here.eta_score @ fit.basis.columns]) @ free
            remaining = step @ step
        if not (np.isfinite(here.loglik) and remaining < previous / 4):
            return None
        if remaining < TOLERANCE:
            return float(here.loglik)
        parameters, previous = parameters + free @ step, remaining
