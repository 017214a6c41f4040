import math
import operator
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prespec.data.evaluate import Series, evaluate

BAD = "no value"
GRID = list(product([None, 0.0, 1.0, -2.0, 2.5], repeat=2))
SCOPE = {name: Series(np.array([row[at] for row in GRID], dtype=float)) for at, name in enumerate("ab")}


# The reference: each expression is its text, and a function of one row in plain Python.
def strict(template, function):
    def build(*operands):
        def value(row):
            values = [operand[1](row) for operand in operands]
            if BAD in values or None in values:
                return BAD if BAD in values else None
            try:
                return float(function(*values))
            except (ArithmeticError, ValueError, TypeError):
                return BAD

        return template.format(*(operand[0] for operand in operands)), value

    return build


def connective(word, decisive):
    def build(left, right):
        def value(row):
            values = (left[1](row), right[1](row))
            return next((each for each in (decisive, BAD, None) if each in values), 1 - decisive)

        return f"({left[0]} {word} {right[0]})", value

    return build


def choice(test, body, otherwise):
    def value(row):
        verdict = test[1](row)
        return verdict if verdict in (BAD, None) else (body if verdict else otherwise)[1](row)

    return f"({body[0]} if {test[0]} else {otherwise[0]})", value


def is_missing(operand):
    return f"missing({operand[0]})", lambda row: BAD if operand[1](row) == BAD else float(operand[1](row) is None)


BINARY = {"+": operator.add, "*": operator.mul, "/": operator.truediv, "%": operator.mod, "//": operator.floordiv}
LEAVES = st.sampled_from([("a", lambda row: row[0]), ("b", lambda row: row[1]), ("0", lambda _: 0.0)])
NUMBERS = st.deferred(
    lambda: st.one_of(
        LEAVES,
        *(st.builds(strict(f"({{}} {sign} {{}})", function), NUMBERS, LEAVES) for sign, function in BINARY.items()),
        st.builds(strict("({} ** {})", operator.pow), LEAVES, LEAVES),
        st.builds(strict("log({})", math.log), LEAVES),
        st.builds(strict("min({}, {})", min), NUMBERS, LEAVES),
        st.builds(choice, CONDITIONS, NUMBERS, NUMBERS),
    )
)
CONDITIONS = st.deferred(
    lambda: st.one_of(
        st.builds(strict("({} < {})", operator.lt), NUMBERS, LEAVES),
        st.builds(strict("({} not in [1, -2])", lambda value: value not in (1, -2)), NUMBERS),
        st.builds(is_missing, NUMBERS),
        st.builds(strict("(not {})", operator.not_), CONDITIONS),
        st.builds(connective("and", 0.0), CONDITIONS, CONDITIONS),
        st.builds(connective("or", 1.0), CONDITIONS, CONDITIONS),
    )
)


@settings(max_examples=100)
@given(NUMBERS | CONDITIONS)
def test_columns_agree_with_a_row_at_a_time(expression):
    text, reference = expression
    result = evaluate(text, SCOPE, len(GRID))
    found = [BAD if bad else None if np.isnan(v) else v for v, bad in zip(result.values, result.invalid, strict=True)]
    assert found == pytest.approx([reference(row) for row in GRID])


DATA = "y,arm,cens,flag,start,end\n1,b,0,Y,2020-01-01,2020-03-01\n5,a,1,n,2021-01-01,2020-12-31\n,,,,,\t.\n2,a,1,y,,\n"
SOURCES = {
    "arm": "categorical, levels: {b: Active, a: Control}",
    "cens": "binary, levels: [1, 0]",
    "flag": "text",
    "start": "date",
    "end": "date",
}


@pytest.mark.parametrize(
    ("kind", "expression", "expected"),
    [
        ("binary", "arm == 'Active'", ["1", "0", None, "0"]),
        ("binary, levels: [No, Yes]", "y > 1", ["No", "Yes", None, "Yes"]),
        ("binary, levels: {1: High, 0: Low}", "y > 1", ["Low", "High", None, "High"]),
        ("binary", "cens == 0", ["1", "0", None, "0"]),
        ("continuous", "1 - cens", [1, 0, None, 0]),
        ("continuous", "y if cens == 1 else None", [None, 5, None, 2]),
        ("binary", "flag == 'Y'", ["1", "0", None, "1"]),
        ("binary", "1 < y <= 2", ["0", "0", None, "1"]),
        ("categorical, levels: [Control, High]", "'High' if y != 2 else arm", ["High", "High", None, "Control"]),
        ("categorical, levels: {1: One, 2: More}", "min(y, 2)", ["One", "More", None, "More"]),
        ("text", "arm if y < 2 else 'other'", ["Active", "other", None, "other"]),
        ("continuous", "end - start", [60, -1, None, None]),
        ("binary", "max(start, end) >= '2021-01-01'", ["0", "1", None, None]),
    ],
)
def test_derived_variables(study, kind, expression, expected):
    table = study.load(DATA, SOURCES | {"x": f'{kind}, from: "{expression}"'})
    assert study.values(table, "x") == expected


def test_an_undefined_value_is_refused_where_it_arises(study):
    variables = {"x": "continuous, from: log(y)", "z": "continuous, from: x + 1"}
    message = study.refusal("y\n1\n0\n-1\n", variables)
    assert "x has no value in 2 rows (rows 3 and 4 of data.csv)" in message
    assert "z has" not in message
    assert "The filter '1 / y > 0' has no value" in study.refusal(None, {}, "population: [{keep: 1 / y > 0}]")


def test_a_guarded_operation_does_no_harm(study):
    assert study.column("y\n1\n0\n", "continuous, from: log(y) if y > 0 else -1") == [0, -1]
    assert study.cautions(study.load(None, {}, "population: [{keep: y > 0 and log(y) < 1}]")) == ""


def test_a_derived_value_must_be_a_level(study):
    assert "Found: '3'" in study.refusal("y\n1\n2\n", {"x": "binary, levels: [1, 2], from: y + 1"})
