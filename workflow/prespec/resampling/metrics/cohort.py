"""Rows on which an analysis's models are scored."""

from collections.abc import Callable

import numpy as np

from prespec.data.rows import Rows
from prespec.files import Record
from prespec.models.regression import Prediction
from prespec.plan.schema.model import FamilyName
from prespec.plan.schema.validation import Validation
from prespec.resampling.metrics.assessment import PRECISE, Assessment
from prespec.resampling.metrics.means import Continuous, Counts
from prespec.resampling.metrics.risks import Binary, Ordered
from prespec.resampling.metrics.sample import Sample, scoring_order
from prespec.resampling.metrics.survival import Survival
from prespec.strategy.context import Context
from prespec.strategy.learnt import Learnt

ASSESSMENTS: dict[FamilyName, type[Assessment]] = {
    "linear": Continuous,
    "logistic": Binary,
    "poisson": Counts,
    "negative_binomial": Counts,
    "ordinal": Ordered,
    "cox": Survival,
}


def validation_of(context: Context) -> Validation:
    """External data are scored even where the plan turns internal validation off."""
    return context.analysis.validation or Validation()


class Cohort:
    """Those of the given rows whose outcome is known, in scoring order; `at` holds their positions."""

    def __init__(self, context: Context, rows: Rows) -> None:
        model, validation = context.analysis.model, validation_of(context)
        self.at = scoring_order(model, rows)
        self.rows, self.unscored = rows.take(self.at), len(rows) - len(self.at)
        self.sample = Sample.of(model, validation, self.rows)
        # Past the end of development's follow-up the baseline hazard is unknown, so there is no risk to predict.
        reached = validation.horizon and context.rows[str(model.time)].max() >= validation.horizon
        self.horizon = validation.horizon if reached else None

    def assess(self, learnt: Learnt, tolerance: float = PRECISE) -> Assessment:
        # Far outside development's range a hazard can overflow, and the risk is then rightly 1.
        with np.errstate(over="ignore"):
            return self.beside(learnt.predict(self.rows, self.horizon), tolerance)

    def beside(self, prediction: Prediction, tolerance: float = PRECISE) -> Assessment:
        return ASSESSMENTS[self.sample.model.family](self.sample, prediction, tolerance)


def of_members(learnt: Learnt, describe: Callable[[Learnt], Record]) -> Record:
    """The part of a record that describes an average's candidates; nothing for any other model."""
    return {"members": {id: describe(member) for id, member in learnt.members.items()}} if learnt.members else {}


def summarise_members(replicates: list[Record], summarise: Callable[[str, list[Record]], Record]) -> Record:
    """Each candidate's summary, from its records in the replicates."""
    records: dict[str, list[Record]] = {}
    for replicate in replicates:
        for id, record in replicate.get("members", {}).items():
            records.setdefault(id, []).append(record)
    return {"members": {id: summarise(id, own) for id, own in records.items()}} if records else {}
