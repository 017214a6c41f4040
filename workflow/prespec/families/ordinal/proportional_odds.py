"""The score test that an ordinal model's slopes are the same at every cut-point, as SAS's PROC LOGISTIC gives it."""

import numpy as np
from scipy.special import expit

from prespec.data.analysis_data import Floats, Index
from prespec.estimation.diagnostics.score_test import clustered_score_test, score_test
from prespec.estimation.fitting import Fit
from prespec.estimation.wald import chi_squared_test
from prespec.kernels.totals import cluster_totals
from prespec.results.diagnostics import AssumptionTests
from prespec.results.estimates import JointTest


def proportional_odds(fit: Fit, cluster: Index | None = None) -> AssumptionTests:
    """The alternative has an intercept and slopes for each cut-point, in that order."""
    cuts, slopes = len(fit.nuisance), len(fit.coordinates)
    columns = np.vstack([np.full(len(fit.eta), len(fit.eta) ** -0.5), fit.basis.columns.T])
    by_cut = fit.likelihood.row_scores(fit.nuisance, fit.eta, fit.basis.columns[:, :0])
    score = (by_cut @ columns.T).ravel()
    information = _information(fit, columns)

    intercept, others = np.eye(slopes + 1)[:, :1], np.eye(slopes + 1)[:, 1:]
    fitted = np.hstack([np.kron(np.eye(cuts), intercept), np.kron(np.ones((cuts, 1)), others)])
    cross = information @ fitted
    through_fitted = np.linalg.solve(fitted.T @ cross, cross.T).T
    variance = information - through_fitted @ cross.T
    if cluster is not None:
        totals = np.vstack([cluster_totals(each * columns, cluster) for each in by_cut])
        totals -= through_fitted @ (fitted.T @ totals)

    def test(directions: Floats) -> JointTest:
        free = np.kron(np.eye(cuts)[:, 1:], others @ directions).astype(np.float64)
        if cluster is not None:
            return clustered_score_test(totals, free)
        found = score_test(score, variance, free)
        # Empty cells leave some directions with no observed information, but they still count.
        return found if found.statistic is None else chi_squared_test(found.statistic, free.shape[1])

    terms = {term: test(fit.directions(term)) for term in fit.design.terms}
    return AssumptionTests(terms=terms, overall=test(np.eye(slopes)))


def _information(fit: Fit, columns: Floats) -> Floats:
    """The observed one. A row's likelihood depends on its two cut-points alone, so only neighbouring blocks meet."""
    size, edges = len(columns), np.concatenate([[-np.inf], fit.nuisance, [np.inf]])
    information = np.zeros((len(edges), size, len(edges), size))
    for level in range(len(edges) - 1):
        at_level = fit.likelihood.y == level
        X, weights, eta = columns[:, at_level], fit.rows.weights[at_level], fit.eta[at_level]
        gap = -np.expm1(edges[level] - edges[level + 1])
        shared = (X * weights) @ X.T * (1 - gap) / gap**2
        information[level, :, level + 1] = information[level + 1, :, level] = -shared
        for cut in (level, level + 1):
            density = expit(edges[cut] - eta) * expit(eta - edges[cut])
            information[cut, :, cut] += shared + (X * (weights * density)) @ X.T
    return information[1:-1, :, 1:-1].reshape(len(fit.nuisance) * size, -1)
