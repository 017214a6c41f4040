"""Words that say what the results mean, and that have changed since the lock. No estimate shows such a change."""

from collections.abc import Iterator

from prespec.plan.schema.effects import Estimand
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.variables import Filter
from prespec.register.equivalence import canonical_expression
from prespec.results.history import Rewording

Words = tuple[str, str, str | None, str | None]
ESTIMAND_PARTS = ("estimand", "filter")
"""A filter's reason says who the population is."""


def reworded(old: Plan, new: Plan) -> tuple[Rewording, ...]:
    compared = dict.fromkeys((*_prose(old, new), *_filters(old, new), *_variables(old, new)))
    return tuple(
        Rewording.model_validate({"part": part, "subject": subject, "registered": was, "now": now})
        for part, subject, was, now in compared
        if (was or "").split() != (now or "").split()
    )


def _prose(old: Plan, new: Plan) -> Iterator[Words]:
    for key in Estimand.model_fields:
        yield "estimand", key, _attribute(old.estimand, key), _attribute(new.estimand, key)
    registered = {analysis.id: analysis for analysis in old.analyses}
    for now in new.analyses:
        if was := registered.get(now.id):
            yield "prose", f"title of {now.id}", old.title_of(was), new.title_of(now)
            for key in Estimand.model_fields:
                yield ("estimand", f"{key} of {now.id}", _attribute(was.estimand, key), _attribute(now.estimand, key))
    for summary in (each for each in new.summaries if each.id in old.outputs):
        yield "prose", f"title of {summary.id}", old.outputs[summary.id].title, summary.title
    for key in ("objectives", "prior_access"):
        yield "prose", key, getattr(old, key), getattr(new, key)
    before, after = ({section.title: section.text for section in plan.sections} for plan in (old, new))
    for title in before | after:
        yield "prose", f"section ‘{title}’", before.get(title), after.get(title)


def _attribute(estimand: Estimand | None, key: str) -> str | None:
    return estimand.in_words[key] if estimand else None


def _filters(old: Plan, new: Plan) -> Iterator[Words]:
    registered = _populations(old)
    for name, rules in _populations(new).items():
        for was, now in zip(registered.get(name, ()), rules, strict=False):
            if was.reason != now.reason and _condition(was, old) == _condition(now, new):
                yield "filter", now.keep, was.reason or was.keep, now.reason or now.keep


def _populations(plan: Plan) -> dict[str, tuple[Filter, ...]]:
    external = {f"data.{name}": data.population or () for name, data in plan.data.items()}
    return {id: each.population for id, each in plan.outputs.items()} | external


def _condition(rule: Filter, plan: Plan) -> str:
    return canonical_expression(rule.keep, plan.development_variables)[0]


def _variables(old: Plan, new: Plan) -> Iterator[Words]:
    before = old.development_variables
    for name, now in new.development_variables.items():
        if was := before.get(name):
            yield "label", name, was.label or name, now.label or name
            yield "unit", name, was.unit or "no unit", now.unit or "no unit"
            labels = {level.value: level.label for level in was.levels}
            yield from (("level", name, labels[each.value], each.label) for each in now.levels if each.value in labels)
