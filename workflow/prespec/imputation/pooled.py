"""The reported fit of several completed data sets."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, Index
from prespec.estimation.bind import bind_family
from prespec.estimation.design import Design
from prespec.estimation.estimate import FittedRegression, estimate_model
from prespec.estimation.fit_statistics import fit_statistics
from prespec.estimation.fitting import fit_regression
from prespec.estimation.regression import Regression
from prespec.estimation.wald import wald
from prespec.files import Record
from prespec.imputation.rubin import pool, pooled_test
from prespec.imputation.stack import IMPUTATION, in_each
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis


@dataclass(frozen=True)
class PooledRegression(FittedRegression):
    """Estimates, intervals and tests are pooled. `fit` is the first data set's, and says what the model is."""

    each: Floats  # imputations by parameters
    within_root: Floats  # of the mean of their covariances
    statistics: list[Record]  # of each fit

    @cached_property
    def coefficients(self) -> Floats:
        return self.each.mean(axis=0)

    @property
    def regression(self) -> Regression:
        """Without a Cox model's baseline hazard, which `pooled_regression` gives."""
        own, slopes = np.split(self.coefficients, [len(self.fit.own)])
        return Regression(self.fit.model, self.fit.design, dict(zip(self.names, own.tolist(), strict=False)), slopes)

    @cached_property
    def alone(self) -> FittedRegression:
        return FittedRegression(self.fit, self.inference)

    @cached_property
    def covariance_root(self) -> Floats:
        count = len(self.each)
        return np.hstack(
            [self.within_root, (self.each - self.coefficients).T * math.sqrt((1 + 1 / count) / max(count - 1, 1))]
        )

    def combination(self, weights: Floats) -> Record:
        within = np.sum((weights @ self.within_root) ** 2)
        pooled = pool(self.each @ weights, within, float(self.reference.df(weights)))
        return wald(pooled.estimate, math.sqrt(pooled.variance), pooled.df, self.inference) | pooled.record()

    def test_columns(self, columns: Index) -> Record:
        at = len(self.fit.own) + columns
        df = self.reference.df(np.eye(len(self.coefficients))[at]).min()
        return pooled_test(self.each[:, at], self.within_root[at], float(df))

    def record(self) -> Record:
        record = super().record()
        # A likelihood belongs to one completed data set.
        record["fit"] |= {
            key: None for key in ("loglik", "aic", "bic", "predicted_r2", "theta_se") if key in record["fit"]
        }
        record["fit"] |= self._summaries()
        return record

    def _summaries(self) -> Record:
        wanted = self.statistics[0].keys() & {"theta", "sigma", "r2"}
        each = {key: np.array([found[key] for found in self.statistics]) for key in wanted}
        if "theta" in each:
            return {"theta": float(np.median(each["theta"]))}  # some may be infinite
        if "sigma" not in each:
            return {}
        # On Fisher's scale (Harel 2009).
        r2 = float(np.tanh(np.arctanh(np.sqrt(each["r2"].clip(0, 1 - 1e-15))).mean()) ** 2)
        adjusted = 1 - (1 - r2) * (float(self.fit.family.n) - 1) / self.residual_df
        return {"r2": r2, "adj_r2": adjusted, "sigma": math.sqrt(np.mean(each["sigma"] ** 2))}


def estimate_pooled(
    analysis: Analysis,
    design: Design,
    rows: AnalysisData,
    visit: Callable[[FittedRegression], object] = lambda estimate: None,
) -> FittedRegression:
    """Of a stack, or of plain rows. Only one fit is held at a time, so `visit` takes what else is wanted of each."""

    def work(own: AnalysisData) -> FittedRegression:
        estimate = estimate_model(analysis, design, own)
        visit(estimate)
        return estimate

    estimates = in_each(rows, work)
    first = next(estimates)
    if IMPUTATION not in rows.position:
        return first
    dispersed = analysis.model.family in ("linear", "negative_binomial")
    found = [
        (each.coefficients, _square(each.covariance_root), fit_statistics(each) if dispersed else {})
        for each in chain([first], estimates)
    ]
    parameters, roots, statistics = zip(*found, strict=True)
    within_root = _square(np.hstack(roots)) / math.sqrt(len(roots))
    return PooledRegression(first.fit, first.inference, np.array(parameters), within_root, list(statistics))


def _square(root: Floats) -> Floats:
    """A root of the same covariance, with no more columns than rows."""
    return np.linalg.qr(root.T).R.T if root.size else root


def pooled_regression(model: Model, design: Design, stack: AnalysisData) -> Regression:
    """The mean of the coefficients. A Cox model's baseline hazard is estimated for them, from all the data sets."""
    found = [
        np.array([*each.own.values(), *each.slopes])
        for each in in_each(stack, lambda rows: fit_regression(model, design, rows))
    ]
    own, slopes = np.split(np.mean(found, axis=0), [len(found[0]) - len(design.names)])
    return Regression.of(model, design, stack, bind_family(model, stack), own, slopes)
