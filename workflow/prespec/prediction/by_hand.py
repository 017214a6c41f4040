"""A points chart and a worked example, from an exported model alone, so that neither can show a participant."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.disclosure.groups import round_step
from prespec.estimation.regression import Prediction
from prespec.plan.schema.model import parts
from prespec.prediction.restore import restore
from prespec.results.new_rows import PointsChart, PointsRow, Unavailable, UseByHand, WorkedExample
from prespec.results.prediction import ExportedModel

MOST_POINTS = 100  # of the predictor that matters most
MOST_ROWS = 200
VALUES = 9  # at most this many steps of a number
BEND = 0.01  # the share of a predictor's points by which interpolating between its rows may miss
MOST_HALVINGS = 8
TOTALS = 30
SHOWN_RISKS = (0.005, 0.995)
_LINEAR = "(linear predictor)"

Stratum = Mapping[str, str]


def use_by_hand(model: ExportedModel, published: ExportedModel) -> UseByHand | None:
    """The whole model predicts, for the strata of the published one.

    None where a range or a baseline is lacking, or where a stratum or the person-time is a predictor too.
    """
    horizon, strata = published.default_horizon, [each.stratum for each in published.baselines] or [{}]
    values = {name: _values_of(model, name) for name in model.predictors}
    if (
        values.keys() & model.other_inputs
        or not all(values.values())
        or (model.response.is_censored and horizon is None)
    ):
        return None
    example = {name: own[len(own) // 2] for name, own in values.items()}
    values = {name: _refined(model, name, own, example, strata[0]) for name, own in values.items()}
    found = _predict(model, [example], strata[0], horizon)
    assert found.expected is not None
    groups = _interacting(model)
    settings = [
        [dict(zip(names, each, strict=True)) for each in product(*map(values.__getitem__, names))]
        for names in groups
        if np.prod([len(values[name]) for name in names], dtype=float) <= MOST_ROWS
    ]
    chart: PointsChart | Unavailable
    if reason := _why_no_chart(model, len(settings) < len(groups) or sum(map(len, settings)) > MOST_ROWS):
        chart = Unavailable(reason=reason)
    else:
        chart = _chart(model, settings, example, strata, horizon)
    listed = chart.predictors if isinstance(chart, PointsChart) else ()
    worked = WorkedExample(
        values=example,
        points=[row.points for rows in listed for row in rows if row.values.items() <= example.items()],
        linear_predictor=found.linear_predictor[0],
        prediction=np.ravel(found.expected).tolist(),
    )
    return UseByHand(horizon=horizon, chart=chart, example=worked)


def _why_no_chart(model: ExportedModel, is_long: bool) -> str | None:
    if len(model.equations) > 1 or model.competing_model:
        return "Its prediction depends on more than one equation."
    if model.response.predicts == "distribution":
        return "It predicts a probability for each of several levels."
    if not model.predictors:
        return "It has no predictors."
    return f"It would have more than {MOST_ROWS} rows." if is_long else None


def _values_of(model: ExportedModel, name: str) -> list[float]:
    """The levels that were seen; or the ends of the range, with round numbers between them."""
    variable = model.variables[name]
    if variable.levels:
        return [float(at) for at, label in enumerate(variable.labels) if label not in model.unseen_levels.get(name, ())]
    if name not in model.ranges:
        return []
    low, high = model.ranges[name]
    step = max(round_step((high - low) / VALUES), 1 if variable.type == "count" else 0)
    inner = step * np.arange(np.ceil(low / step + 0.25), np.floor(high / step - 0.25) + 1)
    return sorted({low, *(float(f"{each + 0:.12g}") for each in inner), high})


def _refined(
    model: ExportedModel, name: str, values: list[float], example: dict[str, float], stratum: Stratum
) -> list[float]:
    """With more round values wherever the predictor's curve bends between two."""
    variable = model.variables[name]
    if variable.levels or not any(equation.shape for equation in model.equations):
        return values

    def linear(at: Sequence[float]) -> Floats:
        return _predict(model, [example | {name: each} for each in at], stratum, None).linear_predictor

    for _ in range(MOST_HALVINGS):
        between = {}
        for low, high in pairwise(values):
            step = max(round_step((high - low) / 10), 1 if variable.type == "count" else 0)
            inner = (float(f"{step * round((low + (high - low) * share) / step):.12g}") for share in (0.25, 0.5, 0.75))
            between[low] = [each for each in inner if low < each < high]
        if not (tried := [each for own in between.values() for each in own]):
            break
        known = linear(values)
        errors = dict(zip(tried, np.abs(linear(tried) - np.interp(tried, values, known)), strict=True))
        bent = [
            own[len(own) // 2] for own in between.values() if any(errors[x] > BEND * np.ptp(known) + 1e-9 for x in own)
        ]
        if not bent:
            break
        values = sorted([*values, *bent])
    return values


def _interacting(model: ExportedModel) -> list[tuple[str, ...]]:
    """The predictors in groups whose parts of the linear predictor simply add up."""
    scored = {score: each.variables for each in model.components for score in each.weights}
    group = {name: {name} for name in model.predictors}
    for equation in model.equations:
        for term in equation.terms:
            if term not in scored or term in equation.shape:
                joined = set().union(*(group[name] for part in parts(term) for name in scored.get(part, [part])))
                group |= dict.fromkeys(joined, joined)
    ordered = sorted(model.predictors, key=lambda name: not model.variables[name].levels)
    return list(dict.fromkeys(tuple(name for name in ordered if name in each) for each in group.values()))


def _chart(
    model: ExportedModel,
    settings: Sequence[Sequence[dict[str, float]]],
    example: dict[str, float],
    strata: Sequence[Stratum],
    horizon: float | None,
) -> PointsChart:
    def linear(rows: Sequence[Mapping[str, float]]) -> Floats:
        return _predict(model, [example | dict(row) for row in rows], strata[0], None).linear_predictor

    effects, middle = [linear(rows) for rows in settings], linear([example])[0]
    unit = max(np.ptp(each) for each in effects) / MOST_POINTS or 1
    origin = middle + sum(each.min() - middle for each in effects)
    points = [(each - each.min()) / unit for each in effects]
    line = model.equations[0].replace(terms=(_LINEAR,), shape={}, intercept=0.0, coefficients={_LINEAR: 1.0})
    of_total = model.replace(equations=(line,), components=(), imputation=None)

    def predicted(totals: Floats) -> Floats:
        rows = [{_LINEAR: origin + unit * total} for total in totals]
        return np.array([_predict(of_total, rows, stratum, horizon).expected for stratum in strata])

    span = np.linspace(0, sum(each.max() for each in points), 1000)
    if model.response.predicts == "risk":
        risks = predicted(span)
        telling = (risks.max(axis=0) >= SHOWN_RISKS[0]) & (risks.min(axis=0) <= SHOWN_RISKS[1])
        span = span[telling] if telling.sum() > 1 else span
    step = round_step(max(np.ptp(span) / TOTALS, 1))
    totals = step * np.arange(np.floor(span[0] / step), np.ceil(span[-1] / step) + 1)
    return PointsChart(
        predictors=[
            [PointsRow(values=row, points=each) for row, each in zip(rows, own, strict=True)]
            for rows, own in zip(settings, points, strict=True)
        ],
        totals=totals.tolist(),
        predictions=predicted(totals).tolist(),
    )


def _predict(
    model: ExportedModel, rows: Sequence[Mapping[str, float]], stratum: Stratum, horizon: float | None
) -> Prediction:
    ones = np.ones(len(rows))
    columns = {"the row": ones} | dict.fromkeys(model.other_inputs, ones) | dict.fromkeys(stratum, 0 * ones)
    labels = {name: variable.labels for name, variable in model.variables.items() if variable.levels}
    labels |= {name: (label,) for name, label in stratum.items()}
    given = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    with np.errstate(over="ignore"):
        return restore(model)(AnalysisData.of(columns | given, labels), horizon)
