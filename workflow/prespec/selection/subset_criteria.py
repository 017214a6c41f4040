"""What best subsets minimises, and the statistics of a subset."""

from math import exp, inf, log, sqrt

import numpy as np

from prespec.data.analysis_data import Floats, Index
from prespec.estimation.criteria import charge, information_criterion
from prespec.results.selection import SubsetFit
from prespec.selection.least_squares import linear_deviance
from prespec.selection.pool import Terms
from prespec.selection.submodel import Submodel


class SubsetCriterion:
    """A criterion, or something that ranks as it does. None falls as the deviance or the number of slopes rises."""

    def __init__(self, name: str, full: Submodel) -> None:
        self.name, self.candidates, self.n = name, full.candidates, full.candidates.n
        self._full_deviance, self._full_residual_df = full.deviance, self.n - 1 - full.rank

    def value(self, terms: Terms, deviance: float, df: int) -> float:
        if self.name == "cp":
            return self._cp(deviance, df)
        if self.name == "predicted_r2":
            return linear_deviance(self._press(terms), self.n)
        return deviance + self._charge(df)

    def ceiling(self, value: float, df: int) -> float:
        """The greatest deviance with which a model of so many slopes could reach this value."""
        if self.name != "cp":
            return value - self._charge(df)
        share = (value + self.n - 2 * (df + 1)) / self._full_residual_df
        return self._full_deviance + self.n * log(share) if share > 0 else -inf

    def on_rss(self, slopes: Index, full_rss: float) -> tuple[Floats, Floats]:
        """For linear models with so many slopes, a scale and a shift of the RSS that rank as this criterion does."""
        if self.name == "cp":
            return np.full(len(slopes), self._full_residual_df / full_rss), 2.0 * slopes
        return np.exp([self._charge(df) / self.n for df in slopes]), np.zeros(len(slopes))

    def describe(self, terms: tuple[str, ...], deviance: float, df: int, chosen: bool) -> SubsetFit:
        candidates, n = self.candidates, self.n
        aic, bic = (information_criterion(name, candidates.likelihood, deviance, df) for name in ("aic", "bic"))
        subset = SubsetFit(terms=terms, df=df, chosen=chosen, aic=aic, bic=bic)
        if not candidates.least_squares:
            return subset.replace(loglik=-deviance / 2)
        total = candidates.columns.gram.item(-1)
        rss = total * exp((deviance - linear_deviance(total, n)) / n)
        return subset.replace(
            r2=1 - rss / total,
            adj_r2=1 - rss / (n - 1 - df) / (total / (n - 1)),
            predicted_r2=1 - self._press(Terms(terms)) / total,
            cp=self._cp(deviance, df),
            sigma=sqrt(rss / (n - 1 - df)),
        )

    def _cp(self, deviance: float, df: int) -> float:
        return self._full_residual_df * exp((deviance - self._full_deviance) / self.n) + 2 * (df + 1) - self.n

    def _charge(self, df: int) -> float:
        """R² charges nothing; nor, for a bound, does predicted R², since PRESS is never below the sum of squares."""
        match self.name:
            case "aic" | "bic":
                return charge(self.name, self.candidates.likelihood) * df
            case "adj_r2":
                return -self.n * log(max(self.n - 1 - df, 1))
            case "r2" | "predicted_r2":
                return 0.0
        raise ValueError(f"{self.name} is no charge on the deviance")

    def _press(self, terms: Terms) -> float:
        """The sum of squared errors in predicting each row, with all its copies, from the others."""
        columns = self.candidates.columns
        root = np.sqrt(columns.weights)
        basis = np.linalg.qr((columns.values[columns.of(terms)] * root).T)[0]
        outcome = columns.values[-1] * root
        left = 1 - columns.weights / self.n - np.vecdot(basis, basis)
        if left.min() < 1e-10:
            return inf
        return max(float(np.sum(((outcome - basis @ (outcome @ basis)) / left) ** 2)), 1e-300)
