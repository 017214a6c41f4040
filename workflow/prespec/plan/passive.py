"""Which derived variables an imputation recomputes from their sources, rather than imputes directly."""

import ast
from collections.abc import Collection, Mapping

from prespec.plan.expressions import names, parse
from prespec.plan.schema.variables import Variable


def imputed_sources(name: str, held: Collection[str], variables: Mapping[str, Variable]) -> frozenset[str]:
    """The directly imputed variables that decide this one: itself, unless all its sources are among those held."""
    return _sources(name, held, variables) or frozenset([name])


def _sources(name: str, held: Collection[str], variables: Mapping[str, Variable]) -> frozenset[str]:
    expression = variables[name].expression if name in variables else None
    if not expression or _may_give_none(expression):
        return frozenset()
    found = [
        imputed_sources(source, held, variables) if source in held else _sources(source, held, variables)
        for source in names(expression)
    ]
    return frozenset().union(*found) if all(found) else frozenset()


def _may_give_none(expression: str) -> bool:
    """Such a variable can be missing although its sources are not."""
    return any(isinstance(node, ast.Constant) and node.value is None for node in ast.walk(parse(expression)))
