"""Firth's logistic regression: the likelihood times Jeffreys's prior, whose maximum is finite under separation."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space, solve_triangular
from scipy.linalg.lapack import dpotrf
from scipy.special import expit, log_expit

from prespec.arrays import Floats
from prespec.errors import FitFailure
from prespec.families.likelihood import Likelihood
from prespec.families.second_fit import SecondLikelihood

MAX_ITERATIONS = 2000
MAX_HALVINGS = 40
MAX_MOVE = 5.0  # in the log odds, in one step
TOLERANCE = 1e-16  # on the score statistic


class Point(NamedTuple):
    parameters: Floats
    loglik: float  # penalised
    score: Floats
    curvature: Floats


class Firth:
    """Parameters are the intercept and then X's slopes. A restricted model keeps the whole model's penalty."""

    def __init__(self, likelihood: Likelihood, X: Floats) -> None:
        self.y, self.weights = likelihood.y, likelihood.weights
        self.columns = np.vstack([np.ones(len(X)), X.T])
        self.best = self._climb(np.zeros(len(self.columns)), np.eye(len(self.columns)))

    @property
    def parameters(self) -> Floats:
        return self.best.parameters

    def second_fit(self) -> SecondLikelihood:
        """statsmodels has no Firth fit, but has both parts of its objective."""
        from statsmodels.discrete.discrete_model import Logit

        model = Logit(self.y, self.columns.T, check_rank=False, hasconst=True)
        return SecondLikelihood(lambda at: model.loglike(at) + np.linalg.slogdet(-model.hessian(at)).logabsdet / 2)

    def deviance_without(self, contrasts: Floats) -> float:
        restricted = self._climb(np.zeros(len(self.columns)), null_space(contrasts))
        return 2 * (self.best.loglik - restricted.loglik)

    def limit(self, contrast: Floats, root: float) -> float:
        free, here = null_space(contrast[None]), self.best
        estimate, side = float(contrast @ here.parameters), np.sign(root)
        path = np.linalg.solve(here.curvature, contrast)
        distance, inside, outside = abs(root) * float(np.sqrt(contrast @ path)), 0.0, np.inf
        for _ in range(MAX_HALVINGS * 2):
            path = np.linalg.solve(here.curvature, contrast)
            path /= contrast @ path
            here = self._climb(here.parameters + (estimate + side * distance - contrast @ here.parameters) * path, free)
            reached = math.sqrt(max(2 * (self.best.loglik - here.loglik), 1e-20))
            if abs(reached - abs(root)) < 1e-7 or outside - inside < 1e-9 * distance:
                return float(estimate + side * distance)
            inside, outside = (distance, outside) if reached < abs(root) else (inside, distance)
            # Newton's method on the signed root, which is nearly straight; bisection where it leaves the bracket.
            slope = float(-side * (here.score @ path) / reached)
            proposed = min(distance + (abs(root) - reached) / max(slope, 1e-100), 2 * distance)
            distance = proposed if inside < proposed < outside else (inside + outside) / 2
        raise FitFailure("no convergence", "A limit of Firth's profile interval could not be found.")

    def _climb(self, start: Floats, free: Floats) -> Point:
        """The maximum over start + free @ anything."""
        here = self._at(start)
        if here is None:
            raise FitFailure("no convergence", "Firth's penalised likelihood vanishes at the starting values.")
        for _ in range(MAX_ITERATIONS):
            step = free @ np.linalg.solve(free.T @ here.curvature @ free, free.T @ here.score)
            if here.score @ step < TOLERANCE:
                return here
            here = self._advance(here, step * min(1, MAX_MOVE / np.abs(step @ self.columns).max()))
        raise FitFailure("no convergence", f"Firth's method did not converge in {MAX_ITERATIONS} iterations.")

    def _advance(self, here: Point, step: Floats) -> Point:
        for halvings in range(MAX_HALVINGS):
            there = self._at(here.parameters + step / 2**halvings)
            # Near the top the likelihood's rise is lost in rounding, and only the score can tell of an overshoot.
            level = there is not None and there.loglik >= here.loglik - 1e-10 * (1 + abs(here.loglik))
            if there is not None and level and there.score @ step > -0.5 * here.score @ step:
                return there
        raise FitFailure("no convergence", "No step from the current estimates raises Firth's penalised likelihood.")

    def _at(self, parameters: Floats) -> Point | None:
        eta = parameters @ self.columns
        risk = expit(eta)
        variance = risk * expit(-eta)
        factor, failed = dpotrf((self.columns * (self.weights * variance)) @ self.columns.T, lower=True)
        if failed:
            return None
        whitened = solve_triangular(factor, self.columns, lower=True, check_finite=False)
        leverage = self.weights * variance * np.einsum("ij,ij->j", whitened, whitened)
        # The penalty acts as if each row had half its leverage added to both its events and its non-events.
        return Point(
            parameters,
            float(self.weights @ log_expit((2 * self.y - 1) * eta) + np.log(factor.diagonal()).sum()),
            self.columns @ (self.weights * (self.y - risk) + leverage * (0.5 - risk)),
            (self.columns * ((self.weights + leverage) * variance)) @ self.columns.T,
        )
