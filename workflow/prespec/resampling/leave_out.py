"""Internal-external cross-validation: each centre is scored by a model of the others."""

import math

import numpy as np

from prespec.errors import FitFailure
from prespec.estimation.regression import Prediction
from prespec.estimation.wald import critical_value
from prespec.files import Record
from prespec.plan.schema.validation import MAX_CENTRES
from prespec.resampling.held_out import Pieces, combine, develop_without, overfitting
from prespec.resampling.metrics.assessment import UNKNOWN, Assessment, Error
from prespec.resampling.metrics.cohort import of_members, summarise_members, validation_of
from prespec.resampling.metrics.intervals import with_interval
from prespec.resampling.metrics.performance import performance, with_intervals
from prespec.resampling.metrics.random_effects import pool_centres
from prespec.resampling.metrics.standard_errors import jackknife, standard_errors
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel


class LeaveOneCentreOut:
    def __init__(self, context: Context) -> None:
        self.context, self.validation = context, validation_of(context)
        self.variable, self.level = str(self.validation.leave_out), context.analysis.inference.level
        rows, cluster = context.rows, context.analysis.model.cluster
        self.centres, self.centre = np.unique(rows[self.variable], return_inverse=True)
        self.count = len(self.centres)
        if not 2 <= self.count <= min(MAX_CENTRES, len(rows) / 2):
            raise FitFailure(
                "number of centres",
                f"{self.variable} takes {self.count:,} values in {len(rows):,} rows, and leaving out needs from 2 to "
                f"{MAX_CENTRES} centres of several rows. Group the centres, or use cross_validation.",
            )
        if cluster and rows.groups([cluster, self.variable]).max() > rows.groups([cluster]).max():
            raise FitFailure(
                "clusters cross centres",
                f"Some clusters of {cluster} have rows in more than one {self.variable}, so they would be on both "
                "sides. Give each cluster one centre.",
            )
        self.inner_cluster = cluster if cluster and rows.groups([cluster]).max() >= self.count else None

    def replicate(self, index: int) -> Record:
        held_out, purpose = self.centre == index, f"centre {index}"
        development, fitted, cohort = develop_without(self.context, held_out, purpose)
        at = np.flatnonzero(held_out)[cohort.at].tolist()

        def scored(model: FittedModel) -> Record:
            assessment = cohort.assess(model)
            predictions = [None if each is None else each.tolist() for each in assessment.prediction]
            own = performance(assessment, self.level, self.context.generator(purpose))
            return {"performance": own, "at": at, "predictions": predictions}

        record: Record = scored(fitted) | of_members(fitted, scored) | {"index": index}
        record["performance"] |= {"unscored": cohort.unscored, "developed_on": len(development.rows)}
        return record

    def summarise(self, replicates: list[Record]) -> Record:
        found = {replicate["index"]: replicate["performance"] for replicate in replicates}
        centres = [
            {"centre": self.context.rows.label(self.variable, centre)} | found.get(index, {})
            for index, centre in enumerate(self.centres)
        ]
        fitted = self.context.fit()
        members = summarise_members(replicates, lambda id, own: self._pooled(own, fitted, id))
        return self._pooled(replicates, fitted, None) | members | {"centres": centres}

    def _pooled(self, centres: list[Record], fitted: FittedModel, candidate: str | None) -> Record:
        if self.validation.pooling == "combined":
            return self._combined(combine(self.context, _pieces(centres), self.centre), fitted, candidate)
        return {
            name: pool_centres(name, [centre["performance"][name] for centre in centres], self.level)
            for name in self.validation.metrics(self.context.analysis.model.family)
        }

    def _combined(self, assessment: Assessment, fitted: FittedModel, candidate: str | None) -> Record:
        """Every row counts once, whatever its centre's outcomes. The centres are taken as a sample of centres."""
        scores, centre = assessment.scores(), assessment.sample.fold
        assert centre is not None
        names, shares = with_intervals(assessment, scores), np.bincount(centre) / len(centre)
        within = standard_errors(assessment, names, self.inner_cluster, self.context.generator("centres"))
        between = jackknife(assessment, centre, names)
        record: Record = {
            name: {"estimate": None, "undefined": score} if isinstance(score, str) else {"estimate": score}
            for name, score in scores.items()
        }
        overfit = overfitting(self.context, fitted, candidate, record)
        for name, metric in record.items():
            metric["centres"] = len(shares)
            if (estimate := metric["estimate"]) is None:
                continue
            # A few centres can agree by chance, more closely than their rows allow.
            inner, outer = within.get(name, UNKNOWN), between.get(name, UNKNOWN)
            error = max(outer, inner, key=lambda each: each.se * critical_value(each.df, self.level))
            metric |= overfit.cross_validated(name, float(estimate), error, self.count, self.level)
            # R² is relative to all the rows, so it has no value of one centre's own.
            if metric["se"] and len(shares) > 2 and name != "r2" and math.isfinite(inner.se):
                metric |= self._new_centre(name, metric, inner, outer, float(shares @ shares))
        return record

    def _new_centre(self, name: str, metric: Record, inner: Error, outer: Error, concentration: float) -> Record:
        """The centres' variance is what their rows do not explain. Half its standard error is added, as a margin."""
        unexplained = max(outer.se**2 - inner.se**2, 0) + inner.se**2 / math.sqrt(2 * outer.df)
        error = Error(math.sqrt(unexplained / concentration + metric["se"] ** 2), max(outer.df - 1, 1), outer.skew)
        limits = with_interval(name, metric["estimate"], error, self.level)
        return {
            "prediction_low": min(limits["ci_low"], metric["ci_low"]),
            "prediction_high": max(limits["ci_high"], metric["ci_high"]),
        }


def _pieces(centres: list[Record]) -> Pieces:
    pieces = Pieces()
    for centre in centres:
        linear, expected = centre["predictions"]
        prediction = Prediction(np.array(linear, float), None if expected is None else np.array(expected, float))
        pieces.append((np.array(centre["at"]), prediction))
    return pieces
