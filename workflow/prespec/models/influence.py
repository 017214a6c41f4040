"""How far each row moves the estimates, and the robust covariances that are sums of those moves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf

from prespec.data.rows import Floats
from prespec.errors import FitFailure
from prespec.models.families.base import bordered
from prespec.models.fitting import Fit
from prespec.models.scores import row_scores

FULL_LEVERAGE = 1 - 1e-9


def inverse_root(information: Floats) -> Floats:
    """The upper triangle R for which R @ R.T inverts the information."""
    if not information.size:
        return information
    factor, failed = dpotrf(information)
    if failed:
        raise FitFailure("singular design", "The information matrix is singular at the estimates.")
    return solve_triangular(factor, np.eye(len(factor)))


@dataclass(frozen=True)
class Influence:
    """In the fit's coordinates. A row of weight k stands for k copies, and its measures are those of one copy."""

    fit: Fit

    @cached_property
    def working_weights(self) -> Floats | None:
        """Those of iteratively reweighted least squares, in the families that have them."""
        fit = self.fit
        match fit.model.family:
            case "linear":
                return np.full(len(fit.rows), fit.information[0, 0] / fit.family.n)
            case "logistic":
                return fit.expected * (1 - fit.expected)
            case "poisson":
                return fit.expected
            case "negative_binomial":
                return fit.expected / (1 + fit.expected / np.exp(fit.own[1]))
        return None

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

    def robust_root(self) -> Floats:
        """HC3; where there is no leverage, the plain sandwich, which for Cox is Lin and Wei's."""
        if self.leverage is not None and (alone := int((self.leverage >= FULL_LEVERAGE).sum())):
            raise FitFailure(
                "leverage of 1",
                f"HC3 standard errors are undefined, because {alone} of the rows each decide a coefficient alone, as "
                "the only row of a level does. Merge such levels, or state model.standard_errors: model.",
            )
        whitened = self.whitened(deleted=True)
        whitened *= np.sqrt(self.fit.rows.weights)
        return self.root @ _square_root(whitened @ whitened.T)

    def cluster_root(self) -> Floats:
        """With the small-sample factors of sandwich::vcovCL and Stata, and for Cox with none, as coxph."""
        fit = self.fit
        cluster = fit.rows.groups([str(fit.model.cluster)])
        count = cluster.max() + 1
        if count < 2:
            message = f"Every row has the same {fit.model.cluster}, and cluster-robust errors need several clusters."
            raise FitFailure("one cluster", message)
        totals = [np.bincount(cluster, fit.rows.weights * pull) for pull in self.whitened(deleted=False)]
        pulls = np.reshape(totals, (-1, count))
        factor = 1 if fit.model.family == "cox" else count / (count - 1)
        if fit.model.family == "linear":
            factor *= (fit.family.n - 1) / (fit.family.n - len(pulls))
        return self.root @ _square_root(factor * pulls @ pulls.T)


def _square_root(matrix: Floats) -> Floats:
    """By eigenvalues, since with few clusters the matrix is singular."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(np.where(values > 1e-13 * values.max(initial=0), values, 0))
