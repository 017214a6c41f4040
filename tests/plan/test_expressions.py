import ast

import pytest

from prespec.plan.expressions import names, parse


@pytest.mark.parametrize(
    "text",
    [
        "-a ** 2 + b * c // 3 % 2",
        "not a > 1 and b < 2 or 0 < c <= 1e-3",
        "'x' if a else 'y' if missing(b) else None",
        "min(a, log(b), 3.) not in (1, -2)",
    ],
)
def test_the_tree_is_the_one_that_python_would_build(text):
    assert ast.dump(parse(text)) == ast.dump(ast.parse(text, mode="eval").body)


def test_variables_may_have_the_names_that_data_files_give_them():
    assert names("ph.ecog + class * µg - log(lambda) + min + ph.ecog") == ("ph.ecog", "class", "µg", "lambda", "min")


def test_text_is_taken_literally():
    assert parse(r"'a\n # if'").value == r"a\n # if"


@pytest.mark.parametrize(
    "keep",
    [
        "smoke == 'Yes' and low == 1",
        "smoke and not low",
        "low + smoke >= 1",
        "education == 2 or education == '3' or education > 1.5",
        "race not in ['black', 'other'] and site != 'A'",
        "seen - born > 365 and seen <= '2020-12-31'",
        "min(seen, born + 30, '2021-01-01') - '2020-01-01' > 0",
        "missing(site) or (age if age > 0 else None) > 3",
    ],
)
def test_sound_filters_are_accepted(loaded, keep):
    assert loaded(f"population:\n  - keep: >-\n      {keep}").top_level.population[0].keep == keep


@pytest.mark.parametrize(
    ("keep", "said"),
    [
        ("race == 'Black'", "Did you mean 'black'?"),
        ("race == black", "put it in quotes"),
        ("race in ['white', 'asian']", "no label 'asian'"),
        ("race in 'white'", "list in square brackets"),
        ("race > 'black'", "no order"),
        ("race == smoke", "no label in common"),
        ("race == age", "has the labels"),
        ("smoke == 1", "write 'Yes'"),
        ("low == 2", "Its labels are 0 and 1"),
        ("sex + 1 > 2", "as in sex == 'Female'"),
        ("sex", "A condition is needed"),
        ("site == 701", "never equal"),
        ("site * 2 > 1", "is text"),
        ("age == '30'", "never equal"),
        ("age == None", "missing(x)"),
        ("age", "A condition is needed"),
        ("education == 1 or 2", "whole comparison"),
        ("seen > 2020-01-01", "Write dates in quotes"),
        ("seen > '01/02/2020'", "'2020-12-31'"),
        ("seen + born > 0", "Subtract one date"),
        ("age = 3", "write =="),
        ("age > 1 & low == 1", "write and"),
        ("age > 1 AND low == 1", "lower case"),
        ("age ≥ 16", "write >="),
        ("site == ‘A’", "curly quote"),
        ("age > 1,5", "point, not a comma"),
        ("(age > 1", "do not pair up"),
        ("is.na(age)", "missing(x)"),
        ("min(age) > 1", "two or more"),
        ("log(age, 2) > 1", "takes one value"),
        ("1 > 0", "uses no variable"),
        ("age > 9**9**9", "too large"),
        ("age > 1e999", "too large"),
        ("__import__('os')", "no function '__import__'"),
        ("site[0] == 'a'", "only arithmetic"),
        ("[x for x in site]", "cannot be read"),
        pytest.param("-" * 3000 + "age > 1", "limit of 100", id="deep"),
        pytest.param("(" * 900 + "age" + ")" * 900, "limit of 100", id="brackets"),
        pytest.param("age + " * 1000 + "1 > 0", "4,000 characters", id="long"),
    ],
)
def test_unsound_filters_are_refused_with_advice(refused, keep, said):
    message = refused(f"population:\n  - keep: >-\n      {keep}")
    assert "line 22, population[1].keep" in message
    assert said in message


@pytest.mark.parametrize("levels", ["[Yes, No]", "[Y, N]", "[TRUE, FALSE]"])
def test_a_binary_that_lists_yes_first_is_no_condition(refused, levels):
    message = refused("population: [{keep: treated}]", variable=f"treated: {{type: binary, levels: {levels}}}")
    assert "Compare it with a label" in message


@pytest.mark.parametrize(
    ("declared", "expression", "said"),
    [
        ("continuous", "site", "A number is needed"),
        ("continuous", "age if low else 'none'", "must be alike"),
        ("date", "seen - born", "A date is needed"),
        ("text", "age * 2", "cannot be a text variable"),
        ("categorical, levels: [a, b]", "age > 2", "type is binary"),
        ("categorical, levels: [young, old]", "'young' if age < 30 else 'olde'", "Did you mean 'old'?"),
        ("binary, levels: [Yes, No]", "age > 65", "List 'Yes' second"),
        ("binary, levels: {1: Yes, 2: No}", "age > 65", "List 'Yes' second"),
        ("categorical, levels: {1: 0, 2: 1, 3: 2+}", "visits + 1", "value of one level and the label of another"),
    ],
)
def test_a_result_must_suit_its_variable(refused, declared, expression, said):
    assert said in refused(variable=f'x: {{type: {declared}, from: "{expression}"}}')
