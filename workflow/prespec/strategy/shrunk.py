"""Uniform shrinkage: another strategy's slopes, multiplied by the calibration slope to be expected in new data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.likelihoods import likelihood_of
from prespec.imputation.stack import completed, count_completed, unstacked
from prespec.plan.schema.plan import Analysis
from prespec.prediction.components import scoring
from prespec.prediction.shrinkage import calibration_slope, shrink
from prespec.results.decisions import Decision, Log
from prespec.results.prediction import NothingToShrink, ShrinkageResult
from prespec.sampling.draws import bootstrap
from prespec.sampling.failures import count_failures
from prespec.strategy.fitted import FittedStrategy, Strategy

_RULE = "The mean calibration slope, in the original rows, of models developed in the same way on bootstrap resamples"


@dataclass(frozen=True)
class UniformShrinkage:
    analysis: Analysis
    inner: Strategy

    def __call__(self, rows: AnalysisData, rng: Generator, log: Log) -> FittedStrategy:
        return self.shrink(self.inner(rows, rng, log), rows, rng, log)

    def shrink(self, fitted: FittedStrategy, rows: AnalysisData, rng: Generator, log: Log) -> FittedStrategy:
        """`fitted` is the model of these rows, which may be a stack of completed data sets."""
        assert fitted.regression
        if not fitted.terms:
            if log is None:
                return fitted
            log.append(Decision.of("shrinkage", _RULE, "none, since no term was selected"))
            return replace(fitted, details=replace(fitted.details, shrinkage=NothingToShrink(factor=None)))
        slopes, causes = self._slopes(rows, rng)
        # A negative factor would reverse every effect.
        factor = max(float(np.mean(slopes)), 0.0)
        regression = shrink(fitted.regression, fitted.rows, factor)
        shrunk = replace(fitted, predict=scoring(regression.predict, fitted.components), regression=regression)
        if log is None:
            return shrunk
        counts = count_failures(causes, len(slopes) + len(causes))
        log.append(Decision.of("shrinkage", _RULE, f"{factor:.6g}", details=counts.to_json()))
        result = ShrinkageResult(
            factor=factor,
            monte_carlo_se=np.std(slopes, ddof=1) / np.sqrt(len(slopes)),
            replicates=counts,
            unshrunk=fitted.regression.coefficients,
        )
        return replace(shrunk, details=replace(fitted.details, shrinkage=result))

    def _slopes(self, rows: AnalysisData, rng: Generator) -> tuple[list[float], list[str]]:
        """The calibration slope of each resample that gave one, and why each other failed."""
        assert self.analysis.shrinkage
        model, planned = self.analysis.model, self.analysis.shrinkage.resamples
        likelihood, slopes, causes = likelihood_of(model, rows), [], []
        for resample in _resamples(rows, model.cluster, planned, rng):
            try:
                fitted = self.inner(resample, rng, None)
                slopes.append(calibration_slope(model, likelihood, rows, fitted.predict(rows, None).linear_predictor))
            except FitFailure as failure:
                causes.append(failure.cause)
        if len(slopes) < 2:
            counts = count_failures(causes, planned)
            why = ", ".join(f"{cause} in {count}" for cause, count in counts.failures.items())
            message = f"Too few of the {planned} resamples gave a shrinkage factor ({why}). Plan a penalty instead."
            raise FitFailure("no shrinkage factor", message)
        return slopes, causes


def _resamples(rows: AnalysisData, cluster: str | None, count: int, rng: Generator) -> Iterator[AnalysisData]:
    """Of the completed data sets, in equal shares. Their fits then vary within and between imputations, and so by as
    much as Rubin's rules say that the pooled fit does (Schomaker and Heumann 2018).
    """
    for number, data_set in enumerate(completed(rows)):
        for _ in range(number, count, count_completed(rows)):
            yield bootstrap(unstacked(data_set), cluster, rng)
