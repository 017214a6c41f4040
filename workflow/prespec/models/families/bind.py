"""The family that a plan's model names, bound to rows."""

import numpy as np

from prespec.data.rows import Floats, Rows
from prespec.errors import FitFailure
from prespec.models.families.base import Family
from prespec.models.families.cox import Cox
from prespec.models.families.glm import Linear, Logistic, Poisson
from prespec.models.families.negative_binomial import NegativeBinomial
from prespec.models.families.ordinal import Ordinal
from prespec.plan.schema.model import Model


def outcome_of(model: Model, rows: Rows) -> Floats:
    assert model.outcome
    return rows[model.outcome]


def offset_of(model: Model, rows: Rows) -> Floats | None:
    return np.log(rows[model.time]) if model.time and model.family != "cox" else None


def varying_outcome(model: Model, rows: Rows) -> Floats:
    y = outcome_of(model, rows)
    # One event in every row still gives a rate.
    is_rate = model.has_events and model.family != "logistic"
    if not len(y) or not (np.count_nonzero(y != y[0]) or (y[0] and is_rate)):
        raise FitFailure("no variation in the outcome", f"The outcome {model.outcome} is the same in every row.")
    return y


def bind_family(model: Model, rows: Rows, weights: Floats | None = None, copies: bool = True) -> Family:
    """`weights` replace the rows' own; `copies` is false for sampling weights."""
    y, weights = varying_outcome(model, rows), rows.weights if weights is None else weights
    match model.family:
        case "linear":
            return Linear(y, weights)
        case "logistic":
            return Logistic(y, weights)
        case "poisson":
            return Poisson(y, weights, offset_of(model, rows))
        case "negative_binomial":
            return NegativeBinomial(y, weights, offset_of(model, rows))
        case "ordinal":
            present, level = np.unique(y, return_inverse=True)
            return Ordinal(level.astype(float), weights, [rows.label(str(model.outcome), each) for each in present])
        case "cox":
            stratum = rows.groups(model.strata) if model.strata else None
            return Cox(rows[str(model.time)], y, weights, stratum, model.ties != "breslow", copies)
