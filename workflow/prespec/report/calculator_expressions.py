"""A `from` expression as nested lists of operations on numbers, which the calculator works through as data.

Labels are settled here, by the evaluator that the run used, so the page needs only arithmetic.
"""

import ast
from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
from pydantic import JsonValue

from prespec.data.derive import as_declared
from prespec.data.evaluate import Series, evaluate
from prespec.data.spelling import numeral
from prespec.plan.expressions import parse
from prespec.plan.schema.variables import Variable


def operations(variable: Variable, sources: Mapping[str, Variable]) -> JsonValue:
    """They give the variable's value, or the position of its level."""
    compiler, tree = _Compiler(sources), parse(str(variable.expression))
    if not variable.levels:
        return compiler.numbers(tree)
    kind = compiler.kind(tree)
    spelt = [text for level in variable.levels for text in (str(level.value), level.label) if numeral(text or "")]
    possible = np.arange(len(kind.labels)) if kind.labels is not None else np.unique([0, 1, *map(float, spelt)])
    positions = as_declared(Series(possible * 1.0, kind.labels, condition=kind.condition), variable).values
    return ["Match", compiler.values(tree), _listed(possible), _listed(positions)]


def _listed(values: Iterable[float]) -> JsonValue:
    """As text, since JSON has no infinity."""
    return [repr(float(value)).replace("inf", "Infinity") for value in values]


class _Compiler:
    def __init__(self, sources: Mapping[str, Variable]) -> None:
        self.scope = {
            name: Series(np.zeros(1), each.labels if each.levels else None, binary=each.type == "binary")
            for name, each in sources.items()
        }

    def kind(self, node: ast.expr) -> Series:
        """Its labels, and whether it is a condition. Neither depends on the values."""
        return evaluate(node, self.scope, 1)

    def numbers(self, node: ast.expr) -> JsonValue:
        if (kind := self.kind(node)).labels is None:
            return self.values(node)
        return self._recoded(node, Series(np.arange(len(kind.labels)) * 1.0, kind.labels, binary=kind.binary).numbers())

    def values(self, node: ast.expr) -> JsonValue:
        """Positions, where it has labels."""
        match node:
            case ast.Name(name):
                return ["Name", name]
            case ast.Constant(None):
                return ["Constant", None]
            case ast.Constant(str()):
                return ["Constant", 0]
            case ast.Constant(int(number) | float(number)):
                return ["Constant", float(number)]
            case ast.UnaryOp(operator, operand):
                return [type(operator).__name__, self.numbers(operand)]
            case ast.BinOp(left, operator, right):
                return [type(operator).__name__, self.numbers(left), self.numbers(right)]
            case ast.BoolOp(operator, operands):
                return [type(operator).__name__, *map(self.numbers, operands)]
            case ast.Compare(left, operators, others):
                links = zip(operators, pairwise([left, *others]), strict=True)
                return ["And", *(self._link(operator, *sides) for operator, sides in links)]
            case ast.IfExp(test, body, otherwise):
                return ["If", self.numbers(test), *self._alike(body, otherwise)]
            case ast.Call(ast.Name(function), arguments):
                return [function, *map(self.numbers, arguments)]
        raise AssertionError(f"the parser let {ast.dump(node)} through")

    def _link(self, operator: ast.cmpop, left: ast.expr, right: ast.expr) -> JsonValue:
        if isinstance(right, ast.Tuple):
            found: JsonValue = ["Or", *(self._link(ast.Eq(), left, item) for item in right.elts)]
            return ["Not", found] if isinstance(operator, ast.NotIn) else found
        if isinstance(operator, ast.Eq | ast.NotEq):
            return [type(operator).__name__, *self._alike(left, right)]
        return [type(operator).__name__, self.numbers(left), self.numbers(right)]

    def _alike(self, left: ast.expr, right: ast.expr) -> tuple[JsonValue, JsonValue]:
        first, second = self.kind(left).labels, self.kind(right).labels
        if first is None or second is None:
            return self.numbers(left), self.numbers(right)
        joint = list(dict.fromkeys(first + second))
        return self.values(left), self._recoded(right, map(joint.index, second))

    def _recoded(self, node: ast.expr, by_position: Iterable[float]) -> JsonValue:
        numbers = list(by_position)
        return ["Match", self.values(node), _listed(range(len(numbers))), _listed(numbers)]
