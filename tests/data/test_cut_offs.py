"""Expressions on decimals, against exact fractions."""

import operator
from fractions import Fraction

import numpy as np
import pytest

from prespec.data.evaluate import Series, evaluate

PAIRS = [(a, b) for a in [*range(1, 130), 1203, 50003] for b in [*range(1, 130, 3), 1200, 50000]]
SCOPE = {name: Series(np.array(tenths) / 10) for name, tenths in zip("ab", zip(*PAIRS, strict=True), strict=True)}
EXACT = [(Fraction(a, 10), Fraction(b, 10)) for a, b in PAIRS]
TENTH = Fraction(1, 10)
COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">=": operator.ge}


@pytest.mark.parametrize(
    ("left", "right", "difference"),
    [
        ("a - b", "0.3", lambda a, b: a - b - 3 * TENTH),
        ("a - b - 0.3", "0", lambda a, b: a - b - 3 * TENTH),
        ("(a - b) / b * 100", "-10", lambda a, b: (a - b) / b + TENTH),
        ("a / b - 1", "0.1", lambda a, b: a / b - 1 - TENTH),
        ("a", "0.7 * b", lambda a, b: a - 7 * TENTH * b),
        ("a / 3 - b / 3", "1 / 3", lambda a, b: a - b - 1),
        ("log(a) - log(b)", "log(2)", lambda a, b: a - 2 * b),
    ],
)
def test_a_value_on_the_cut_off_is_on_it(left, right, difference):
    signs = np.array([np.sign(difference(*pair).numerator) for pair in EXACT])
    assert (signs == 0).any()
    for sign, compare in COMPARISONS.items():
        assert (evaluate(f"{left} {sign} {right}", SCOPE, len(PAIRS)).values == compare(signs, 0)).all()


@pytest.mark.parametrize(
    ("expression", "exact"),
    [
        ("a - b", operator.sub),
        ("a * b", operator.mul),
        ("a // b", operator.floordiv),
        ("a % b", operator.mod),
        ("(a - b) // 0.1", lambda a, b: (a - b) // TENTH),
    ],
)
def test_arithmetic_gives_the_decimal_that_one_would_type(expression, exact):
    assert evaluate(expression, SCOPE, len(PAIRS)).values.tolist() == [float(exact(*pair)) for pair in EXACT]


def test_real_differences_remain():
    scope = {"x": Series(np.array([0.29999999999, 1e-30, 1e15 + 1]))}
    assert evaluate("x >= 0.3", scope, 3).values.tolist() == [0, 0, 1]
    assert evaluate("x * 2 > 0 and x != 1e15", scope, 3).values.tolist() == [1, 1, 1]
    assert evaluate("x - 1e15", scope, 3).values[2] == evaluate("x % 2", scope, 3).values[2] == 1


def test_a_change_that_was_derived_earlier_or_by_another_program(study):
    variables = {
        "x": "continuous",
        "stored": "continuous",
        "change": "continuous, from: y - x, range: [0.3, 1]",
        "tenths": "count, from: change * 10",
        "met": "binary, from: 'change >= 0.3 and stored >= 0.3 and stored in [0.3]'",
    }
    table = study.load(f"y,x,stored\n8.2,7.9,{8.2 - 7.9}\n", variables)
    assert [study.values(table, name) for name in ("tenths", "met")] == [[3], ["1"]]
