"""The score test that an ordinal model's slopes are the same at every cut-point, with the expected information."""

import numpy as np
from scipy.special import expit

from prespec.data.rows import Floats
from prespec.files import Record
from prespec.models.diagnostics.score_test import score_test
from prespec.models.fitting import Fit
from prespec.models.scores import cut_point_scores


def proportional_odds(fit: Fit) -> Record:
    """The alternative has an intercept and slopes for each cut-point, in that order."""
    cuts, slopes = len(fit.own), len(fit.coordinates)
    columns = np.vstack([np.full(len(fit.eta), len(fit.eta) ** -0.5), fit.basis.columns.T])
    score = (cut_point_scores(fit.family, fit.own, fit.eta) @ columns.T).ravel()
    information = _information(fit, columns)

    intercept, others = np.eye(slopes + 1)[:, :1], np.eye(slopes + 1)[:, 1:]
    fitted = np.hstack([np.kron(np.eye(cuts), intercept), np.kron(np.ones((cuts, 1)), others)])
    cross = information @ fitted
    variance = information - cross @ np.linalg.solve(fitted.T @ cross, cross.T)

    def test(directions: Floats) -> Record:
        return score_test(score, variance, np.kron(np.eye(cuts)[:, 1:], others @ directions).astype(np.float64))

    return {"terms": {term: test(fit.directions(term)) for term in fit.design.terms}, "global": test(np.eye(slopes))}


def _information(fit: Fit, columns: Floats) -> Floats:
    """A level's probability depends on its two cut-points alone, so only neighbouring blocks meet."""
    size, edges = len(columns), np.concatenate([[-np.inf], fit.own, [np.inf]])
    information = np.zeros((len(edges), size, len(edges), size))
    for level in range(len(edges) - 1):
        low, high = edges[level] - fit.eta, edges[level + 1] - fit.eta
        weight = fit.rows.weights / np.maximum(expit(high) * expit(-low) * -np.expm1(low - high), 1e-300)
        slope = {level: -expit(low) * expit(-low), level + 1: expit(high) * expit(-high)}
        for first, second in ((level, level), (level, level + 1), (level + 1, level + 1)):
            information[first, :, second] += (columns * (weight * slope[first] * slope[second])) @ columns.T
        information[level + 1, :, level] = information[level, :, level + 1]
    return information[1:-1, :, 1:-1].reshape(len(fit.own) * size, -1)
