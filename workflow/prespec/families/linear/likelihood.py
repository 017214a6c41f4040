"""The normal likelihood, with the variance at its maximum for each eta."""

import numpy as np

from prespec.arrays import Floats
from prespec.families.glm import GLM, IDENTITY
from prespec.families.likelihood import Evaluation, PathEnd


class Linear(GLM):
    link = IDENTITY
    least_squares = True
    path_end = PathEnd(relative=True)

    @property
    def events(self) -> None:
        return None

    def variance(self, mean: Floats, own: Floats) -> Floats:
        return np.ones_like(mean)

    def unit_deviance(self, y: Floats, mean: Floats, own: Floats) -> Floats:
        return (y - mean) ** 2

    def evaluate(self, own: Floats, eta: Floats) -> Evaluation:
        residual = self.y - self.predictor(own, eta)
        # The floor keeps an exact fit finite.
        variance = np.maximum(np.vecdot(self.weights * residual, residual) / self.n, 1e-200)
        precision = self.weights / variance[..., None]
        loglik, score = -self.n / 2 * (np.log(2 * np.pi * variance) + 1), precision * residual
        return self._evaluation(loglik, score.sum(axis=-1, keepdims=True), score, precision)
