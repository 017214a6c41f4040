"""Linear discriminant analysis, whose posterior probability is a logistic equation."""

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.basis import find_basis
from prespec.estimation.design import Design
from prespec.estimation.likelihoods import likelihood_of
from prespec.estimation.regression import Regression
from prespec.plan.schema.model import Model


def fit_discriminant(model: Model, design: Design, rows: AnalysisData) -> Regression:
    """With the observed shares as priors and the unbiased pooled covariance, as R's MASS::lda."""
    likelihood, basis = likelihood_of(model, rows), find_basis(design, rows, orthogonal=True)
    groups = np.array([1 - likelihood.y, likelihood.y]) * rows.weights
    sizes = groups.sum(axis=1)
    means = groups @ basis.columns / sizes[:, None]
    within = basis.columns - means[likelihood.y.astype(np.intp)]
    scatter = (within.T * rows.weights) @ within
    if np.linalg.eigvalsh(scatter)[0] < 1e-10:
        raise FitFailure("separation", f"Some combination of the terms is constant at each level of {model.outcome}.")
    coordinates = (likelihood.n - 2) * np.linalg.solve(scatter, means[1] - means[0])
    slopes = basis.to_slopes(coordinates)
    intercept = likelihood.start() - means.mean(axis=0) @ coordinates - basis.centre @ slopes
    return Regression.of(model, design, rows, likelihood, intercept, slopes)
