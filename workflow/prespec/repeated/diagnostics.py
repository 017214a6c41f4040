"""What the fitted covariance shows, and the residuals that it makes independent."""

from collections.abc import Iterator

import numpy as np

from prespec.arrays import Floats
from prespec.estimation.diagnostics.residuals import plots_against
from prespec.plan.schema.repeated import STRUCTURE_WORDS, Repeated, StructureName
from prespec.repeated.layout import VisitLayout
from prespec.repeated.reml import unexplained_share
from prespec.results.base import Check
from prespec.results.diagnostics import ResidualPlots

NEAR_BOUNDARY = 1e-3  # of a visit's variance, left unexplained by the earlier visits


def covariance_checks(planned: Repeated, used: StructureName, matrices: Floats) -> Iterator[Check]:
    message = f"The {STRUCTURE_WORDS[used]} covariance converged: the score is zero, and the information is positive."
    if fell_back := used != planned.covariance[0]:
        message = (
            f"The {STRUCTURE_WORDS[planned.covariance[0]]} covariance gave no estimate, so the {STRUCTURE_WORDS[used]} "
            "one is used, as planned. The standard errors assume that it is the true structure."
        )
    yield Check.of("Covariance structure", fell_back, message)
    if unexplained_share(matrices, matrices.diagonal(axis1=1, axis2=2)) < NEAR_BOUNDARY:
        message = (
            "The outcome at some visit is all but determined by the earlier ones, so its own variance is close to the "
            "boundary of zero. Values that were carried forward would do this."
        )
        yield Check.of("Variance at its boundary", True, message)
    elif used.startswith("compound_symmetry") and (matrices[:, 0, 1] <= 0).any():
        message = (
            "The correlation between visits is not positive, so the variance between participants is at or beyond its "
            "boundary of zero. It is used as estimated; a random intercept would hold it at zero."
        )
        yield Check.of("Variance at its boundary", True, message)


def residual_diagnostics(layout: VisitLayout, matrices: Floats, fitted: Floats, y: Floats) -> ResidualPlots:
    """Each residual given the participant's earlier ones, in its standard deviations: R's "normalized" residuals."""
    kinds, kind = np.unique(np.column_stack([layout.group, layout.seen]), axis=0, return_inverse=True)
    both = (kinds[:, 1:, None] & kinds[:, None, 1:]).astype(bool)
    factors = np.linalg.cholesky(np.where(both, matrices[kinds[:, 0]], np.eye(len(layout.visits))))
    residuals = np.zeros(layout.seen.shape)
    residuals[layout.participant, layout.visit] = y - fitted
    normalised = (np.linalg.inv(factors)[kind] @ residuals[:, :, None])[layout.participant, layout.visit, 0]
    return plots_against(fitted, {"normalised": normalised}, normalised)
