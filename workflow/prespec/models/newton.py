"""Maximum likelihood by Newton's method, for any family."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from prespec.data.rows import Floats
from prespec.errors import FitFailure
from prespec.models.families.base import Evaluation, Family
from prespec.models.families.glm import Linear

MAX_ITERATIONS = 100
MAX_HALVINGS = 40
MAX_MOVE = 10.0  # in eta, in one step: a longer one can land where the likelihood is flat
# Near a maximum, the last step moves eta by 1e-5 of its standard error. Under separation it still moves it by about 1.
TOLERANCE = 1e-10
STILL_MOVING = 0.05


@dataclass(frozen=True)
class Maximum:
    own: Floats
    slopes: Floats
    loglik: float
    information: Floats
    evaluation: Evaluation  # like the likelihood and information, from just before the last step
    step: Floats
    # Under separation the likelihood has a limit but no maximum, and the slopes run off in this direction.
    diverging: Floats | None = None

    @property
    def parameters(self) -> Floats:
        return np.concatenate([self.own, self.slopes])


def maximise(family: Family, X: Floats, start: Floats | None = None, tolerance: float = TOLERANCE) -> Maximum:
    """Stops when the score statistic is under `tolerance`. X should be centred and of full rank."""
    own = len(family.own_names)
    with np.errstate(all="ignore"):
        parameters = np.concatenate([family.start(), np.zeros(X.shape[1])]) if start is None else start
        eta = X @ parameters[own:]
        here = family.evaluate(parameters[:own], eta)
        step = None
        for iteration in range(MAX_ITERATIONS):
            information = here.information(X, ())
            score = np.concatenate([here.own_score, here.eta_score @ X])
            proposed = _ascent(information, score, family.concave)
            if proposed is None:
                if step is None:
                    raise FitFailure("singular design", "The information matrix is singular.")
                # The information was regular at the start, so it has vanished on the way to an infinite estimate.
                return _maximum(parameters, own, here, information, step, diverging=True)
            step, move = proposed, X @ proposed[own:]
            # Least squares needs one step, and a second to correct its rounding, whatever the outcome's units.
            exact = isinstance(family, Linear)
            reach = 0.0 if exact else float(move.max() - move.min())
            if score @ step < tolerance or (exact and iteration):
                return _maximum(parameters + step, own, here, information, step, diverging=reach > STILL_MOVING)
            longest = reach if family.concave else max(reach, 5 * np.abs(step[:own]).max())
            share = min(1.0, max(MAX_MOVE, eta.max() - eta.min()) / longest) if longest else 1.0
            share, here = _advance(family, here, parameters[:own], step[:own], eta, move, share)
            parameters, eta = parameters + share * step, eta + share * move
    raise FitFailure("no convergence", f"The fit did not converge in {MAX_ITERATIONS} iterations.")


def _maximum(
    parameters: Floats, own: int, here: Evaluation, information: Floats, step: Floats, diverging: bool
) -> Maximum:
    direction = step[own:] if diverging else None
    return Maximum(parameters[:own], parameters[own:], float(here.loglik), information, here, step, direction)


def _ascent(information: Floats, score: Floats, concave: bool) -> Floats | None:
    """Newton's step. Where a likelihood that is not concave curves upwards, Marquardt's damping turns it uphill."""
    if not len(score):
        return score
    factor, failed = dpotrf(information, lower=True)
    if failed and not concave:
        scale = np.diag(np.abs(np.diag(information)))
        for damping in (0.01, 0.1, 1.5, 10.0, 1e3):
            factor, failed = dpotrf(information + damping * scale, lower=True)
            if not failed:
                break
    step = None if failed else dpotrs(factor, score, lower=True)[0]
    return step if step is not None and np.isfinite(step).all() else None


def _advance(
    family: Family, here: Evaluation, own: Floats, own_step: Floats, eta: Floats, move: Floats, share: float
) -> tuple[float, Evaluation]:
    """Halves the step until the likelihood does not fall by more than rounding."""
    for _ in range(MAX_HALVINGS):
        there = family.evaluate(own + share * own_step, eta + share * move)
        if here.loglik - 1e-9 * (1 + abs(here.loglik)) <= there.loglik < np.inf:
            return share, there
        share /= 2
    raise FitFailure("no convergence", "No step from the current estimates raises the likelihood.")
