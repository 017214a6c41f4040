"""Repeated cross-validation of the whole strategy."""

import math

import numpy as np

from prespec.arrays import Index, Mask
from prespec.errors import FitFailure
from prespec.resampling.blocks import Block, Columns, MetricValues, by_metric
from prespec.resampling.engine import Scheme, attempt_each
from prespec.resampling.held_out import HeldOutPredictions, overfitting
from prespec.resampling.metrics.cohort import FINAL, Cohort, models_of, validation_of
from prespec.resampling.metrics.intervals import error_in, with_interval
from prespec.resampling.metrics.performance import performance
from prespec.resampling.metrics.scorer import UNKNOWN
from prespec.resampling.metrics.standard_errors import spread
from prespec.results.base import ReplicateCounts
from prespec.results.validation import CrossValidationResult, Metric, Performance, RepeatedPerformance
from prespec.sampling import draws
from prespec.sampling.failures import count_failures
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedStrategy


class RepeatScores(Columns):
    scores: dict[str, MetricValues]
    first: tuple[Performance, ...]
    """The first repeat alone also gives the standard errors and the curves."""


class CrossValidationBlock(Block):
    failed_folds: tuple[str, ...]
    models: dict[str, RepeatScores]


class CrossValidationScheme(Scheme[CrossValidationBlock]):
    """A replicate is one repeat. Its folds are scored together, since one alone may be too small for a metric."""

    block_type = CrossValidationBlock

    def __init__(self, context: Context) -> None:
        self.context, self.cohort = context, Cohort(context, context.rows)
        self.level, self.cluster = context.analysis.inference.level, context.analysis.model.cluster
        planned = validation_of(context).cross_validation
        assert planned
        self.count = planned.repeats
        self.folds = min(planned.folds, draws.count_units(context.rows, self.cluster))
        self.within_folds = len(self.cohort.rows) >= 2 * self.folds

    def run(self, indices: range) -> CrossValidationBlock:
        repeats, failures = attempt_each(self._repeat, indices)
        failed = CrossValidationBlock(failures=failures, failed_folds=(), models={})
        return CrossValidationBlock.concatenate([failed, *repeats])

    def _repeat(self, index: int) -> CrossValidationBlock:
        fold = draws.folds(self.context.rows, self.cluster, self.folds, self.context.generator("folds", index))
        predictions: dict[str, list[HeldOutPredictions]] = {}
        failures = []
        for number in range(self.folds):
            try:
                for id, each in self._predict_fold(fold == number, index * self.folds + number).items():
                    predictions.setdefault(id, []).append(each)
            except FitFailure as failure:
                failures.append(failure.cause)
        if not predictions:
            raise FitFailure(failures[0], "No fold gave a model.")
        models = {id: self._score(each, fold, index, curves=id == FINAL) for id, each in predictions.items()}
        return CrossValidationBlock(failures=(), failed_folds=tuple(failures), models=models)

    def _predict_fold(self, held_out: Mask, number: int) -> dict[str, HeldOutPredictions]:
        context, at = self.context, self.cohort.at[held_out[self.cohort.at]]
        if not len(at):
            raise FitFailure("no rows", "No row in the fold has an outcome.")
        fitted = context.strategy(context.rows.take(~held_out), context.generator("cross-validation", number), None)
        test, horizon = context.rows.take(at), self.cohort.horizon
        with np.errstate(over="ignore"):
            return {
                id: HeldOutPredictions.of(at, each.predict(test, horizon)) for id, each in models_of(fitted).items()
            }

    def _score(self, predictions: list[HeldOutPredictions], fold: Index, index: int, curves: bool) -> RepeatScores:
        scorer = HeldOutPredictions.concatenate(predictions).assess(self.context, fold if self.within_folds else None)
        scores = by_metric([scorer.scores()])
        if index:
            return RepeatScores(scores=scores, first=())
        rng = self.context.generator("cross-validation errors")
        return RepeatScores(scores=scores, first=(performance(scorer, self.level, rng, curves),))

    def summarise(self, block: CrossValidationBlock, counts: ReplicateCounts) -> CrossValidationResult:
        final = self.context.fit()
        averaged = {id: self._averaged(repeats, final, id) for id, repeats in block.models.items()}
        return CrossValidationResult.of_parts(
            averaged.pop(FINAL),
            replicates=counts,
            members=averaged,
            folds=count_failures(block.failed_folds, self.folds * counts.used),
            within_folds=self.within_folds,
        )

    def _averaged(self, repeats: RepeatScores, final: FittedStrategy, id: str) -> RepeatedPerformance:
        means = {name: float(each.defined.mean()) for name, each in repeats.scores.items() if len(each.defined)}
        overfit, metrics = overfitting(self.context, final, id, means.get("c_index")), {}
        for name, scores in repeats.scores.items():
            if name not in means:
                metrics[name] = Metric(estimate=None, undefined=next(iter(scores.undefined_in)))
                continue
            error = error_in(repeats.first[0].metrics[name]) if repeats.first else UNKNOWN
            between, used = spread(scores.defined), len(scores.defined)
            error = error._replace(se=math.hypot(error.se, between / math.sqrt(used) if used > 1 else 0))
            if validation_of(self.context).is_wald:
                interval = with_interval(name, means[name], error, self.level, wald=True)
                metric = Metric.of_parts(interval, estimate=means[name])
            else:
                metric = overfit.cross_validated(name, means[name], error, self.folds, self.level)
            metrics[name] = metric.replace(between_repeats=between, undefined_in=scores.undefined_in)
        return RepeatedPerformance.of_parts(*repeats.first, **metrics)
