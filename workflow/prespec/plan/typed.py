"""Types a tree by the schema. What does not fit is reported and set aside, so that the rest can still be checked."""

from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from prespec.plan import schema_errors
from prespec.plan.keys import section_at
from prespec.plan.problems import Scope
from prespec.plan.schema.base import Keys, PlanSection, Tree
from prespec.plan.tree import reachable, remove, value_at
from prespec.plan.wording import nearest

Typed = TypeVar("Typed", bound=PlanSection)


def typed(section: type[Typed], scope: Scope, stand_ins: Mapping[str, object]) -> Typed:
    """`stand_ins` has a value for each required key, to go on with where the plan's own is missing or wrong."""
    tree = deepcopy(scope.tree)
    while True:
        try:
            return section.model_validate(tree)
        except ValidationError as failure:
            _Repairs(section, tree, scope, stand_ins).apply(failure.errors(include_url=False))


@dataclass
class _Repairs:
    """Reports what the schema rejects, and changes the tree so that it can be tried again."""

    section: type[PlanSection]
    tree: Tree
    scope: Scope
    stand_ins: Mapping[str, object]

    def apply(self, errors: list[ErrorDetails]) -> None:
        # Where a key has several forms, each complains. The one that got furthest is the one that the author meant.
        by_place: dict[Keys, list[ErrorDetails]] = defaultdict(list)
        for error in errors:
            by_place[reachable(self.tree, error["loc"])].append(error)
        enclosing = {at[:depth] for at in by_place for depth in range(len(at))}
        unusable = []
        for at, here in by_place.items():
            if at in enclosing:
                continue
            if here[0]["type"] == "extra_forbidden" and here[0]["loc"] == at:
                self.drop_unknown_key(at)
            elif value_at(self.tree, at) is None:
                remove(self.tree, at)  # null says nothing, so the default holds
            elif absent := [error["loc"] for error in here if schema_errors.is_absent_key(error, at)]:
                self.note_absent_keys(absent)
                if at:
                    unusable.append(at)
                else:
                    self.tree.update({str(key): self.stand_ins[str(key)] for (key,) in absent})
            elif not self.correct_value(at, here):
                unusable.append(at)
        for at in unusable:
            self.set_aside(at)

    def holder_of(self, at: Keys) -> type[PlanSection]:
        return section_at(self.section, at[:-1], value_at(self.tree, at[:-1]))

    def drop_unknown_key(self, at: Keys) -> None:
        holder, key = value_at(self.tree, at[:-1]), str(at[-1])
        message, meant = schema_errors.unknown_key(self.holder_of(at), key, holder[key])
        self.scope.add(at, message)
        if meant:
            self.scope.set_aside.append((*at[:-1], meant))
        elif holder[key] is None and (position := list(holder).index(key)):
            self.scope.set_aside.append((*at[:-1], list(holder)[position - 1]))  # a comma has cut that value short
        del holder[key]

    def note_absent_keys(self, absent: list[Keys]) -> None:
        for at in absent:
            if not any(aside[: len(at)] == at for aside in self.scope.set_aside):
                self.scope.add(at, schema_errors.absent_key(self.holder_of(at), str(at[-1])))
                self.scope.set_aside.append(at)

    def correct_value(self, at: Keys, errors: list[ErrorDetails]) -> bool:
        """Reports the value, and goes on with the choice that it is a slip for, if there is one."""
        value: Any = value_at(self.tree, at)
        self.scope.add(at, schema_errors.wrong_value(section_at(self.section, at), at[-1], value, errors))
        meant = nearest(value, schema_errors.choices(errors)) if isinstance(value, str) else None
        if meant in (None, value):
            return False
        value_at(self.tree, at[:-1])[at[-1]] = meant
        return True

    def set_aside(self, at: Keys) -> None:
        """A list goes whole, since taking out one item would renumber the others."""
        while isinstance(at[-1], int):
            at = at[:-1]
        self.scope.set_aside.append(at)
        remove(self.tree, at)
