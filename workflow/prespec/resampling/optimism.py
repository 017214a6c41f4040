"""Harrell's bootstrap: the whole strategy is repeated in each resample, and scored there and in the original rows."""

import math
from functools import cached_property

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.errors import FitFailure
from prespec.files import Record
from prespec.plan.schema.validation import CROSS_VALIDATE, FOREST_BOOTSTRAP
from prespec.plan.traits import has_forest, recalibrates_r2
from prespec.resampling.instability import Instability
from prespec.resampling.metrics.assessment import ROUGH, UNKNOWN, Assessment, Error
from prespec.resampling.metrics.cohort import Cohort, of_members, summarise_members, validation_of
from prespec.resampling.metrics.curves import grid_for, smoothed
from prespec.resampling.metrics.intervals import scale_of, with_interval
from prespec.resampling.metrics.performance import defined, with_intervals
from prespec.resampling.metrics.standard_errors import spread, standard_errors
from prespec.resampling.overfitting import MEAN_CALIBRATION, Overfitting, reaching
from prespec.sampling.draws import bootstrap_counts
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel

PLOTTED_RESAMPLES = 200  # only these record points for plots, so that a long run's records stay small
TEST_WEIGHT = 1.25  # Harrell's (2025), for Wald's intervals, as in rms 8
CHECKED_RESAMPLES, FEWEST_CHECKED = 50, 20  # whose C is also found in the rows that they left out

Pairs = list[tuple[float | str, float | str]]
"""A metric in each resample, and in the original rows."""


class Optimism:
    def __init__(self, context: Context) -> None:
        if has_forest(context.analysis):
            raise FitFailure("a forest", FOREST_BOOTSTRAP)
        self.context, self.cohort = context, Cohort(context, context.rows)
        self.count = validation_of(context).bootstrap or 0
        self.recalibrated = recalibrates_r2(context.analysis)

    @cached_property
    def fitted(self) -> FittedModel:
        return self.context.fit()

    @cached_property
    def apparent(self) -> Assessment:
        return self.cohort.assess(self.fitted)

    @cached_property
    def grid(self) -> Floats | None:
        return grid_for(self.apparent)

    @cached_property
    def instability(self) -> Instability:
        return Instability(self.apparent)

    def replicate(self, index: int) -> Record:
        context, rng = self.context, self.context.generator("optimism", index)
        counts = bootstrap_counts(context.rows, context.analysis.model.cluster, rng)
        kept = (counts > 0).nonzero()[0]
        fitted = context.strategy(context.rows.take(kept, counts[kept]), rng, None)

        def scored(model: FittedModel, plots: bool = False) -> Record:
            test = self.cohort.assess(model, ROUGH)
            training = test.drawn(counts[self.cohort.at])
            record: Record = {"training": training.scores(), "test": test.scores(recalibrated=self.recalibrated)}
            if self.recalibrated:
                record["as_it_stands"] = test.scores(["r2"])
            if index < CHECKED_RESAMPLES:
                record["left_out"] = test.drawn(1.0 * (counts[self.cohort.at] == 0)).scores(["c_index"])["c_index"]
            if plots and self.grid is not None:
                record["curves"] = [smoothed(training, self.grid), smoothed(test, self.grid)]
            if plots and test.prediction.expected is not None:
                record["instability"] = self.instability.replicate(test)
            return record

        return scored(fitted, index < PLOTTED_RESAMPLES) | of_members(fitted, scored)

    def summarise(self, replicates: list[Record]) -> Record:
        level, members = self.context.analysis.inference.level, self.fitted.members

        def of_member(id: str, records: list[Record]) -> Record:
            try:
                return self._corrected(self.cohort.assess(members[id]), records) if id in members else {}
            except FitFailure as failure:
                return {name: {"corrected": None, "undefined": failure.cause} for name in self.apparent.metrics()}

        summary = self._corrected(self.apparent, replicates) | summarise_members(replicates, of_member)
        if unstable := [each["instability"] for each in replicates if "instability" in each]:
            summary["instability"] = self.instability.summarise(unstable, level)
        return summary | self._calibration([each["curves"] for each in replicates if all(each.get("curves", [None]))])

    def _calibration(self, curves: list[list[list[float]]]) -> Record:
        """The smooth curve less its optimism, as rms::calibrate."""
        if self.grid is None or not curves or not (apparent := smoothed(self.apparent, self.grid)):
            return {}
        training, test = np.array(curves, dtype=float).mean(axis=0)
        curve = {"predicted": self.grid.tolist(), "observed": (apparent - (training - test)).tolist()}
        return {"curves": {"calibration": curve | {"resamples": len(curves)}}}

    def _corrected(self, apparent: Assessment, replicates: list[Record]) -> Record:
        context, scores, level = self.context, apparent.scores(), self.context.analysis.inference.level
        pairs = {name: [(each["training"][name], each["test"][name]) for each in replicates] for name in scores}
        record = {name: _correct(name, score, pairs[name]) for name, score in scores.items()}
        overfit = Overfitting.of(apparent, record["c_index"]["optimism"] or 0.0, bootstrapped=True)
        names, cluster = with_intervals(apparent, scores), apparent.sample.cluster
        errors = standard_errors(apparent, names, cluster, context.generator("apparent"))
        errors |= _for_new_rows(errors, record)
        corrected = {name: metric for name, metric in record.items() if metric["corrected"] is not None}
        for name, metric in corrected.items():
            # The interval of R² is for the model as it stands, though rms's estimate recalibrates it.
            tests = ((each["test"] | each.get("as_it_stands", {}))[name] for each in replicates)
            optimism, _ = defined(
                _differences([(own, test) for (own, _), test in zip(pairs[name], tests, strict=True)])
            )
            interval = overfit.corrected(name, optimism, errors.get(name, UNKNOWN), level)
            metric |= reaching(metric["corrected"], interval)
        _refuse_memory(record["c_index"], replicates)
        for name, metric in corrected.items() if apparent.sample.validation.is_wald else ():
            se = spread(_differences(pairs[name], TEST_WEIGHT)) * math.sqrt(1 + 1 / metric["used"])
            metric |= with_interval(name, metric["corrected"], Error(se, metric["used"] - 1), level, wald=True)
        return record


def _differences(pairs: Pairs, weight: float = 1) -> list[float | str]:
    return [
        training if isinstance(training, str) else test if isinstance(test, str) else training - weight * test
        for training, test in pairs
    ]


def _correct(name: str, apparent: float | str, pairs: Pairs) -> Record:
    if isinstance(apparent, str):
        return {"apparent": None, "optimism": None, "corrected": None, "undefined": apparent}
    optimism, gaps = defined(_differences(pairs))
    if not optimism:
        undefined = {"optimism": None, "corrected": None, "undefined": "no value in any resample"}
        return {"apparent": apparent} | undefined | gaps
    mean = float(np.mean(optimism))
    corrected = scale_of(name).clip(apparent - mean)
    return {"apparent": apparent, "optimism": mean, "corrected": corrected, "used": len(optimism)} | gaps


def _for_new_rows(errors: dict[str, Error], record: Record) -> dict[str, Error]:
    """Errors of mean calibration come from the apparent residuals, which are smaller than those of new rows."""
    name, power = ("rmse", 1) if "rmse" in record else ("brier", 0.5)
    loss = record.get(name, {})
    if not (loss.get("apparent") and loss["corrected"]):
        return {}
    ratio = max(loss["corrected"] / loss["apparent"], 1) ** power
    return {each: errors[each]._replace(se=ratio * errors[each].se) for each in MEAN_CALIBRATION if each in errors}


def _refuse_memory(c: Record, replicates: list[Record]) -> None:
    """A resample's model is tested on rows of which it saw two thirds, so one that can learn them by heart passes."""
    checked = [(each.get("left_out"), each["test"]["c_index"]) for each in replicates]
    checked = [pair for pair in checked if all(isinstance(value, float) for value in pair)]
    if c["corrected"] is None or len(checked) < FEWEST_CHECKED:
        return
    # The rows left out give a lower C for any model, but for a regression by only about half the optimism.
    unseen, tested = np.array(checked, dtype=float).mean(axis=0)
    if min(c["corrected"], tested) - unseen > c["optimism"] + (c["se"] or 0):
        raise FitFailure(
            "the model remembers its rows",
            f"The model fits its own rows too closely for the bootstrap: C is {c['apparent']:.2f} in them, and "
            f"{unseen:.2f} in rows that a resample left out. {CROSS_VALIDATE}",
        )
