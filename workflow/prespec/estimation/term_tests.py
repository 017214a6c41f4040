"""Tests that some slopes are all zero, given the others."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import null_space

from prespec.data.analysis_data import Floats, Index
from prespec.estimation.fitting import Fit
from prespec.estimation.newton import TOLERANCE, maximise
from prespec.estimation.small_samples import as_f_statistic
from prespec.estimation.wald import chi_squared_test, joint_test
from prespec.files import Record

if TYPE_CHECKING:
    from prespec.estimation.estimate import FittedRegression


def drop_columns(estimate: FittedRegression, columns: Index) -> Record:
    """F for a linear model, else likelihood ratio; Wald where errors are robust, as the likelihood is not trusted."""
    fit = estimate.fit
    kept, dropped = _split(fit, columns)
    contrasts = np.hstack([np.zeros((dropped.shape[1], len(fit.own))), dropped.T])
    robust = estimate.standard_errors != "model"
    if fit.firth:
        statistic = fit.firth.deviance_without(contrasts)
        return chi_squared_test(statistic, len(contrasts)) | {"test": "penalised_likelihood_ratio"}
    if robust or fit.model.family == "linear":
        statistic = _wald_statistic(dropped.T @ fit.coordinates, contrasts @ estimate.coordinate_root)
        weights = estimate.on_slopes(np.eye(len(fit.coordinates))[columns])
        return estimate.reference.test(weights, statistic) | {"test": "wald" if robust else "f"}
    statistic = 2 * (fit.evaluation.loglik - _restricted_loglik(estimate, kept, contrasts))
    if np.isfinite(estimate.residual_df):
        statistic = as_f_statistic(statistic, float(fit.family.n), estimate.residual_df)
    return joint_test(statistic, len(contrasts), estimate.residual_df) | {"test": "likelihood_ratio"}


def _split(fit: Fit, columns: Index) -> tuple[Floats, Floats]:
    """Orthonormal bases, in the fit's coordinates, of the model without these columns and of what they add to it."""
    assert fit.basis.triangle is not None
    others = np.delete(fit.basis.triangle, columns, axis=1)
    rotation = np.linalg.qr(others, mode="complete").Q
    return rotation[:, : others.shape[1]], rotation[:, others.shape[1] :]


def _wald_statistic(values: Floats, root: Floats) -> float:
    """NaN where the covariance is singular, as it is with fewer clusters than coefficients."""
    directions, spreads, _ = np.linalg.svd(root, full_matrices=False)
    if spreads[-1] <= 1e-9 * spreads[0]:
        return np.nan
    return float(np.sum((values @ directions / spreads) ** 2))


def _restricted_loglik(estimate: FittedRegression, kept: Floats, contrasts: Floats) -> float:
    fit = estimate.fit
    if not fit.theta_is_infinite and (loglik := _with_full_information(estimate, contrasts)) is not None:
        return loglik
    return maximise(fit.family, (kept.T @ fit.basis.columns.T).T).loglik


def _with_full_information(estimate: FittedRegression, contrasts: Floats) -> float | None:
    """Climbs with the full model's information, which spares a large sample the dearest part of each Newton step.

    None where the dropped effect is so large that this information no longer leads uphill quickly.
    """
    fit, root, own = estimate.fit, estimate.coordinate_root, len(estimate.fit.own)
    if np.isfinite(estimate.residual_df):
        root = root * np.sqrt(estimate.residual_df / fit.family.n)
    free = root @ null_space(contrasts @ root)
    parameters = fit.parameters - root @ np.linalg.lstsq(contrasts @ root, contrasts @ fit.parameters)[0]
    previous = np.inf
    while True:
        with np.errstate(all="ignore"):
            here = fit.family.evaluate(parameters[:own], fit.basis.columns @ parameters[own:])
            step = np.concatenate([here.own_score, here.eta_score @ fit.basis.columns]) @ free
            remaining = step @ step
        if not (np.isfinite(here.loglik) and remaining < previous / 4):
            return None
        if remaining < TOLERANCE:
            return float(here.loglik)
        parameters, previous = parameters + free @ step, remaining
