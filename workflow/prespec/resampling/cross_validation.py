"""Repeated cross-validation of the whole strategy."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from prespec.arrays import Index, Mask
from prespec.errors import FitFailure
from prespec.estimation.regression import Prediction
from prespec.resampling.alignment import Alignment
from prespec.resampling.blocks import Block, Columns, MetricValues, by_metric
from prespec.resampling.engine import Scheme, attempt_each
from prespec.resampling.held_out import HeldOutPredictions, overfitting
from prespec.resampling.metrics.cohort import FINAL, Cohort, models_of, validation_of
from prespec.resampling.metrics.intervals import CONCORDANCES, error_in, with_interval
from prespec.resampling.metrics.performance import performance
from prespec.resampling.metrics.scorer import UNKNOWN
from prespec.resampling.metrics.standard_errors import spread
from prespec.resampling.overfitting import SLOPE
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
        # Within a fold, too many pairs would be of one cluster.
        is_clustered = draws.count_units(context.rows, self.cluster) < len(context.rows.without_later_visits())
        self.within_folds = not is_clustered and len(self.cohort.rows.without_later_visits()) >= 2 * self.folds
        self.aligned = is_clustered or not (self.within_folds or validation_of(context).is_wald)

    def run(self, indices: range) -> CrossValidationBlock:
        repeats, failures = attempt_each(self._repeat, indices)
        failed = CrossValidationBlock(failures=failures, failed_folds=(), models={})
        return CrossValidationBlock.concatenate([failed, *repeats])

    def _repeat(self, index: int) -> CrossValidationBlock:
        fold = draws.folds(self.context.rows, self.cluster, self.folds, self.context.generator("folds", index))
        predictions: dict[str, list[HeldOutPredictions]] = defaultdict(list)
        alignments: dict[str, Alignment] = defaultdict(Alignment)
        failures = []
        for number in range(self.folds):
            held_out = np.flatnonzero(fold[self.cohort.at] == number)
            try:
                found = self._predict_fold(fold != number, held_out, index * self.folds + number)
            except FitFailure as failure:
                failures.append(failure.cause)
                continue
            for id, prediction in found.items():
                if self.aligned:
                    alignments[id].add(prediction, held_out)
                own = prediction.take(held_out) if self.aligned else prediction
                predictions[id].append(HeldOutPredictions.of(self.cohort.at[held_out], own))
        if not predictions:
            raise FitFailure(failures[0], "No fold gave a model.")
        models = {
            id: self._score(HeldOutPredictions.concatenate(each), alignments.get(id), fold, index, curves=id == FINAL)
            for id, each in predictions.items()
        }
        return CrossValidationBlock(failures=(), failed_folds=tuple(failures), models=models)

    def _predict_fold(self, training: Mask, held_out: Index, number: int) -> dict[str, Prediction]:
        """For the cohort's rows that are held out, or for all of them if they are to be aligned."""
        if not len(held_out):
            raise FitFailure("no rows", "No row in the fold has an outcome.")
        context, cohort = self.context, self.cohort
        fitted = context.strategy(context.rows.take(training), context.generator("cross-validation", number), None)
        rows = cohort.rows if self.aligned else cohort.rows.take(held_out)
        with np.errstate(over="ignore"):
            return {id: each.predict(rows, cohort.horizon) for id, each in models_of(fitted).items()}

    def _score(
        self, predictions: HeldOutPredictions, alignment: Alignment | None, fold: Index, index: int, curves: bool
    ) -> RepeatScores:
        scorer = predictions.assess(self.context, fold if self.within_folds else None)
        scores, compared = scorer.scores(), None
        names = [name for name in scores if name in (*CONCORDANCES, SLOPE)]
        if alignment:
            compared = HeldOutPredictions.of(predictions.at, alignment.prediction()).assess(self.context, None)
            scores |= compared.scores(names)
        if index:
            return RepeatScores(scores=by_metric([scores]), first=())
        rng = self.context.generator("cross-validation errors")
        first = performance(scorer, self.level, rng, curves)
        if compared:
            first = first.replace(**performance(compared, self.level, rng, only=names).metrics)
        return RepeatScores(scores=by_metric([scores]), first=(first,))

    def summarise(self, block: CrossValidationBlock, counts: ReplicateCounts) -> CrossValidationResult:
        final = self.context.fit()
        averaged = {id: self._averaged(repeats, final, id) for id, repeats in block.models.items()}
        return CrossValidationResult.of_parts(
            averaged.pop(FINAL),
            replicates=counts,
            members=averaged,
            folds=count_failures(block.failed_folds, self.folds * counts.used),
            within_folds=self.within_folds,
            aligned=self.aligned,
        )

    def _averaged(self, repeats: RepeatScores, final: FittedStrategy, id: str) -> RepeatedPerformance:
        means = {name: float(each.defined.mean()) for name, each in repeats.scores.items() if len(each.defined)}
        overfit = replace(overfitting(self.context, final, id, means.get("c_index")), is_aligned=self.aligned)
        metrics = {}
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
