"""Stored plans in today's format, and how they differ from what their text would mean today.

A register and results.json hold each plan resolved, with every default written out. A key that the format has gained
since is absent there, and is filled with the method that the plan's own release used.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from prespec.files import Record
from prespec.plan.schema.base import PlanSection
from prespec.plan.schema.plan import Analysis, Plan


class ChangedDefault(NamedTuple):
    section: str
    key: str
    registered: Any
    current: Any


def stored_plan(resolved: Record) -> Plan:
    lenient = {"ambiguous": "accept"}  # 0.2.0 asked about fewer files
    data = {
        name: lenient | data_set | {"join": [lenient | join for join in data_set["join"]]}
        for name, data_set in resolved["data"].items()
    }
    analyses = [_migrated(each) for each in resolved["analyses"]]
    return Plan.model_validate(resolved | {"data": data, "analyses": analyses})


def stored_analysis(resolved: Record) -> Analysis:
    return Analysis.model_validate(_migrated(resolved))


def _migrated(analysis: Record) -> Record:
    for section, key, value in (*_methods_of_0_2(analysis), *_methods_of_0_3_0(analysis)):
        analysis = analysis | {section: {key: value} | analysis[section]}
    return analysis


def _methods_of_0_2(analysis: Record) -> Iterator[tuple[str, str, str]]:
    """Where a key makes no difference to an analysis it gets today's default, so that no change is reported."""
    model, effects, missing = analysis["model"], analysis["effects"], analysis["missing"]
    if model["cluster"]:
        yield "model", "cluster_errors", "sandwich"
    elif model["standard_errors"] == "robust" or model["family"] in ("negative_binomial", "ordinal", "cox"):
        yield "model", "small_sample", "none"
    if effects:
        yield "effects", "interval", "wald"
        # Weights that were shared between subgroups were an error, not a method.
        is_shared = effects["method"] == "conditional" or (effects["method"] == "standardised" and effects["subgroups"])
        yield "effects", "subgroup_models", "shared" if is_shared else "separate"
    if missing["method"] == "impute":
        yield "missing", "predictors", "matching"
        yield "missing", "new_rows", "donors"
        yield "missing", "outcome", "matching" if model["family"] == "linear" or missing["auxiliary"] else "residuals"
    if validation := analysis["validation"]:
        yield "validation", "intervals", "wald"
        yield "validation", "pooling", "random_effects" if validation["leave_out"] else "combined"


def _methods_of_0_3_0(analysis: Record) -> Iterator[tuple[str, str, str]]:
    if analysis["model"]["cluster"] and analysis["selection"] and analysis["selection"]["criterion"] != "p":
        yield "selection", "clustered_terms", "ordinary"
    effects = analysis["effects"]
    if analysis["missing"]["method"] == "impute" and effects and effects["method"] in ("weighted", "doubly_robust"):
        yield "missing", "variance", "rubin"
    averaging = analysis["averaging"] or {"folds": None, "candidates": []}
    tuned = (averaging, *(each["penalty"] for each in (analysis, *averaging["candidates"])))
    if analysis["missing"]["method"] == "impute" and any(each and each["folds"] for each in tuned):
        yield "missing", "tuning", "stacked"


def changed_defaults(registered: Analysis, current: Analysis) -> list[ChangedDefault]:
    """Both are resolved from one text: by the release that registered it, and by this one."""
    return [
        ChangedDefault(name, key, value, getattr(today, key))
        for name, section in registered
        if isinstance(section, PlanSection) and isinstance(today := getattr(current, name), PlanSection)
        for key, value in section
        if value != getattr(today, key)
    ]


def with_current_defaults(registered: Analysis, current: Plan) -> Analysis | None:
    """What to run beside a registered analysis, if one of its defaults has changed."""
    today = next((each for each in current.analyses if each.id == registered.id), registered)
    # A published model has no defaults, and its file may have been found elsewhere.
    today = today.with_model(published=registered.model.published)
    if not changed_defaults(registered, today):
        return None
    return today.replace(stability=None, sensitivity=None, null_benchmark=None)
