"""The results as one table, with a row for each estimate, in the columns of CDISC's analysis results data.

The typed results are walked, not listed, so every number in them gets a row or a place in one unless it is left out
here by name. A number is given as results.json holds it, except that a ratio is exponentiated.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

from prespec.families.responses import Measure
from prespec.plan.schema.effects import Effects, is_ratio
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.summaries import ALL, Summary
from prespec.plan.traits import effect_measures
from prespec.results.analysis import FitResult, PlannedAnalysis
from prespec.results.base import Failure, Result
from prespec.results.data import BaselineTable
from prespec.results.effects import ArmMean
from prespec.results.estimates import AdjustedInterval, Contrast, HypothesisTest, PointEstimate
from prespec.results.fit import ExposureComparison
from prespec.results.labels import coefficient_label, is_effect
from prespec.results.results import Results
from prespec.results.sensitivity import ContrastRange
from prespec.results.simulation import ScenarioResult
from prespec.results.summaries import PlannedSummary, SummaryResult
from prespec.results.validation import CorrectedMetric, Metric

Cell = str | float | None

LEFT_OUT = frozenset(
    {
        "prespec",
        "plan",
        "history",
        "decisions",
        "verdicts",
        "equation",
        "private",
        "plots",
        "at",
        "correlations",
        "planned_looks",
    }
)
"""Fields that hold no estimate, such as the plan, logs and the exported model. Lists of numbers are plots' points."""

# The columns that an estimate's row takes from its other fields. The names are broom's, as in R's cards.
_BESIDE = {
    "se": "std.error",
    "ci_low": "conf.low",
    "ci_high": "conf.high",
    "statistic": "statistic",
    "df": "df",
    "p": "p.value",
    "p_adjusted": "adj.p.value",
    "rejected": "rejected",
}
_BY_ARM = {"means", "contrasts", "interaction", "ranges", "arms", "observed", "survival", "weights"}
_BY_VARIABLE = {"coefficients", "unshrunk", "standardised", "tests", "terms", "variables", "inclusion", "balance"}
_NAMING = ("level", "centre", "shift", "threshold", "landmark", "terms")  # what tells a list's items apart
_FREE_OF_SELECTION = {"validation", "kaplan_meier", "cumulative_incidence", "mean_count", "crude", "full_model"}
_LEAST_GROUPS = 3
_EXPLORATORY = "The same data chose the model's terms, which its intervals and p-values do not allow for."
_ROUNDED = "Rounded, with a wider interval, since the exact estimate would disclose a participant."
_OVERDISPERSED = "The counts are overdispersed, so this model-based interval is too narrow. Use the robust one."


@dataclass(frozen=True)
class _Place:
    """What the enclosing results say of a number."""

    plan: Plan
    status: str | None
    pointer: str = ""
    fields: tuple[str, ...] = ()
    analysis_id: str | None = None
    analysis: PlannedAnalysis | None = None
    summary: Summary | None = None
    reference: str | None = None  # the group that a summary's others are compared with
    groups: tuple[tuple[str, str], ...] = ()
    variable: str | None = None
    variable_level: str | None = None
    measure: str | None = None  # of the contrasts here
    coefficient: str | None = None

    def at(self, key: str | int) -> "_Place":
        return replace(self, pointer=f"{self.pointer}/{str(key).replace('~', '~0').replace('/', '~1')}")

    def within(self, group: str, level: str) -> "_Place":
        return replace(self, groups=(*self.groups, (group, level)))


def tidy_rows(results: Results) -> list[dict[str, Cell]]:
    """Every row has the same keys, in the same order."""
    found = list(_rows(results, _Place(results.plan.resolved, results.status)))
    depth = max([_LEAST_GROUPS, *(len(place.groups) for place, _ in found)])
    return [_identified(place, depth) | _values(place, values) for place, values in found]


def _identified(place: _Place, depth: int) -> dict[str, Cell]:
    spec = place.analysis.plan if place.analysis else None
    row: dict[str, Cell] = {
        "analysis_id": place.analysis_id,
        "role": spec.role if spec else None,
        "outcome": spec.model.outcome if spec else None,
        "status": place.status,
    }
    for number in range(depth):
        group, level = place.groups[number] if number < len(place.groups) else (None, None)
        row |= {f"group{number + 1}": group, f"group{number + 1}_level": level}
    variable = place.variable or row["outcome"]
    return row | {"variable": variable, "variable_level": place.variable_level, "context": ".".join(place.fields)}


def _values(place: _Place, values: dict[str, Cell]) -> dict[str, Cell]:
    name = str(values["stat_name"])
    row: dict[str, Cell] = {"stat_name": name, "stat_label": name.replace("_", " ").capitalize(), "stat": None}
    row |= dict.fromkeys((*_BESIDE.values(), "conf.level", "alternative", "warning", "error")) | values
    if place.analysis and (row["conf.low"] is not None or row["conf.high"] is not None):
        spec = place.analysis.plan
        row["conf.level"] = row["conf.level"] or spec.inference.level
        if spec.selection and not spec.selection.holdout and _FREE_OF_SELECTION.isdisjoint(place.fields):
            row["warning"] = _EXPLORATORY
        if isinstance(place.analysis, FitResult) and place.analysis.robust and place.fields[1:] == ("coefficients",):
            row["warning"] = _OVERDISPERSED
    if place.summary and row["conf.low"] is not None:
        row["conf.level"] = place.summary.level
    return row | {"pointer": place.pointer}


_Found = Iterator[tuple[_Place, dict[str, Cell]]]


def _rows(result: Result, place: _Place) -> _Found:
    place = _described(result, place)
    if isinstance(result, Failure):
        yield place, {"stat_name": "failure", "error": result.message}
        return
    if isinstance(result, AdjustedInterval):
        limits: dict[str, Cell] = {"conf.low": result.ci_low, "conf.high": result.ci_high, "conf.level": result.level}
        yield place, _scaled(result.measure, limits)
        return
    if isinstance(result, BaselineTable):
        yield from _baseline(result, place)
        return
    fields = {name: value for name, value in result if name in result.model_fields_set and name not in LEFT_OUT}
    if isinstance(result, PointEstimate | Metric | CorrectedMetric | HypothesisTest):
        yield _estimate(result, place)
        fields = {name: value for name, value in fields.items() if name not in (*_BESIDE, "estimate", "corrected")}
    for name, value in fields.items():
        declared = type(result).model_fields.get(name)
        key = (declared and declared.alias) or name
        inner = replace(place.at(key), fields=(*place.fields, key))
        if isinstance(result, Results) and name != "data":
            inner = replace(inner, status=result.status_of(name))
        if isinstance(result, ScenarioResult) and not declared:
            inner = replace(inner, fields=place.fields, analysis_id=name)
        if isinstance(result, ContrastRange) and name in ("least", "median", "greatest"):
            yield replace(inner, fields=place.fields), _scaled(f"{name}_{place.measure}", {"stat": value})
        else:
            yield from _held(value, inner)


def _held(value: object, place: _Place) -> _Found:
    match value:
        case Result():
            yield from _rows(value, place)
        case dict():
            for key, item in value.items():
                yield from _held(item, _keyed(place, key, item))
        case tuple():
            for index, item in enumerate(value):
                if isinstance(item, Result):
                    yield from _rows(item, _listed(place, index, item))
        case int() | float() if not isinstance(value, bool):
            yield replace(place, fields=place.fields[:-1]), {"stat_name": place.fields[-1], "stat": value}


def _described(result: Result, place: _Place) -> _Place:
    """Adds what a result says of all that it holds."""
    if isinstance(result, PlannedAnalysis):
        effects = result.plan.effects
        place = replace(place, analysis=result, measure=effects.measure if effects else None)
    if isinstance(result, SummaryResult):
        place = replace(place, summary=result.plan, reference=next(iter(result.n)))
    if "status" in type(result).model_fields:
        place = replace(place, status=dict(result)["status"])
    if (measure := getattr(result, "measure", None)) in get_args(Measure):
        place = replace(place, measure=measure)
    if variable := getattr(result, "variable", None):
        place = replace(place, variable=variable)
    return place


def _keyed(place: _Place, key: str, item: object) -> _Place:
    """The place of a mapping's entry."""
    field, inner = place.fields[-1], place.at(key)
    if isinstance(item, PlannedAnalysis | PlannedSummary):
        return replace(inner, analysis_id=key)
    if place.summary:
        return _in_summary(inner, place.summary, key)
    if field == "other_measures" and key in get_args(Measure):
        return replace(inner, measure=key, fields=(*place.fields, "contrasts"))
    if field == "levels" and place.groups[-1:] and place.groups[-1][0] == "subgroups":
        return replace(inner, groups=(*place.groups[:-1], (place.groups[-1][1], key)))
    if field in _BY_ARM and place.analysis and place.analysis.plan.model.exposure:
        return inner.within(place.analysis.plan.model.exposure, key)
    if field in _BY_VARIABLE:
        variable, bracket, level = key.partition("[")
        inner = replace(inner, variable=key, coefficient=key if field == "coefficients" else None)
        return replace(inner, variable=variable, variable_level=level[:-1]) if bracket and ":" not in key else inner
    return inner.within(field, key)


def _in_summary(place: _Place, summary: Summary, key: str) -> _Place:
    """As in the baseline table, the group of everyone has no group."""
    field, stated = place.fields[-1], summary.disposition
    if field == "variables" and not place.variable:
        return replace(place, variable=key)
    if field == "events":
        return place.within(summary.events[len(place.groups)], key)
    if field in ("counts", "reasons", "exclusions", "sets"):
        named = {"reasons": stated.reason, "exclusions": stated.exclusion_reason} if stated else {}
        variable = named.get(field) or place.variable or field
        return replace(place, variable=variable, variable_level=key, fields=(*place.fields, "n"))
    if field == "differences":
        place = replace(place, fields=(*place.fields[:-1], "risk_difference"))
        key = f"{key} - {place.reference}"
    return place if key == ALL else place.within(str(summary.by), key)


def _listed(place: _Place, index: int, item: Result) -> _Place:
    """The place of a list's item."""
    inner, fields = place.at(index), dict(item)
    if isinstance(item, ExposureComparison) and place.analysis:
        inner = inner.within(str(place.analysis.plan.model.exposure), f"{item.value} - {item.versus}")
        return replace(inner, groups=(*inner.groups, *((name, str(value)) for name, value in item.at.items())))
    if "variable" in fields:
        return inner
    if place.variable and "level" in fields:
        return replace(inner, variable_level=fields["level"])
    name = next((fields[each] for each in _NAMING if fields.get(each) is not None), index + 1)
    return inner.within(place.fields[-1], (", ".join(name) or "none") if isinstance(name, tuple) else str(name))


def _baseline(table: BaselineTable, place: _Place) -> _Found:
    """Its summaries are in the order of its groups. That of all the participants has no group, as in R's cards."""
    for column, group in enumerate(table.groups):
        grouped = place if group.level is None else place.within(str(table.by), group.level)
        yield from _rows(group, grouped.at("groups").at(column))
        for field, variables in (("variables", table.variables), ("outcomes", table.outcomes)):
            for index, each in enumerate(variables):
                inner = grouped.at(field).at(index).at("summaries").at(column)
                yield from _rows(each.summaries[column], replace(inner, variable=each.variable))


def _estimate(result: Result, place: _Place) -> tuple[_Place, dict[str, Cell]]:
    fields = dict(result)
    values: dict[str, Cell] = {column: fields.get(name) for name, column in _BESIDE.items()}
    values |= {"stat": fields.get("estimate", fields.get("corrected")), "error": fields.get("undefined")}
    if fields.get("rounded_to"):
        values["warning"] = _ROUNDED
    if place.analysis and (isinstance(result, Contrast) or place.fields[-1] == "non_inferiority"):
        sides = place.analysis.plan.inference.sides
        values["alternative"] = "two.sided" if sides == "two" else sides
    if isinstance(result, Metric | CorrectedMetric):
        return replace(place, fields=place.fields[:-1]), values | {"stat_name": place.fields[-1]}
    if not isinstance(result, PointEstimate):
        return place, values | {"stat_name": "test"}
    return place, _scaled(_measured(result, place), values)


def _measured(estimate: PointEstimate, place: _Place) -> str:
    """What an estimate is of."""
    field = place.fields[-1]
    if isinstance(estimate, Contrast) or field == "effect":
        return place.measure or field
    if isinstance(estimate, ArmMean):
        return "mean_on_link_scale" if estimate.response else "mean"
    if isinstance(estimate, ExposureComparison) or place.coefficient:
        return _coefficient_measure(place) or "coefficient"
    return "mean" if field == "response" else field


def _coefficient_measure(place: _Place) -> str | None:
    assert place.analysis
    spec, variables = place.analysis.plan, place.plan.variables
    if place.coefficient:
        label = coefficient_label(place.coefficient, variables, spec.model.shape, {})
        if not is_effect(label):
            return None
    return next(iter(effect_measures(Effects(), place.plan, spec)), None)


def _scaled(name: str, values: dict[str, Cell]) -> dict[str, Cell]:
    """A ratio's standard error stays that of its logarithm."""
    if is_ratio(name):
        for column in ("stat", "conf.low", "conf.high"):
            if isinstance(value := values.get(column), float):
                values[column] = math.exp(value) if value < 709 else math.inf
    return values | {"stat_name": name}
