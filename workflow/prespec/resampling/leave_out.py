"""Internal-external cross-validation: each centre is scored by a model of the others."""

import math

import numpy as np

from prespec.errors import FitFailure
from prespec.estimation.wald import critical_value
from prespec.plan.schema.validation import MAX_CENTRES
from prespec.resampling.blocks import Block, Columns
from prespec.resampling.engine import Scheme, attempt_each
from prespec.resampling.held_out import HeldOutPredictions, develop_without, overfitting
from prespec.resampling.metrics.cohort import FINAL, models_of, validation_of
from prespec.resampling.metrics.intervals import including, with_interval
from prespec.resampling.metrics.performance import performance, with_intervals
from prespec.resampling.metrics.random_effects import pool_centres
from prespec.resampling.metrics.scorer import UNKNOWN, Scorer, StandardError
from prespec.resampling.metrics.standard_errors import jackknife, standard_errors
from prespec.results.base import ReplicateCounts
from prespec.results.validation import (
    CentrePerformance,
    LeaveOutResult,
    Performance,
    PooledMetric,
    PooledMetrics,
    UnscoredCentre,
)
from prespec.sampling.draws import count_units, keeps_units_whole
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedStrategy


class CentreScores(Columns):
    performance: tuple[Performance, ...]
    predictions: HeldOutPredictions


class LeaveOutBlock(Block):
    centres: tuple[tuple[int, CentrePerformance], ...]
    """Each with its number."""
    models: dict[str, CentreScores]


class LeaveOutScheme(Scheme[LeaveOutBlock]):
    block_type = LeaveOutBlock

    def __init__(self, context: Context) -> None:
        self.context, self.validation = context, validation_of(context)
        variable, self.level = str(self.validation.leave_out), context.analysis.inference.level
        rows, cluster = context.rows, context.analysis.model.cluster
        values, self.centre = np.unique(rows[variable], return_inverse=True)
        self.count = len(values)
        if not 2 <= self.count <= min(MAX_CENTRES, len(rows) / 2):
            raise FitFailure(
                "number of centres",
                f"{variable} takes {self.count:,} values in {len(rows):,} rows, and leaving out needs from 2 to "
                f"{MAX_CENTRES} centres of several rows. Group the centres, or use cross_validation.",
            )
        if not keeps_units_whole(rows, cluster, self.centre):
            unit, units = ("cluster", f"clusters of {cluster}") if cluster else ("participant", "participants")
            raise FitFailure(
                f"{unit}s cross centres",
                f"Some {units} have rows in more than one {variable}, so they would be on both sides. "
                f"Give each {unit} one centre.",
            )
        self.labels = [rows.label(variable, value) for value in values]
        self.inner_cluster = cluster if count_units(rows, cluster) > self.count else None

    def run(self, indices: range) -> LeaveOutBlock:
        centres, failures = attempt_each(self._leave_out, indices)
        return LeaveOutBlock.concatenate([LeaveOutBlock(failures=failures, centres=(), models={}), *centres])

    def _leave_out(self, index: int) -> LeaveOutBlock:
        held_out, purpose = self.centre == index, f"centre {index}"
        development, fitted, cohort = develop_without(self.context, held_out, purpose)
        at, models = np.flatnonzero(held_out)[cohort.at], {}
        for id, model in models_of(fitted).items():
            scorer = cohort.assess(model)
            found = performance(scorer, self.level, self.context.generator(purpose))
            models[id] = CentreScores(performance=(found,), predictions=HeldOutPredictions.of(at, scorer.prediction))
        centre = CentrePerformance.of_parts(
            *models[FINAL].performance,
            centre=self.labels[index],
            unscored=cohort.unscored,
            developed_on=len(development.rows.without_later_visits()),
        )
        return LeaveOutBlock(failures=(), centres=((index, centre),), models=models)

    def summarise(self, block: LeaveOutBlock, counts: ReplicateCounts) -> LeaveOutResult:
        final, scored = self.context.fit(), dict(block.centres)
        pooled = {id: PooledMetrics.of_parts(**self._pooled(each, final, id)) for id, each in block.models.items()}
        centres = [scored.get(index, UnscoredCentre(centre=label)) for index, label in enumerate(self.labels)]
        return LeaveOutResult.of_parts(pooled.pop(FINAL), replicates=counts, members=pooled, centres=centres)

    def _pooled(self, centres: CentreScores, final: FittedStrategy, id: str) -> dict[str, PooledMetric]:
        match self.validation.pooling:
            case "combined":
                return self._combined(centres.predictions.assess(self.context, self.centre), final, id)
            case "random_effects":
                return {
                    name: pool_centres(name, [centre.metrics[name] for centre in centres.performance], self.level)
                    for name in centres.performance[0].metrics
                }

    def _combined(self, scorer: Scorer, final: FittedStrategy, id: str) -> dict[str, PooledMetric]:
        """Every row counts once, whatever its centre's outcomes. The centres are taken as a sample of centres."""
        scores, centre = scorer.scores(), scorer.sample.fold
        assert centre is not None
        names, shares = with_intervals(scorer, scores), np.bincount(centre) / len(centre)
        within = standard_errors(scorer, names, self.inner_cluster, self.context.generator("centres"))
        between = jackknife(scorer, centre, names)
        overfit = overfitting(self.context, final, id, None if isinstance(c := scores["c_index"], str) else c)
        metrics = {}
        for name, score in scores.items():
            if isinstance(score, str):
                metrics[name] = PooledMetric(estimate=None, undefined=score, centres=len(shares))
                continue
            # A few centres can agree by chance, more closely than their rows allow.
            inner, outer = within.get(name, UNKNOWN), between.get(name, UNKNOWN)
            error = max(outer, inner, key=lambda each: each.se * critical_value(each.df, self.level))
            metric = overfit.cross_validated(name, score, error, self.count, self.level)
            metrics[name] = PooledMetric.of_parts(metric, centres=len(shares))
            # R² is relative to all the rows, so it has no value for one centre alone.
            if len(shares) > 2 and name != "r2" and math.isfinite(inner.se):
                metrics[name] = self._with_new_centre(name, metrics[name], inner, outer, float(shares @ shares))
        return metrics

    def _with_new_centre(
        self, name: str, metric: PooledMetric, inner: StandardError, outer: StandardError, concentration: float
    ) -> PooledMetric:
        """The centres' variance is what their rows do not explain. Half its standard error is added, as a margin."""
        if not metric.se or metric.estimate is None:
            return metric
        unexplained = max(outer.se**2 - inner.se**2, 0) + inner.se**2 / math.sqrt(2 * outer.df)
        error = StandardError(math.sqrt(unexplained / concentration + metric.se**2), max(outer.df - 1, 1), outer.skew)
        interval = with_interval(name, metric.estimate, error, self.level)
        return metric.replace(
            prediction_low=None if metric.ci_low is None else including(metric.ci_low, interval).ci_low,
            prediction_high=None if metric.ci_high is None else including(metric.ci_high, interval).ci_high,
        )
