"""The values of `from` and `keep` expressions, for all rows at once.

Missing values propagate as in SQL. A result that has no value although its inputs do, such as log(0), is kept apart
as invalid, so that it cannot pass for missing.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from prespec.data.analysis_data import positions
from prespec.data.rounding import floor_divide, remainder, tidied, tied
from prespec.data.spelling import day_number
from prespec.plan.expressions import parse

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.UAdd: np.positive,
    ast.USub: np.negative,
    ast.Add: lambda left, right: tidied(left + right, left, right),
    ast.Sub: lambda left, right: tidied(left - right, left, right),
    ast.Mult: lambda left, right: tidied(left * right),
    ast.Div: lambda left, right: tidied(np.divide(left, right)),
    ast.FloorDiv: floor_divide,
    ast.Mod: remainder,
    ast.Pow: lambda left, right: tidied(np.power(left, right)),
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "abs": np.abs,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
}


@dataclass(frozen=True)
class Series:
    """A value for each row, or one for them all."""

    values: Any  # NaN where missing or invalid; positions, where there are labels; 1 or 0 for a condition
    labels: tuple[str, ...] | None = None
    invalid: Any = np.False_  # where the value rests on a bad cell or an undefined operation
    binary: bool = False
    condition: bool = False

    def recoded(self, by_label: Sequence[float]) -> Any:
        """The number given for each row's label."""
        return np.array([*by_label, np.nan])[positions(self.values)]

    def numbers(self) -> Any:
        if self.labels is None:
            return self.values
        by_label = [_number(label) for label in self.labels]
        return self.values if self.binary and np.inf in by_label else self.recoded(by_label)


def evaluate(expression: str | ast.expr, scope: Mapping[str, Series], rows: int) -> Series:
    with np.errstate(all="ignore"):
        result = _evaluate(parse(expression) if isinstance(expression, str) else expression, scope)
    return replace(result, values=np.broadcast_to(result.values, rows), invalid=np.broadcast_to(result.invalid, rows))


def differ(left: Series, right: Series) -> Any:
    """Unlike != in an expression, this holds where only one of the two is missing."""
    first, second, _ = _alike(left, right)
    return ~tied(first, second) & ~(np.isnan(first) & np.isnan(second))


def _evaluate(node: ast.expr, scope: Mapping[str, Series]) -> Series:
    def each(*nodes: ast.expr) -> list[Series]:
        return [_evaluate(child, scope) for child in nodes]

    match node:
        case ast.Name(name):
            return scope[name]
        case ast.Constant(None):
            return Series(np.float64(np.nan), (), condition=True)
        case ast.Constant(str(text)):
            return Series(np.float64(0), (text,))
        case ast.Constant(int(number) | float(number)):
            return Series(np.float64(number), condition=isinstance(number, bool))
        case ast.UnaryOp(ast.Not(), operand):
            return _negation(*each(operand))
        case ast.UnaryOp(operator, operand):
            return _arithmetic(_OPERATORS[type(operator)], each(operand))
        case ast.BinOp(left, operator, right):
            return _arithmetic(_OPERATORS[type(operator)], each(left, right))
        case ast.BoolOp(operator, operands):
            return _connective(each(*operands), decisive=isinstance(operator, ast.Or))
        case ast.Compare(left, operators, others):
            links = zip(operators, pairwise([left, *others]), strict=True)
            return _connective([_link(operator, *sides, scope) for operator, sides in links], decisive=False)
        case ast.IfExp(test, body, otherwise):
            return _choice(*each(test, body, otherwise))
        case ast.Call(ast.Name("missing"), [argument]):
            (inner,) = each(argument)
            return Series(np.where(inner.invalid, np.nan, np.isnan(inner.values)), None, inner.invalid, condition=True)
        case ast.Call(ast.Name(function), arguments):
            return _arithmetic(_FUNCTIONS[function], each(*arguments))
    raise AssertionError(f"the parser let {ast.dump(node)} through")


def _number(label: str) -> float:
    """The number or date that a label spells. Any other label gets infinity, which equals no number."""
    with suppress(ValueError):
        return float(label) if np.isfinite(float(label)) else np.inf
    with suppress(ValueError):
        return day_number(date.fromisoformat(label))
    return np.inf


def _arithmetic(operation: Callable[..., Any], operands: Sequence[Series]) -> Series:
    numbers = [operand.numbers() for operand in operands]
    absent = reduce(np.logical_or, map(np.isnan, numbers))
    result = operation(*numbers)
    undefined = ~absent & ~np.isfinite(result)
    invalid = reduce(np.logical_or, (operand.invalid for operand in operands), undefined)
    return Series(np.where(absent | undefined, np.nan, result), None, invalid)


def _negation(operand: Series) -> Series:
    return Series(1 - operand.numbers(), None, operand.invalid, condition=True)


def _connective(operands: Sequence[Series], decisive: bool) -> Series:
    """`or` is settled by one true operand and `and` by one false, whatever the others hold."""
    if len(operands) == 1:
        return operands[0]
    settled = reduce(np.logical_or, (operand.numbers() == decisive for operand in operands))
    unknown = reduce(np.logical_or, (np.isnan(operand.values) for operand in operands))
    invalid = reduce(np.logical_or, (operand.invalid for operand in operands))
    values = np.where(settled, float(decisive), np.where(unknown, np.nan, float(not decisive)))
    return Series(values, None, invalid & ~settled, condition=True)


def _link(operator: ast.cmpop, left: ast.expr, right: ast.expr, scope: Mapping[str, Series]) -> Series:
    subject = _evaluate(left, scope)
    if not isinstance(right, ast.Tuple):
        return _comparison(operator, subject, _evaluate(right, scope))
    found = _connective([_comparison(ast.Eq(), subject, _evaluate(item, scope)) for item in right.elts], decisive=True)
    return _negation(found) if isinstance(operator, ast.NotIn) else found


def _comparison(operator: ast.cmpop, left: Series, right: Series) -> Series:
    by_label = isinstance(operator, ast.Eq | ast.NotEq)
    first, second, _ = _alike(left, right) if by_label else (left.numbers(), right.numbers(), None)
    holds = _OPERATORS[type(operator)](np.where(tied(first, second), second, first), second)
    values = np.where(np.isnan(first) | np.isnan(second), np.nan, holds)
    return Series(values, None, left.invalid | right.invalid, condition=True)


def _choice(test: Series, body: Series, otherwise: Series) -> Series:
    first, second, labels = _alike(body, otherwise)
    true, false = test.numbers() == 1, test.numbers() == 0
    return Series(
        np.where(true, first, np.where(false, second, np.nan)),
        labels,
        test.invalid | (true & body.invalid) | (false & otherwise.invalid),
        binary=body.binary and labels == body.labels,
        condition=body.condition and otherwise.condition,
    )


def _alike(left: Series, right: Series) -> tuple[Any, Any, tuple[str, ...] | None]:
    """Both on one scale: positions among their joint labels, or else numbers."""
    if left.labels is None or right.labels is None:
        return left.numbers(), right.numbers(), None
    position = {label: at for at, label in enumerate(dict.fromkeys(left.labels + right.labels))}
    return left.values, right.recoded([position[label] for label in right.labels]), tuple(position)
