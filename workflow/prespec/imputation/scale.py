"""The scale on which a number has the better linear regression: its own, or the logarithm's."""

from dataclasses import dataclass

import numpy as np

from prespec.data.analysis_data import Floats


@dataclass(frozen=True)
class Transformation:
    offset: float | None = None  # of log(value + offset); None for the variable's own scale

    def apply(self, values: Floats) -> Floats:
        return values if self.offset is None else np.log(values + self.offset)

    def invert(self, values: Floats) -> Floats:
        return values if self.offset is None else np.exp(values) - self.offset


def better_transformation(X: Floats, y: Floats) -> Transformation:
    """By Box and Cox's likelihood: times the geometric mean, a logarithm has residuals in the original unit."""
    if y.min() < 0 or not y.any():
        return Transformation()
    logarithmic = Transformation(0.0 if y.min() else float(y.mean() / 4))
    logs = logarithmic.apply(y)
    both = np.column_stack([y, logs * np.exp(logs.mean())])
    plain, logged = np.square(both - X @ np.linalg.lstsq(X, both)[0]).sum(axis=0)
    return logarithmic if logged < plain else Transformation()
