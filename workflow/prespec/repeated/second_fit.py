"""Double programming: plain generalised least squares on the participants' own rows must confirm the fit.

It uses no stand-ins and no analytic derivative. Along a few directions that mix all the covariance parameters, its
likelihood must be level and have the reported curvature, and its covariance must move as the degrees of freedom and
Kenward and Roger's adjustment assume.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from prespec.arrays import Floats, Index
from prespec.estimation.second_fit import PROBE, TOLERANCE, Disagreement
from prespec.families.second_fit import ROUNDING
from prespec.repeated.layout import VisitLayout
from prespec.repeated.likelihood import RestrictedLikelihood
from prespec.results.fit import SecondFit

PROGRAM = "generalised least squares in SciPy"
DIRECTIONS = 2
SEED = 1


class _Solution(NamedTuple):
    loglik: float
    shift: Floats  # from the reported coefficients
    covariance: Floats


class _LeastSquares:
    """Of the reported residuals, in coordinates where the reported covariance is I."""

    def __init__(self, fit: RestrictedLikelihood, layout: VisitLayout, X: Floats, y: Floats) -> None:
        values = np.column_stack([X @ fit.covariance_root, y - X @ fit.coefficients])
        self.size, self.rescaling = X.shape, np.linalg.slogdet(fit.covariance_root).logabsdet
        row = np.zeros(layout.seen.shape, dtype=np.intp)
        row[layout.participant, layout.visit] = np.arange(len(y))
        kinds, kind = np.unique(np.column_stack([layout.group, layout.seen]), axis=0, return_inverse=True)
        self.blocks: list[tuple[int, Index, Floats]] = []
        for at, (group, *seen) in enumerate(kinds):
            visits = np.flatnonzero(seen)
            self.blocks.append((group, visits, values[row[kind == at][:, visits].T]))

    def solve(self, matrices: Floats) -> _Solution:
        rows, columns = self.size
        products, deviance = np.zeros((columns + 1, columns + 1)), (rows - columns) * math.log(2 * math.pi)
        for group, visits, values in self.blocks:
            factor = cholesky(matrices[group][visits[:, None], visits], lower=True, check_finite=False)
            whitened = solve_triangular(factor, values.reshape(len(visits), -1), lower=True, check_finite=False)
            whitened = whitened.reshape(-1, columns + 1)
            products += whitened.T @ whitened
            deviance += 2 * values.shape[1] * np.log(factor.diagonal()).sum()
        covariance = np.linalg.inv(products[:-1, :-1])
        shift = covariance @ products[:-1, -1]
        deviance += products[-1, -1] - shift @ products[:-1, -1] - np.linalg.slogdet(covariance).logabsdet
        return _Solution(self.rescaling - deviance / 2, shift, covariance)


def confirm(fit: RestrictedLikelihood, parameter_root: Floats, layout: VisitLayout, X: Floats, y: Floats) -> SecondFit:
    """Raises Disagreement. Each participant counts once."""
    other = _LeastSquares(fit, layout, X, y)
    top = other.solve(fit.matrices)
    differences = {
        "estimates": np.abs(top.shift).max(),
        "standard_errors": np.abs(top.covariance - np.eye(len(top.shift))).max() / 2,
        "likelihood": abs(top.loglik - fit.loglik),
    }
    shortest = PROBE
    for direction in np.random.default_rng(SEED).normal(size=(DIRECTIONS, len(parameter_root))):
        step, found = _probe(fit, other, top, parameter_root @ direction / np.linalg.norm(direction))
        differences |= {name: np.maximum(each, differences.get(name, 0)) for name, each in found.items()}
        shortest = min(shortest, step)
    conditioning = max(np.linalg.cond(each / np.sqrt(np.outer(*[each.diagonal()] * 2))) for each in fit.matrices)
    tolerance = TOLERANCE + ROUNDING * (abs(fit.loglik) + len(y) + conditioning) / shortest**2 / 10
    if not all(difference <= tolerance for difference in differences.values()):
        listed = ", ".join(f"{name} by {difference:.3g}" for name, difference in differences.items())
        raise Disagreement(
            f"prespec and {PROGRAM} disagree on the mixed model ({listed}), so no result is reported. This is a fault "
            "in the software: please report it, with the plan."
        )
    return SecondFit(program=PROGRAM, method="likelihood", differences=differences, tolerance=tolerance)


def _probe(
    fit: RestrictedLikelihood, other: _LeastSquares, top: _Solution, axis: Floats
) -> tuple[float, dict[str, float]]:
    """`axis` is one standard error long. The step is shortened until it changes no matrix by more than a little."""
    moves, structure = axis.reshape(fit.parameters.shape), fit.structure
    pairs = zip(moves, fit.parameters, strict=True)
    tangent = np.array([np.tensordot(move, structure.derivatives(own), 1) for move, own in pairs])
    relative = np.abs(np.linalg.eigvals(np.linalg.solve(fit.matrices, tangent))).max()
    step = PROBE / max(1.0, 10 * relative)
    up, down = (
        other.solve(np.array([structure.matrix(own) for own in fit.parameters + way * moves])) for way in (step, -step)
    )
    # The linear form of the adjustment follows the tangent, not the structure's own curve.
    ahead, behind = (other.solve(fit.matrices + way * tangent).covariance for way in (step, -step))
    slope = (up.covariance - down.covariance) / (2 * step) - np.tensordot(axis, fit.derivatives.of_covariance, 1)
    bend = (ahead + behind - 2 * top.covariance) / step**2 + fit.variance_inflation(np.outer(axis, axis))
    return step, {
        "covariance_parameters": abs(up.loglik - down.loglik) / (2 * step),
        "information": abs((up.loglik + down.loglik - 2 * top.loglik) / step**2 + 1) / 2,
        "small_sample": max(np.abs(slope).max(), np.abs(bend).max()) / max(1.0, relative) ** 2,
    }
