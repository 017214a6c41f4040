"""The likelihood of a plan's model, bound to rows."""

from functools import cache
from pkgutil import resolve_name
from typing import assert_never

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.errors import FitFailure
from prespec.families import FAMILIES
from prespec.families.likelihood import Likelihood
from prespec.kernels.backend import NUMPY, Backend
from prespec.plan.schema.model import Model
from prespec.response import Count, Response, TimeToEvent, WeightKind, Weights

_resolve = cache(resolve_name)


def likelihood_class(model: Model) -> type[Likelihood]:
    return _resolve(FAMILIES[model.family].likelihood)


def outcome_of(model: Model, rows: AnalysisData) -> Floats:
    assert model.outcome
    return rows[model.outcome]


def offset_of(model: Model, rows: AnalysisData) -> Floats | None:
    return np.log(rows[model.time]) if model.time and FAMILIES[model.family].response.time == "person_time" else None


def response_of(model: Model, rows: AnalysisData) -> Response:
    y = outcome_of(model, rows)
    match time := FAMILIES[model.family].response.time:
        case None:
            return Response(y, rows.labels.get(str(model.outcome), ()))
        case "person_time":
            return Count(y, person_time=rows[model.time] if model.time else None)
        case "follow_up":
            stratum = rows.groups(model.strata) if model.strata else None
            return TimeToEvent(y, time=rows[str(model.time)], stratum=stratum, ties=model.ties or "efron")
        case _:
            assert_never(time)


def bind_family(
    model: Model,
    rows: AnalysisData,
    weights: Floats | None = None,
    kind: WeightKind = "frequency",
    backend: Backend = NUMPY,
) -> Likelihood:
    """`weights` replace the rows' own. They may be a batch, one member to a row, if the family can be penalised."""
    response = response_of(model, rows)
    # One event in every row still gives a rate.
    y, is_rate = response.y, isinstance(response, Count | TimeToEvent)
    if not len(y) or not (np.count_nonzero(y != y[0]) or (y[0] and is_rate)):
        raise FitFailure("no variation in the outcome", f"The outcome {model.outcome} is the same in every row.")
    return likelihood_class(model)(response, Weights(rows.weights if weights is None else weights, kind), backend)


def bind_compiled(model: Model, rows: AnalysisData, weights: Floats | None = None) -> Likelihood:
    """For work that fits many models."""
    return bind_family(model, rows, weights, backend=_numba())


@cache
def _numba() -> Backend:
    from prespec.kernels.compiled import NUMBA

    return NUMBA
