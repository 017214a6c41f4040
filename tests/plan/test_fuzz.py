"""Whatever a plan says, the answer is a plan or a refusal."""

import json
from pathlib import Path

import numpy as np
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from prespec.data.evaluate import Series, evaluate
from prespec.errors import Refusal
from prespec.plan.checks.kinds import kind_of
from prespec.plan.expressions import FUNCTIONS, ExpressionError, parse
from prespec.plan.json_schema import json_schema
from prespec.plan.load import parse_plan
from prespec.plan.schema.plan import Plan

SCHEMA = json_schema()
KEYS = sorted({key for section in (SCHEMA, *SCHEMA["$defs"].values()) for key in section["properties"]})
NAMES = ["low", "smoke", "race", "age", "education", "sex", "site", "born", "seen"]
SCALARS = st.sampled_from([*NAMES, "age:race", "cox", "p", "", None, -1, 0, 0.5, 3, 1e308, "9" * 5000, "x: y", True])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS + NAMES), inner, max_size=3),
    max_leaves=4,
)
RICH = """
population: [{keep: age > 16, reason: Adults}]
selection: {method: backward, criterion: p, stay: 0.1}
analyses: [{id: a, role: secondary, model: {shape: {age: {spline: [1, 2, 3]}}}, selection: null, penalty: {mix: 0}}]
"""


def assert_answered(text):
    try:
        plan_file = parse_plan(text, Path("plan.yaml"))
    except Refusal as refusal:
        assert "plan.yaml, line" in str(refusal) and "something else" not in str(refusal)
    else:
        assert Plan.model_validate_json(plan_file.plan.model_dump_json()) == plan_file.plan
        assert json.loads(json.dumps(plan_file.stated, allow_nan=False)) == plan_file.stated


def containers(tree):
    if isinstance(tree, dict | list):
        yield tree
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from containers(child)


@settings(max_examples=150)
@given(data=st.data())
def test_any_keys_and_values(written, data):
    tree = yaml.load(written(RICH), yaml.CSafeLoader)
    for _ in range(data.draw(st.integers(1, 3))):
        holders = list(containers(tree))
        holder = holders[data.draw(st.integers(0, len(holders) - 1))]
        if isinstance(holder, list):
            holder.append(data.draw(VALUES))
        else:
            holder[data.draw(st.sampled_from(list(holder) or KEYS) | st.sampled_from(KEYS))] = data.draw(VALUES)
    assert_answered(yaml.dump(tree, Dumper=yaml.CSafeDumper))


@settings(max_examples=150)
@given(
    edits=st.lists(st.tuples(st.integers(0, 800), st.text("{}[]:,-?&*!|>'\"#%@ \t\n\\a1é\x85", max_size=3)), max_size=3)
)
def test_any_slip_of_the_keyboard(written, edits):
    text = written(RICH)
    for position, typed in edits:
        text = text[:position] + typed + text[position + 1 :]
    assert_answered(text)


def compound(inner):
    operators = st.sampled_from(["+", "-", "/", "**", "%", "==", "!=", "<", "and", "or", ","])
    return (
        st.builds("({} {} {})".format, inner, operators, inner)
        | st.builds("({} if {} else {})".format, inner, inner, inner)
        | st.builds("({} in [{}])".format, inner, inner)
        | st.builds("{}({})".format, st.sampled_from([*FUNCTIONS, "not ", "-"]), inner)
        | st.builds("max({}, {})".format, inner, inner)
    )


ATOMS = st.sampled_from([*NAMES, "0", "1", "9e99", "9" * 300, "'Yes'", "'black'", "'2020-01-01'", "None", "True"])


@settings(max_examples=200)
@given(text=st.recursive(ATOMS, compound, max_leaves=5))
def test_an_expression_that_passes_the_checks_can_be_evaluated(loaded, text):
    variables = loaded().variables
    try:
        kind = kind_of(parse(text), variables)
    except ExpressionError as error:
        assert str(error).endswith((".", "?"))
        return
    scope = {
        name: Series(
            np.array([0, 1, np.nan]),
            ("A", "B") if each.type == "text" else each.labels or None,
            binary=each.type == "binary",
        )
        for name, each in variables.items()
    }
    values = evaluate(text, scope, 3).values
    assert not np.isinf(values).any()
    assert kind.name != "condition" or set(values[~np.isnan(values)]) <= {0, 1}
