"""The part of a plan that one job may see. What is left out can change without the job being run again."""

from prespec.files import Record
from prespec.plan.schema.plan import DESCRIPTIVE, Analysis, Plan
from prespec.plan.schemes import SCHEMES
from prespec.plan.used_variables import needed_variables

WORDS = {"label", "unit", "reason"}


def study_excerpt(plan: Plan, *keys: str) -> Plan:
    """These top-level keys and the analyses, with no prose."""
    excerpt = _dumped(plan, plan.analyses, *keys)
    for dump, analysis in zip(excerpt["analyses"], plan.analyses, strict=True):
        dump["based_on"] = analysis.based_on  # which decides the endpoints
    return Plan.model_validate(excerpt)


def _dumped(plan: Plan, analyses: tuple[Analysis, ...], *keys: str) -> Record:
    excerpt = plan.model_dump(mode="json", include={"prespec", "id", "intent", "seed", *keys})
    dumps = [analysis.model_dump(mode="json", exclude={*DESCRIPTIVE}) for analysis in analyses]
    return excerpt | {"title": plan.id, "analyses": dumps}


def analysis_excerpt(
    plan: Plan,
    analysis: Analysis,
    purpose: str | None = None,
    external: str | None = None,
    words: bool = True,
    rivals: tuple[Analysis, ...] = (),
) -> Plan:
    """One analysis with the variables that it needs, and of its resampling only that for `purpose`.

    Keys that name variables always stay, since they decide which rows are complete. Any rivals follow it, whole.
    """
    excerpt = _dumped(plan, (analysis, *rivals))
    method = excerpt["analyses"][0]
    for scheme in SCHEMES.values():
        section = {"validation": method["validation"], "analysis": method, "plan": None, "pair": None}[scheme.under]
        if section and scheme.key != purpose and not scheme.names_variable:
            section[scheme.key] = None
    excerpt["data"], plan = {}, plan.with_records(analysis.records)
    for name in (str(plan.main_data), *([external] if external else [])):
        needed = {key for each in (analysis, *rivals) for key in needed_variables(plan, each, name)}
        variables = {
            key: variable.model_dump(mode="json", exclude=set() if words else WORDS)
            for key, variable in plan.variables_of(name).items()
            if key in needed
        }
        excerpt.setdefault("variables", variables)
        own = {"variables": variables if name == external else {}}
        excerpt["data"][name] = plan.data[name].model_dump(mode="json") | own
    if analysis.records:
        data = plan.data[analysis.records.source]
        own = {"variables": {key: value for key, value in excerpt["variables"].items() if key in data.variables}}
        excerpt["data"][analysis.records.source] = data.model_dump(mode="json") | own
    return Plan.model_validate(excerpt)
