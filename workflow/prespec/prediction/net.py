"""The elastic net, solved for a batch of weightings of the same rows at once."""

from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import Floats, Mask
from prespec.errors import FitFailure
from prespec.estimation.likelihoods import likelihood_of
from prespec.families.glm import GLM
from prespec.kernels.compiled import LOOPS
from prespec.prediction.descent import Quadratics
from prespec.prediction.problem import PenalisedProblem
from prespec.response import Response, Weights

MAX_ITERATIONS = 200
MAX_HALVINGS = 40
SLOW = 0.1**2  # a step whose squared length is more than this share of the last shows that the information is stale
LEAST_MIX = 1e-3  # ridge has no lambda at which every slope is zero, so its path starts where this mix's would


class Accuracy(NamedTuple):
    step: float  # a last step's squared length, in standard errors of one row, as a share of the deviance
    score: float  # how far from zero a penalised score may be left


# A path only has to rank lambdas. The coefficients that are reported are solved for again.
PATH = Accuracy(step=4e-6, score=1e-5)
EXACT = Accuracy(step=1e-14, score=1e-11)


class ElasticNet:
    """Proximal Newton steps on -loglik/n.

    Each member has weights for some of the rows, and zeros for the rest. It is standardised on its own rows,
    through its penalties.

    The likelihood is stood in for by a quadratic about the `anchor`, which moves only when the estimates have gone
    far enough from it to matter. For least squares the quadratic is exact, so it never moves.
    """

    def __init__(self, problem: PenalisedProblem, weights: Floats, start: Floats | None = None) -> None:
        self.columns, self.likelihood = (
            problem.columns,
            likelihood_of(problem.model, problem.rows, weights, backend=LOOPS),
        )
        self.n, self.nuisance = self.likelihood.n, len(self.likelihood.nuisance_names)
        self._n_by_member, self._half_n = self.n[:, None], self.n / 2
        self.least_squares = problem.model.type.least_squares
        self.unit, self.variance = 1.0, np.ones(len(weights))
        if self.least_squares:
            self._standardise_outcome(problem.rows.weights)
        self._weigh_penalties(problem, weights)
        self.saturated = self.likelihood.saturated_loglik()
        self.anchor = np.hstack([self.likelihood.start(), np.zeros((len(weights), len(self.columns)))])
        # For each member, any intercept and then the slopes of the problem's columns, in multiples of `unit`.
        self.at = self.anchor.copy() if start is None else start / self.unit
        self._evaluate(self.anchor)
        self.null_deviance = self.deviance = self.anchor_deviance
        if start is not None and not self.least_squares:
            self._evaluate(self.at.copy())
        self.quadratics = Quadratics(*self.at.shape)
        if (
            isinstance(self.likelihood, GLM)
            and self.likelihood.offset is None
            and (self.least_squares or start is None)
        ):
            self._start_information(problem, self.likelihood)
        else:
            self._refresh(np.ones(len(weights), dtype=bool))

    def _standardise_outcome(self, weights: Floats) -> None:
        y = self.likelihood.y
        self.unit = float(np.sqrt(weights @ (y - weights @ y / weights.sum()) ** 2 / weights.sum()))
        self.likelihood = type(self.likelihood)(Response(y / self.unit), Weights(self.likelihood.weights))
        residual = self.likelihood.y - self.likelihood.start()
        self.variance = np.vecdot(self.likelihood.weights * residual, residual) / self.n

    def _weigh_penalties(self, problem: PenalisedProblem, weights: Floats) -> None:
        shares = weights / self.n[:, None]
        mean, square = shares @ self.columns.T, shares @ problem.squares.T
        variance = square - mean**2
        varies = variance > 1e-12 * square
        # Least squares divides the sum of squares by the outcome's variance, so the penalty is divided too.
        factor = problem.factor / (self.unit * self.variance[:, None])
        self.lasso_weight, self.ridge_weight, self.held = np.zeros((3, len(weights), self.nuisance + len(self.columns)))
        self.lasso_weight[:, self.nuisance :] = factor * np.sqrt(variance * varies)
        self.ridge_weight[:, self.nuisance :] = factor * variance * varies / np.sqrt(self.variance[:, None])
        self.held[:, self.nuisance :][~varies] = np.inf  # a column that is constant in a member stays at zero

    def _start_information(self, problem: PenalisedProblem, likelihood: GLM) -> None:
        """With no slopes every row has the same curvature, so the information is a multiple of the cross-products."""
        nuisance = self.anchor[:, :1]
        curvatures = likelihood.working_weights(nuisance[:, 0], nuisance) / (self.variance * self.n)
        for member, curvature in enumerate(curvatures):
            products = problem.products_with(likelihood.weights[member])
            self.quadratics.set(member, products[:-1, :-1] * curvature)

    def largest_lambda(self, mix: float) -> Floats:
        """Fits the unpenalised columns alone, and gives the lambda at which a penalised one is about to enter."""
        penalised, score = self.lasso_weight > 0, self.score
        self._minimise_exactly(np.where(penalised, np.inf, self.held), np.zeros_like(self.held))
        # For ridge, where the start is arbitrary, glmnet keeps the null model's score in all but linear models.
        if mix or self.least_squares:
            score = self.score - self.quadratics.fall(self.at - self.anchor)
        entry = np.divide(np.abs(score), self.lasso_weight, out=np.zeros_like(score), where=penalised)
        return entry.max(axis=1) / max(mix, LEAST_MIX)

    def solve(self, size: float, mix: float) -> None:
        self._minimise_exactly(size * mix * self.lasso_weight + self.held, size * (1 - mix) * self.ridge_weight)

    def follow(self, lambdas: Floats, mix: float, parameters: Floats, deviances: Floats) -> None:
        """Solves at each step's lambdas, one for each member, and fills in its parameters and deviances.

        `parameters` begins with two more steps than the others: the last two that were solved.
        """
        lasso = lambdas[..., None] * (mix * self.lasso_weight + self.held)
        ridge = lambdas[..., None] * ((1 - mix) * self.ridge_weight)
        # A score left further from zero than one step changes it would make the path seem to have levelled.
        scores = np.minimum(PATH.score, 0.01 * lambdas.min(axis=1) / self.unit)
        if self.least_squares:
            gains = self.quadratics.descend(self.anchor, self.score, parameters, lasso, ridge, scores)[:, 0]
            deviances[:] = self.anchor_deviance - gains
            return
        for step, penalties in enumerate(zip(lasso[:, None], ridge[:, None], scores[:, None], strict=True)):
            self._minimise(parameters[step : step + 3], penalties, PATH.step)
            deviances[step] = self.deviance

    def _minimise_exactly(self, lasso: Floats, ridge: Floats) -> None:
        self._minimise(self.at[None], (lasso[None], ridge[None], np.array([EXACT.score])), EXACT.step)

    def _minimise(self, path: Floats, penalties: tuple[Floats, Floats, Floats], least_step: float) -> None:
        """At the last step of `path`, which becomes `at`. `penalties` are the last three arguments of `descend`."""
        self.at, last = path[-1], None
        for _ in range(MAX_ITERATIONS):
            found = self.quadratics.descend(self.anchor, self.score, path, *penalties)
            length = found[0, 2]
            moving = length > least_step * self._deviance_scale
            if self.least_squares or not np.count_nonzero(moving):
                self.deviance = self.anchor_deviance - found[0, 0]
                return
            halved = self._move_anchor(found[0, 1])
            self._refresh(halved if last is None else halved | (moving & (length > SLOW * last)))
            path, last = path[-1:], length
        raise FitFailure("no convergence", f"The penalised fit did not converge in {MAX_ITERATIONS} iterations.")

    def _move_anchor(self, cost: Floats) -> Mask:
        """Moves to the estimates, or as far towards them as lowers the objective. Says whose steps were cut short.

        The penalty is convex, so half a step has at most half its `cost`.
        """
        origin, score, deviance = self.anchor, self.score, self.anchor_deviance
        halved, allowed = np.zeros(len(origin), dtype=bool), deviance * (1 + 1e-9) + 1e-9
        for _ in range(MAX_HALVINGS):
            self._evaluate(self.at.copy())
            lower = self.anchor_deviance + cost <= allowed
            if np.count_nonzero(lower) == len(lower):
                self.quadratics.update(self.at, self.anchor - origin, score - self.score)
                return halved
            worse = ~lower
            self.at[worse] = (self.at[worse] + origin[worse]) / 2
            cost[worse] /= 2
            halved |= worse
        raise FitFailure("no convergence", "No step from the current estimates lowers the penalised deviance.")

    def _evaluate(self, anchor: Floats) -> None:
        self.anchor = anchor
        self.here = here = self.likelihood.evaluate(
            anchor[:, : self.nuisance], anchor[:, self.nuisance :].dot(self.columns)
        )
        self.score = np.concatenate([here.nuisance_score, here.eta_score.dot(self.columns.T)], axis=1)
        self.score /= self._n_by_member
        excess = (self.saturated - here.loglik) / self._half_n
        self.anchor_deviance = np.ones_like(excess) if self.least_squares else excess
        self._deviance_scale = np.maximum(self.anchor_deviance, 1e-3)

    def _refresh(self, members: Mask) -> None:
        for member in members.nonzero()[0].tolist():
            self.quadratics.set(member, self.here.information(self.columns.T, member) / self.n[member])
