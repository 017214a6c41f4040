"""The grammar of `from` and `keep`: text becomes a checked tree, and is never executed."""

import ast
import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from prespec.plan.wording import quoted, suggestion

MAX_LENGTH = 4000
MAX_DEPTH = 100

FUNCTIONS = ("min", "max", "abs", "log", "exp", "sqrt", "missing")
KEYWORDS = ("and", "or", "not", "in", "if", "else", "True", "False", "None")
_TOO_DEEP = f"It has more nested or chained operations than the limit of {MAX_DEPTH}. Derive it in steps."
_TOKEN = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>[^\W\d][\w.]*)
      | (?P<foreign>%in%|<>|=>|=<|[\^~]=|!(?!=))
      | (?P<operator>\*\*|//|[<>=!]=|[-+*/%<>()\[\],])
      | \S""",
    re.VERBOSE,
)
# What users of R, SAS and word processors write.
_INSTEAD = {
    **dict.fromkeys(("<>", "^=", "~=", "≠"), "write !="),
    **dict.fromkeys(("=>", "≥"), "write >="),
    **dict.fromkeys(("=<", "≤"), "write <="),
    **dict.fromkeys("‘’“”„", "it is a word processor's curly quote, so retype it as '"),
    **dict.fromkeys("–—−", "it is a word processor's dash, so retype it as -"),
    **dict.fromkeys("'\"", "the quotation is never closed"),
    "=": "write == to compare",
    "^": "write ** for a power",
    "&": "write and",
    "|": "write or",
    "!": "write not",
    "×": "write *",
    "%in%": "write in, as in race in ['white', 'black']",
}


class ExpressionError(ValueError):
    """The message says what is wrong with the expression, and what to write instead."""


@lru_cache(maxsize=4096)
def parse(text: str) -> ast.expr:
    """The tree is shared between callers, so they must not change it."""
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"It is longer than the limit of {MAX_LENGTH:,} characters. Derive it in steps.")
    skeleton, operands = _skeleton(text)
    try:
        tree = ast.parse(skeleton, mode="eval").body
    except SyntaxError as error:
        raise ExpressionError(_TOO_DEEP if "too many nested" in error.msg else _unreadable(skeleton)) from None
    except (RecursionError, MemoryError):
        raise ExpressionError(_TOO_DEEP) from None
    return _rebuilt(tree, operands, depth=1)


def names(text: str) -> tuple[str, ...]:
    """The variables that an expression uses, in the order written."""
    return tuple(dict.fromkeys(_names(parse(text))))


def tested_for_absence(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables within those of the nodes that call missing()."""
    calls = (node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "missing")
    return {name for call in calls for name in _names(call)}


def _names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name):
        yield node.id
    for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
        yield from _names(child)


def _skeleton(text: str) -> tuple[str, dict[str, ast.expr]]:
    """The expression with a placeholder for each operand.

    Python's parser then decides only precedence, and a variable may be called `ph.ecog` or `class`.
    """
    words = []
    operands: dict[str, ast.expr] = {}
    for token in _TOKEN.finditer(text):
        word = token.group()
        if token.lastgroup != "operator" and word not in KEYWORDS:
            placeholder = f"_{len(operands)}"
            operands[placeholder] = _operand(word, token.lastgroup)
            word = placeholder
        words.append(word)
    return " ".join(words), operands


def _operand(word: str, kind: str | None) -> ast.expr:
    if kind == "name":
        return ast.Name(word, ast.Load())
    if kind == "text":
        return ast.Constant(word[1:-1])
    if kind != "number":
        advice = f": {_INSTEAD[word]}" if word in _INSTEAD else ""
        raise ExpressionError(f"{quoted(word)} is not part of the expression language{advice}.")
    if not math.isfinite(float(word)):
        raise ExpressionError(f"The number {quoted(word)} is too large.")
    return ast.Constant(int(word) if word.isdigit() else float(word))


def _unreadable(skeleton: str) -> str:
    words = skeleton.split()
    if words.count("(") != words.count(")") or words.count("[") != words.count("]"):
        return "Its brackets do not pair up."
    if words.count("if") != words.count("else") or words[:1] == ["if"]:
        return "A choice is written as: a if condition else b."
    return (
        "It cannot be read as an expression. Look for a missing operator; and, or, not and in are in lower case, "
        "labels go in quotes, and missing(x) tests for a missing value."
    )


def _rebuilt(node: ast.expr, operands: dict[str, ast.expr], depth: int) -> ast.expr:
    """The node with its operands put back, if all of it is in the language."""
    if depth > MAX_DEPTH:
        raise ExpressionError(_TOO_DEEP)

    def rebuilt(child: ast.expr) -> ast.expr:
        return _rebuilt(child, operands, depth + 1)

    match node:
        case ast.Name(id=placeholder):
            return operands[placeholder]
        case ast.Constant():
            return node
        case ast.BinOp():
            return ast.BinOp(rebuilt(node.left), node.op, rebuilt(node.right))
        case ast.UnaryOp():
            return ast.UnaryOp(node.op, rebuilt(node.operand))
        case ast.BoolOp():
            return ast.BoolOp(node.op, [rebuilt(value) for value in node.values])
        case ast.IfExp():
            return ast.IfExp(rebuilt(node.test), rebuilt(node.body), rebuilt(node.orelse))
        case ast.Call(func=ast.Name(), keywords=[]):
            function = _function(rebuilt(node.func), len(node.args))
            return ast.Call(function, [rebuilt(argument) for argument in node.args], [])
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.List(elts=items) | ast.Tuple(elts=items)]):
            return ast.Compare(rebuilt(node.left), node.ops, [_choices([rebuilt(item) for item in items])])
        case ast.Compare() if any(isinstance(operator, ast.In | ast.NotIn) for operator in node.ops):
            raise ExpressionError("After in comes a list in square brackets, as in race in ['white', 'black'].")
        case ast.Compare():
            return ast.Compare(rebuilt(node.left), node.ops, [rebuilt(right) for right in node.comparators])
        case ast.Tuple() | ast.List():
            raise ExpressionError("A list can only follow in. Decimals are written with a point, not a comma.")
    raise ExpressionError(f"Expressions have only arithmetic, comparisons, logic and {', '.join(FUNCTIONS)}.")


def _function(name: ast.expr, arguments: int) -> ast.expr:
    spelt = ast.unparse(name)
    if not isinstance(name, ast.Name) or spelt not in FUNCTIONS:
        instead = {"ifelse": " Write: a if condition else b.", "is.na": " Write missing(x).", "ln": " Write log(x)."}
        advice = instead.get(spelt) or suggestion(spelt, FUNCTIONS, "The functions are")
        raise ExpressionError(f"There is no function {quoted(spelt)}.{advice}")
    if spelt in ("min", "max") and arguments < 2:
        raise ExpressionError(f"{spelt} compares values within a row, so it takes two or more, as in {spelt}(age, 80).")
    if spelt not in ("min", "max") and arguments != 1:
        raise ExpressionError(f"{spelt} takes one value, not {arguments}.")
    return name


def _choices(items: list[ast.expr]) -> ast.Tuple:
    if not items or any(literal(item) is None for item in items):
        raise ExpressionError("The list after in holds numbers or labels in quotes, as in ['white', 'black'].")
    return ast.Tuple(items, ast.Load())


def literal(node: ast.expr) -> str | float | None:
    """The text or number that the node spells, if it is no more than that."""
    match node:
        case ast.Constant(value=str() | int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
    return None
