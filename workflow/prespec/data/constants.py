"""The constants that a plan's expressions compare each variable with."""

import ast
from collections import defaultdict
from itertools import pairwise

from prespec.plan.expressions import literal, parse
from prespec.plan.needs import filters
from prespec.plan.schema.plan import Plan


def compared_constants(plan: Plan, data_set: str) -> dict[str, list[str | float]]:
    texts = [variable.expression for variable in plan.variables_of(data_set).values() if variable.expression]
    texts += [rule.keep for analysis in plan.analyses for rule in filters(plan, analysis, data_set)]
    comparisons = (node for text in texts for node in ast.walk(parse(text)) if isinstance(node, ast.Compare))
    found: dict[str, list[str | float]] = defaultdict(list)
    for comparison in comparisons:
        for left, right in pairwise([comparison.left, *comparison.comparators]):
            name, other = (left, right) if isinstance(left, ast.Name) else (right, left)
            if isinstance(name, ast.Name):
                values = map(literal, other.elts if isinstance(other, ast.Tuple) else [other])
                found[name.id] += [value for value in values if value is not None]
    return {name: list(dict.fromkeys(values)) for name, values in found.items()}
