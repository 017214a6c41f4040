"""The constants that a plan's expressions compare each variable with."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from prespec.plan.expressions import literal, parse
from prespec.plan.schema.plan import Plan
from prespec.plan.used_variables import uses_of

EQUALITIES = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)


def expression_nodes(plan: Plan, data_set: str) -> Iterator[ast.AST]:
    """Of the expressions that could test this data set's variables. Those of records may test the participants'."""
    files = (data_set, *plan.record_files) if data_set == plan.development else (data_set,)
    texts = [each.expression for file in files for each in plan.variables_of(file).values() if each.expression]
    texts += [keep for use in uses_of(plan, data_set) for keep in use.conditions]
    return (node for text in dict.fromkeys(texts) for node in ast.walk(parse(text)))


def compared_constants(
    plan: Plan, data_set: str, operators: tuple[type[ast.cmpop], ...] = EQUALITIES
) -> dict[str, list[str | float]]:
    found: dict[str, list[str | float]] = defaultdict(list)
    for node in expression_nodes(plan, data_set):
        if isinstance(node, ast.Compare):
            for operator, (left, right) in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
                name, other = (left, right) if isinstance(left, ast.Name) else (right, left)
                if isinstance(name, ast.Name) and isinstance(operator, operators):
                    values = map(literal, other.elts if isinstance(other, ast.Tuple) else [other])
                    found[name.id] += [value for value in values if value is not None]
    return {name: list(dict.fromkeys(values)) for name, values in found.items()}
