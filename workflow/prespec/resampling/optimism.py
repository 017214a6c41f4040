"""Harrell's bootstrap: the whole strategy is repeated in each resample, and scored there and in the original rows."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from prespec.arrays import Floats, Mask
from prespec.errors import FitFailure
from prespec.plan.schema.validation import CROSS_VALIDATE, FOREST_BOOTSTRAP
from prespec.plan.traits import has_forest, recalibrates_r2
from prespec.resampling.blocks import Array, Block, Columns, MetricValues, by_metric
from prespec.resampling.engine import Scheme, Steps, attempt_abreast
from prespec.resampling.instability import Instability, PredictionChange, PredictionChanges
from prespec.resampling.metrics.batch import Resample, score_together
from prespec.resampling.metrics.cohort import FINAL, Cohort, models_of, validation_of
from prespec.resampling.metrics.curves import grid_for, smoothed, subgroup_grid
from prespec.resampling.metrics.intervals import including, scale_of, with_interval
from prespec.resampling.metrics.performance import with_intervals
from prespec.resampling.metrics.scorer import ROUGH, UNKNOWN, Scorer, Scores, StandardError
from prespec.resampling.metrics.standard_errors import spread, standard_errors
from prespec.resampling.overfitting import MEAN_CALIBRATION, Overfitting, ties_all
from prespec.results.base import ReplicateCounts
from prespec.results.validation import (
    BootstrapResult,
    CorrectedCalibration,
    CorrectedCurves,
    CorrectedLevel,
    CorrectedMetric,
    CorrectedMetrics,
    CorrectedSubgroup,
)
from prespec.sampling.draws import bootstrap_counts, resample
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedStrategy

PLOTTED_RESAMPLES = 200  # only these keep points for plots, so that a long run's blocks stay small
TEST_WEIGHT = 1.25  # Harrell's (2025), for Wald's intervals, as in rms 8
CHECKED_RESAMPLES, FEWEST_CHECKED = 50, 20  # whose C is also found in the rows that they left out
RECALIBRATED_R2 = "recalibrated_r2"  # as rms takes it in the original rows


class _Scored(NamedTuple):
    """One model of one resample."""

    training: Scores
    test: Scores
    left_out_c: float | str
    curves: tuple[Floats, Floats] | None
    change: PredictionChange | None


class ResampleScores(Columns):
    """Of one model, refitted in each resample."""

    training: dict[str, MetricValues]
    test: dict[str, MetricValues]
    """In the original rows."""
    left_out_c: MetricValues
    curves: Array
    """Resamples, by training and test, by the grid."""
    changes: PredictionChanges

    @classmethod
    def of(cls, resamples: Sequence[_Scored]) -> Self:
        return cls(
            training=by_metric([each.training for each in resamples]),
            test=by_metric([each.test for each in resamples]),
            left_out_c=MetricValues.of([each.left_out_c for each in resamples]),
            curves=np.array([each.curves for each in resamples if each.curves]),
            changes=PredictionChanges.of([each.change for each in resamples if each.change]),
        )

    def optimism(self, name: str, test_weight: float = 1) -> MetricValues:
        is_recalibrated = name == "r2" and RECALIBRATED_R2 in self.test
        return self.training[name].minus(self.test[RECALIBRATED_R2 if is_recalibrated else name], test_weight)

    def optimism_with_terms(self, name: str) -> Floats:
        """Of the models as they stand, and without the empty ones, which say nothing of a model that has terms."""
        optimism = self.training[name].minus(self.test[name])
        is_empty = ties_all(self.training["c_index"].values) & ties_all(self.test["c_index"].values)
        kept = optimism.values[~(is_empty | np.isnan(optimism.values))]
        return kept if len(kept) > 1 else optimism.defined


class BootstrapBlock(Block):
    models: dict[str, ResampleScores]


class BootstrapScheme(Scheme[BootstrapBlock]):
    block_type = BootstrapBlock

    def __init__(self, context: Context) -> None:
        if has_forest(context.analysis):
            raise FitFailure("a forest", FOREST_BOOTSTRAP)
        self.context, self.cohort = context, Cohort(context, context.rows)
        self.count, self.level = validation_of(context).bootstrap or 0, context.analysis.inference.level
        self.metrics = self.cohort.sample.metrics
        self.test_metrics = (*self.metrics, RECALIBRATED_R2) if recalibrates_r2(context.analysis) else self.metrics

    @cached_property
    def final(self) -> FittedStrategy:
        return self.context.fit()

    @cached_property
    def apparent(self) -> Scorer:
        return self.cohort.assess(self.final)

    @cached_property
    def grids(self) -> dict[str, Floats | None]:
        """Of the calibration curves: the final model's in all the rows, and in each subgroup."""
        levels = {key: subgroup_grid(self.apparent.take(members)) for key, members in self.levels.items()}
        return {FINAL: grid_for(self.apparent), **levels}

    @cached_property
    def instability(self) -> Instability:
        return Instability(self.apparent)

    @cached_property
    def levels(self) -> dict[str, Mask]:
        """Each subgroup's rows, under a key that no candidate can have."""
        rows, names = self.cohort.rows, validation_of(self.context).subgroups
        return {f"{name}[{at}]": rows[name] == at for name in names for at in range(len(rows.labels[name]))}

    def run(self, indices: range) -> BootstrapBlock:
        resamples, failures = attempt_abreast(partial(self._resample, {}), indices, self.context.rows.values.size)
        ids = dict.fromkeys(id for each in resamples for id in each)
        models = {id: ResampleScores.of([each[id] for each in resamples if id in each]) for id in ids}
        return BootstrapBlock(failures=failures, models=models)

    def _resample(self, waiting: dict[str, list[Resample]], index: int) -> Steps[dict[str, _Scored]]:
        """Each model's predictions join those of the other replicates that are `waiting` to be scored."""
        context, rng = self.context, self.context.generator("optimism", index)
        counts = bootstrap_counts(context.rows, context.analysis.model.cluster, rng)
        rows, counts = resample(context.rows, counts), counts[self.cohort.at]
        yield
        fitted = context.strategy(rows, rng, None)
        yield
        models = models_of(fitted).items()
        resamples = {id: Resample(self.cohort.assess(model, ROUGH), counts) for id, model in models}
        del rows, fitted, models  # which would crowd the other replicates out of the cache
        for key, members in self.levels.items():
            resamples[key] = Resample(resamples[FINAL].test.take(members), counts[members])
        for key, each in resamples.items():
            waiting.setdefault(key, []).append(each)
        yield
        while waiting:
            key, batch = waiting.popitem()
            score_together(batch, self.grids.get(key) if index < PLOTTED_RESAMPLES else None)
        scored = {}
        for key, each in resamples.items():
            scored[key] = yield from self._score(key, each, index)
        return scored

    def _score(self, key: str, resample: Resample, index: int) -> Steps[_Scored]:
        test, scores = resample.test, (resample.training_scores, resample.test_scores)
        for name in self.test_metrics:
            if name not in resample.test_scores:
                yield
                if name in self.metrics:
                    resample.training_scores[name] = resample.training.score(name)
                resample.test_scores[name] = test.score(name)
        left_out_c: float | str = "not checked"
        if index < CHECKED_RESAMPLES and key not in self.levels:
            left_out_c = test.drawn(1.0 * (resample.counts == 0)).score("c_index")
        if index >= PLOTTED_RESAMPLES:
            return _Scored(*scores, left_out_c, None, None)
        change = self.instability.change(test) if key == FINAL and test.prediction.expected is not None else None
        return _Scored(*scores, left_out_c, resample.curves or _curves(self.grids.get(key), resample), change)

    def summarise(self, block: BootstrapBlock, counts: ReplicateCounts) -> BootstrapResult:
        resamples = block.models[FINAL]
        changes = resamples.changes
        return BootstrapResult.of_parts(
            self._corrected(self.apparent, resamples),
            replicates=counts,
            members={
                id: self._member(id, each) for id, each in block.models.items() if id not in (FINAL, *self.levels)
            },
            subgroups=tuple(self._subgroup(name, block) for name in validation_of(self.context).subgroups),
            instability=self.instability.summarise(changes, self.level) if len(changes.predicted) else None,
            curves=_corrected_curve(self.grids[FINAL], self.apparent, resamples.curves),
        )

    def _subgroup(self, name: str, block: BootstrapBlock) -> CorrectedSubgroup:
        """The one model, developed on everyone, is scored in each level."""
        rows, levels = self.cohort.rows, []
        for at, label in enumerate(rows.labels[name]):
            key = f"{name}[{at}]"
            apparent = self.apparent.take(self.levels[key])
            if n := len(apparent.sample.rows):
                corrected = self._corrected(apparent, block.models[key])
                curves = _corrected_curve(self.grids[key], apparent, block.models[key].curves)
                events = apparent.sample.events
                levels.append(CorrectedLevel.of_parts(corrected, level=label, n=n, events=events, curves=curves))
        return CorrectedSubgroup(variable=name, missing=int(np.isnan(rows[name]).sum()), levels=tuple(levels))

    def _member(self, id: str, resamples: ResampleScores) -> CorrectedMetrics:
        if id not in self.final.members:
            return CorrectedMetrics()
        try:
            return self._corrected(self.cohort.assess(self.final.members[id]), resamples)
        except FitFailure as failure:
            undefined = CorrectedMetric(corrected=None, undefined=failure.cause)
            return CorrectedMetrics.of_parts(**dict.fromkeys(self.metrics, undefined))

    def _corrected(self, apparent: Scorer, resamples: ResampleScores) -> CorrectedMetrics:
        scores = apparent.scores()
        metrics = {name: _correct(name, score, resamples.optimism(name)) for name, score in scores.items()}
        of_c = resamples.optimism_with_terms("c_index")
        overfit = Overfitting.of(apparent, float(of_c.mean()) if len(of_c) else 0.0, bootstrapped=True)
        names, rng = with_intervals(apparent, scores), self.context.generator("apparent")
        errors = standard_errors(apparent, names, apparent.sample.cluster, rng)
        errors |= _for_new_rows(errors, metrics)
        corrected = {name: metric.corrected for name, metric in metrics.items() if metric.corrected is not None}
        for name, value in corrected.items():
            # The interval of R² is for the model as it stands, though rms's estimate recalibrates it.
            optimism = resamples.training[name].minus(resamples.test[name]).defined
            optimism = optimism if overfit.is_empty else resamples.optimism_with_terms(name)
            interval = overfit.corrected(name, optimism, errors.get(name, UNKNOWN), self.level)
            metrics[name] = CorrectedMetric.of_parts(metrics[name], including(value, interval))
        _refuse_memory(metrics["c_index"], resamples)
        if apparent.sample.validation.is_wald:
            for name, value in corrected.items():
                weighted = resamples.optimism(name, TEST_WEIGHT).defined
                error = StandardError(spread(weighted) * math.sqrt(1 + 1 / len(weighted)), len(weighted) - 1)
                interval = with_interval(name, value, error, self.level, wald=True)
                metrics[name] = CorrectedMetric.of_parts(metrics[name], interval)
        return CorrectedMetrics.of_parts(**metrics)


def _curves(grid: Floats | None, resample: Resample) -> tuple[Floats, Floats] | None:
    if grid is None:
        return None
    first, second = smoothed(resample.training, grid), smoothed(resample.test, grid)
    return None if first is None or second is None else (first, second)


def _corrected_curve(grid: Floats | None, apparent: Scorer, resampled: Floats) -> CorrectedCurves | None:
    """The smooth curve less its optimism, as rms::calibrate."""
    if grid is None or not len(resampled) or (smooth := smoothed(apparent, grid)) is None:
        return None
    training, test = resampled.mean(axis=0)
    curve = CorrectedCalibration.of_parts(predicted=grid, observed=smooth - (training - test), resamples=len(resampled))
    return CorrectedCurves(calibration=curve)


def _correct(name: str, apparent: float | str, optimism: MetricValues) -> CorrectedMetric:
    if isinstance(apparent, str):
        return CorrectedMetric(apparent=None, optimism=None, corrected=None, undefined=apparent)
    metric = CorrectedMetric(apparent=apparent, optimism=None, corrected=None, undefined_in=optimism.undefined_in)
    if not (used := len(optimism.defined)):
        return metric.replace(undefined="no value in any resample")
    mean = float(optimism.defined.mean())
    return metric.replace(optimism=mean, corrected=scale_of(name).clip(apparent - mean), used=used)


def _for_new_rows(errors: dict[str, StandardError], metrics: dict[str, CorrectedMetric]) -> dict[str, StandardError]:
    """Errors of mean calibration come from the apparent residuals, which are smaller than those of new rows."""
    name, power = ("rmse", 1) if "rmse" in metrics else ("brier", 0.5)
    if not ((loss := metrics.get(name)) and loss.apparent and loss.corrected):
        return {}
    ratio = max(loss.corrected / loss.apparent, 1) ** power
    return {each: errors[each]._replace(se=ratio * errors[each].se) for each in MEAN_CALIBRATION if each in errors}


def _refuse_memory(c: CorrectedMetric, resamples: ResampleScores) -> None:
    """A resample's model is tested on rows of which it saw two thirds, so one that can learn them by heart passes."""
    both = np.column_stack([resamples.left_out_c.values, resamples.test["c_index"].values])
    checked = both[~np.isnan(both).any(axis=1)]
    if c.corrected is None or c.optimism is None or len(checked) < FEWEST_CHECKED:
        return
    # The rows left out give a lower C for any model, but for a regression by only about half the optimism.
    unseen, tested = checked.mean(axis=0)
    if min(c.corrected, tested) - unseen > c.optimism + (c.se or 0):
        raise FitFailure(
            "the model remembers its rows",
            f"The model fits its own data too closely for the bootstrap: C is {c.apparent:.2f} in them, and "
            f"{unseen:.2f} in those whom a resample left out. {CROSS_VALIDATE}",
        )
