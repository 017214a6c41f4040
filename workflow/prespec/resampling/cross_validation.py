"""Validation in random rows that are held out from the whole strategy: folds, and a split sample."""

import math

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import Index, Mask
from prespec.errors import FitFailure
from prespec.estimation.regression import Prediction
from prespec.files import Record
from prespec.resampling.apparent import assess_frozen
from prespec.resampling.held_out import Pieces, combine, develop_without, overfitting
from prespec.resampling.metrics.assessment import Assessment
from prespec.resampling.metrics.cohort import Cohort, summarise_members, validation_of
from prespec.resampling.metrics.intervals import error_in, with_interval
from prespec.resampling.metrics.performance import defined, performance
from prespec.resampling.metrics.standard_errors import spread
from prespec.sampling.draws import folds, split, units
from prespec.sampling.failures import count_failures
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel


class CrossValidation:
    """A replicate is one repeat. Its folds are scored together, since one alone may be too small for a metric."""

    def __init__(self, context: Context) -> None:
        self.context, self.cohort = context, Cohort(context, context.rows)
        planned = validation_of(context).cross_validation
        assert planned
        self.count = planned.repeats
        self.folds = min(planned.folds, int(units(context.rows, context.analysis.model.cluster).max()) + 1)
        self.within_folds = len(self.cohort.rows) >= 2 * self.folds

    def replicate(self, index: int) -> Record:
        context = self.context
        fold = folds(context.rows, context.analysis.model.cluster, self.folds, context.generator("folds", index))
        pieces, failures = dict[str | None, Pieces](), []
        for number in range(self.folds):
            rng = context.generator("cross-validation", index * self.folds + number)
            try:
                for id, piece in self._predict_fold(fold == number, rng).items():
                    pieces.setdefault(id, []).append(piece)
            except FitFailure as failure:
                failures.append(failure.cause)
        if not pieces:
            raise FitFailure(failures[0], "No fold gave a model.")
        within = fold if self.within_folds else None
        records = {id: self._score(combine(context, own, within), index, id is None) for id, own in pieces.items()}
        return records.pop(None) | {"failures": failures, "members": records}

    def _predict_fold(self, held_out: Mask, rng: Generator) -> dict[str | None, tuple[Index, Prediction]]:
        """By the model, under the key None, and by each of its candidates."""
        rows, at = self.context.rows, self.cohort.at[held_out[self.cohort.at]]
        if not len(at):
            raise FitFailure("no rows", "No row in the fold has an outcome.")
        fitted, test = self.context.strategy(rows.take(~held_out), rng, None), rows.take(at)
        models = [(None, fitted), *fitted.members.items()]
        with np.errstate(over="ignore"):
            return {id: (at, model.predict(test, self.cohort.horizon)) for id, model in models}

    def _score(self, assessment: Assessment, index: int, curves: bool) -> Record:
        """The first repeat also gives the standard errors and the curves."""
        record: Record = {"scores": assessment.scores()}
        if index == 0:
            level, rng = self.context.analysis.inference.level, self.context.generator("cross-validation errors")
            record["first"] = performance(assessment, level, rng, curves)
        return record

    def summarise(self, replicates: list[Record]) -> Record:
        failures = [cause for replicate in replicates for cause in replicate["failures"]]
        fitted = self.context.fit()
        return (
            self._averaged(replicates, fitted, None)
            | summarise_members(replicates, lambda id, own: self._averaged(own, fitted, id))
            | {"folds": count_failures(failures, self.folds * len(replicates)), "within_folds": self.within_folds}
        )

    def _averaged(self, repeats: list[Record], fitted: FittedModel, candidate: str | None) -> Record:
        summary, errors = dict(repeats[0].get("first", {})), {}
        for name in repeats[0]["scores"]:
            values, gaps = defined(repeat["scores"][name] for repeat in repeats)
            if not values:
                summary[name] = {"estimate": None, "undefined": next(iter(gaps["undefined_in"]))}
                continue
            error, between = error_in(summary.get(name, {})), spread(values)
            averaging = between / math.sqrt(len(values)) if len(values) > 1 else 0
            errors[name] = error._replace(se=math.hypot(error.se, averaging))
            summary[name] = {"estimate": float(np.mean(values)), "between_repeats": between} | gaps

        level, overfit = self.context.analysis.inference.level, overfitting(self.context, fitted, candidate, summary)
        for name, error in errors.items():
            metric = summary[name]
            if validation_of(self.context).is_wald:
                metric |= with_interval(name, metric["estimate"], error, level, wald=True)
            else:
                metric |= overfit.cross_validated(name, metric["estimate"], error, self.folds, level)
        return summary


class SplitSample:
    count = 1

    def __init__(self, context: Context) -> None:
        self.context, self.validation = context, validation_of(context)

    def replicate(self, index: int) -> Record:
        context, share = self.context, self.validation.split
        assert share
        held_out = split(context.rows, context.analysis.model.cluster, share, context.generator("split rows"))
        development, fitted, cohort = develop_without(context, held_out, "split")
        return assess_frozen(development, fitted, cohort, "split") | {"developed_on": len(development.rows)}

    def summarise(self, replicates: list[Record]) -> Record:
        (record,) = replicates
        if self.validation.is_wald:
            return record
        fitted, share = self.context.fit(), 1 - record["developed_on"] / len(self.context.rows)

        def for_final(own: Record, candidate: str | None) -> Record:
            overfit, level = overfitting(self.context, fitted, candidate, own), self.context.analysis.inference.level
            return own | {
                name: own[name] | overfit.split(name, own[name]["estimate"], error_in(own[name]), share, level)
                for name in overfit.apparent
                if own[name].get("se")
            }

        members = summarise_members(replicates, lambda id, own: for_final(own[0], id))
        return for_final(record, None) | members
