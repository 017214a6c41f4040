"""Folds for a cross-validation inside a strategy."""

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData, Floats, Index, Mask
from prespec.errors import FitFailure
from prespec.estimation.likelihoods import outcome_of
from prespec.families.responses import BINARY, CONTINUOUS
from prespec.plan.schema.model import Model
from prespec.sampling import draws

MAX_FOLDS = 1000


def assign_folds(model: Model, rows: AnalysisData, folds: int | str, rng: Generator) -> Index:
    """Each row's fold. Every fold must leave enough of the outcome to fit a model to."""
    whole = model.drawn_whole
    fold = _stated_folds(model, rows, folds) if isinstance(folds, str) else draws.folds(rows, whole, folds, rng)
    y = outcome_of(model, rows)
    for kind in _needed(model, y):
        if not kind.any() or np.ptp(fold[kind]) == 0:
            raise FitFailure(
                "too few events for the folds",
                f"Leaving out one of the {fold.max() + 1} folds leaves no variation in the outcome {model.outcome}, "
                "so there are too few rows or events to cross-validate.",
            )
    return fold


def _needed(model: Model, y: Floats) -> list[Mask]:
    """The kinds of row that must each be in two folds at least."""
    if model.response is CONTINUOUS:
        return [y != value for value in (y.min(), np.sort(y)[len(y) // 2], y.max())]
    return [y == 0, y == 1] if model.response is BINARY else [y > 0]


def _stated_folds(model: Model, rows: AnalysisData, name: str) -> Index:
    fold = rows.groups([name])
    if np.isnan(rows[name]).any() or not 2 <= fold.max() + 1 <= MAX_FOLDS:
        message = f"{name} must give every row one of 2 to {MAX_FOLDS:,} folds, and it has {fold.max() + 1:,} values."
        raise FitFailure("unusable folds", f"{message} Correct it, or state a count under penalty.folds.")
    if not draws.keeps_units_whole(rows, model.drawn_whole, fold):
        unit = model.drawn_whole or "participant"
        message = f"{name} puts rows with the same {unit} in different folds, which would flatter the fit."
        raise FitFailure("unusable folds", f"{message} Correct it, or state a count under penalty.folds.")
    return fold
