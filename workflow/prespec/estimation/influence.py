"""How far each row moves the estimates, and the robust covariances that are sums of those moves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prespec.data.analysis_data import Floats, Index
from prespec.errors import FitFailure
from prespec.estimation.clusters import FULL_LEVERAGE, cluster_totals
from prespec.estimation.fitting import Fit
from prespec.estimation.scores import row_scores
from prespec.estimation.wald import inverse_root
from prespec.estimation.working import working_weights
from prespec.families.likelihood import bordered


@dataclass(frozen=True)
class Influence:
    """In the fit's coordinates. A row of weight k stands for k copies, and its measures are those of one copy."""

    fit: Fit

    @cached_property
    def working_weights(self) -> Floats | None:
        return working_weights(self.fit)

    @cached_property
    def root(self) -> Floats:
        """Of the inverse information; for a negative binomial, the expected information with theta held, as in R."""
        fit = self.fit
        if fit.model.family != "negative_binomial":
            return inverse_root(fit.information)
        assert self.working_weights is not None
        curvature = fit.rows.weights * self.working_weights
        cross, corner = np.stack([curvature, 0 * curvature]), np.diag([curvature.sum(), 1])
        return inverse_root(bordered(fit.basis.columns, curvature, cross, corner))

    @cached_property
    def leverage(self) -> Floats | None:
        """The diagonal of the hat matrix, which Cox and ordinal models lack."""
        if self.working_weights is None:
            return None
        whitened = self.fit.basis.columns @ self.root[len(self.fit.own) :]
        whitened += self.root[0]
        return self.working_weights * np.einsum("ij,ij->i", whitened, whitened)

    def whitened(self, deleted: bool) -> Floats:
        """Parameters by rows, such that `root @` it is each row's pull on the estimates.

        With `deleted` the pull is divided by 1 - leverage, which makes it the effect of leaving the row out.
        """
        fit = self.fit
        scores = row_scores(fit.family, fit.own, fit.eta, fit.basis.columns)
        scores /= fit.rows.weights
        if deleted and self.leverage is not None:
            scores /= np.where(self.leverage < FULL_LEVERAGE, 1 - self.leverage, np.inf)
        return self.root.T @ scores

    def dfbeta(self, deleted: bool = True) -> Floats:
        """The regression's parameters by rows: each estimate less what it would be without the row, in one step."""
        return (self.fit.to_parameters @ self.root) @ self.whitened(deleted)

    def cooks_distance(self) -> Floats:
        """As R's for the families with leverage; for the others, the same quadratic form of dfbeta."""
        fit, whitened = self.fit, self.whitened(deleted=True)
        count = len(whitened) - (fit.model.family == "negative_binomial")
        unbiased = 1 - count / fit.family.n if fit.model.family == "linear" else 1
        return np.einsum("ij,ij->j", whitened, whitened) * unbiased / max(count, 1)

    def require_residuals(self) -> None:
        if self.leverage is not None and (alone := int((self.leverage >= FULL_LEVERAGE).sum())):
            raise FitFailure(
                "leverage of 1",
                f"HC3 standard errors are undefined, because {alone} of the rows each decide a coefficient alone, as "
                "the only row of a level does. Merge such levels, or remove model.small_sample: none.",
            )

    def robust_root(self) -> Floats:
        """HC3; where there is no leverage, the plain sandwich, which for Cox is Lin and Wei's."""
        whitened = self.whitened(deleted=True)
        whitened *= np.sqrt(self.fit.rows.weights)
        return self.root @ square_root(whitened @ whitened.T)

    def cluster_root(self, cluster: Index) -> Floats:
        """With the small-sample factors of sandwich::vcovCL and Stata, and for Cox with none, as coxph."""
        fit = self.fit
        pulls = cluster_totals(fit.rows.weights * self.whitened(deleted=False), cluster)
        count = pulls.shape[1]
        factor = 1 if fit.model.family == "cox" else count / (count - 1)
        if fit.model.family == "linear":
            factor *= (fit.family.n - 1) / (fit.family.n - len(pulls))
        return self.root @ square_root(factor * pulls @ pulls.T)


def square_root(matrix: Floats) -> Floats:
    """By eigenvalues, since with few clusters the matrix is singular."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(np.where(values > 1e-13 * values.max(initial=0), values, 0))
