"""Runs each section's own checks, and makes sure first that the variables it names are declared."""

from collections.abc import Iterable, Iterator
from typing import Any

from prespec.files import Record
from prespec.plan.checks.model import model_faults
from prespec.plan.checks.variables import undeclared
from prespec.plan.problems import Scope
from prespec.plan.schema.base import Fault, Keys, Section
from prespec.plan.schema.model import Model, parts
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.variables import Variable
from prespec.plan.tree import reachable, value_at

Placed = list[tuple[Keys, Section]]


def with_stand_ins(sections: Placed, plan: Plan, analysis: Analysis, tree: Record, scope: Scope) -> Plan:
    """Reports undeclared names, and gives a plan that has them, so that the other checks can go on."""
    declared = dict.fromkeys((*plan.variables, *analysis.scores))
    stand_ins = {}
    for at, section in sections:
        for name in section.variables_used():
            if name in declared:
                continue
            stand_ins[name] = Variable(type="continuous")
            if not _may_be_set_aside(name, scope):
                place = next(_mentions(name, value_at(tree, reachable(tree, at)), at), at)
                scope.add(place, undeclared(name, declared))
    scope.set_aside.extend(("variables", name) for name in stand_ins)
    return plan.model_copy(update={"variables": plan.variables | stand_ins})


def _may_be_set_aside(name: str, scope: Scope) -> bool:
    declarations = (("variables",), ("variables", name), ("components",), ("components", name.rstrip("0123456789")))
    return any(at in scope.set_aside for at in declarations)


def _mentions(name: str, tree: Any, at: Keys) -> Iterator[Keys]:
    if isinstance(tree, str) and name in (tree, *map(str.strip, parts(tree))):
        yield at
    elif isinstance(tree, dict | list):
        children: Iterable[tuple[Any, Any]] = tree.items() if isinstance(tree, dict) else enumerate(tree)
        for key, child in children:
            yield from _mentions(name, child, (*at, key))


def section_faults(sections: Placed, plan: Plan, analysis: Analysis, scope: Scope) -> Iterator[Fault]:
    faulty = bool(scope.problems.found)
    for at, section in sections:
        try:
            for fault in model_faults(plan, analysis) if isinstance(section, Model) else section.faults(plan, analysis):
                faulty = True
                yield fault.under(*at)
        except (LookupError, AttributeError, TypeError, ValueError):
            # A check may rely on what an earlier one has just refuted. It gets its turn once that is put right.
            if not faulty:
                raise
