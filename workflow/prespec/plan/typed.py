"""Types a tree by the schema. What does not fit is reported and set aside, so that the rest can still be checked."""

from collections import defaultdict
from copy import deepcopy
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from prespec.files import Record
from prespec.plan import schema_errors
from prespec.plan.keys import section_at
from prespec.plan.problems import Scope
from prespec.plan.schema.base import Keys, PlanSection
from prespec.plan.tree import reachable, remove, value_at
from prespec.plan.wording import nearest

Typed = TypeVar("Typed", bound=PlanSection)


def typed(section: type[Typed], tree: Record, scope: Scope, stand_ins: Record) -> Typed:
    """`stand_ins` has a value for each required key, to go on with where the plan's own is missing or wrong."""
    tree = deepcopy(tree)
    while True:
        try:
            return section.model_validate(tree)
        except ValidationError as failure:
            _mend(section, tree, failure.errors(include_url=False), scope, stand_ins)


def _mend(
    section: type[PlanSection], tree: Record, errors: list[ErrorDetails], scope: Scope, stand_ins: Record
) -> None:
    # Where a key has several forms, each complains. The one that got furthest is the one that the author meant.
    by_place: dict[Keys, list[ErrorDetails]] = defaultdict(list)
    for error in errors:
        by_place[reachable(tree, error["loc"])].append(error)
    enclosing = {at[:depth] for at in by_place for depth in range(len(at))}
    unusable = []
    for at, here in by_place.items():
        if at in enclosing:
            continue
        if here[0]["type"] == "extra_forbidden" and here[0]["loc"] == at:
            _drop_unknown_key(section, tree, at, scope)
        elif value_at(tree, at) is None:
            remove(tree, at)  # null says nothing, so the default holds
        elif absent := [error["loc"] for error in here if schema_errors.is_absent_key(error, at)]:
            _note_absent_keys(section, absent, scope)
            if at:
                unusable.append(at)
            else:
                tree.update({str(key): stand_ins[str(key)] for (key,) in absent})
        elif not _correct_value(section, tree, at, here, scope):
            unusable.append(at)
    for at in unusable:
        _set_aside(tree, at, scope)


def _drop_unknown_key(section: type[PlanSection], tree: Record, at: Keys, scope: Scope) -> None:
    holder, key = value_at(tree, at[:-1]), str(at[-1])
    message, meant = schema_errors.unknown_key(section_at(section, at[:-1]), key, holder[key])
    scope.add(at, message)
    if meant:
        scope.set_aside.append((*at[:-1], meant))
    elif holder[key] is None and (position := list(holder).index(key)):
        scope.set_aside.append((*at[:-1], list(holder)[position - 1]))  # a comma has cut that value short
    del holder[key]


def _note_absent_keys(section: type[PlanSection], absent: list[Keys], scope: Scope) -> None:
    for at in absent:
        if not any(aside[: len(at)] == at for aside in scope.set_aside):
            scope.add(at, schema_errors.absent_key(section_at(section, at[:-1]), str(at[-1])))
            scope.set_aside.append(at)


def _correct_value(
    section: type[PlanSection], tree: Record, at: Keys, errors: list[ErrorDetails], scope: Scope
) -> bool:
    """Reports the value, and goes on with the choice that it is a slip for, if there is one."""
    value: Any = value_at(tree, at)
    scope.add(at, schema_errors.wrong_value(section_at(section, at), at[-1], value, errors))
    meant = nearest(value, schema_errors.choices(errors)) if isinstance(value, str) else None
    if meant in (None, value):
        return False
    value_at(tree, at[:-1])[at[-1]] = meant
    return True


def _set_aside(tree: Record, at: Keys, scope: Scope) -> None:
    """A list goes whole, since taking out one item would renumber the others."""
    while isinstance(at[-1], int):
        at = at[:-1]
    scope.set_aside.append(at)
    remove(tree, at)
