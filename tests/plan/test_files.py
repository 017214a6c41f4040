"""Plans as people save them, and plans past the limits."""

import pytest

from prespec.errors import Refusal
from prespec.plan.load import load_plan

ACCENTED = "x: {type: categorical, levels: [Gruppe Ä, b], label: Mother’s group}"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\u00a0").encode(),
        lambda text: text.replace("\n", " \t\n").replace("title: ", "title:\t").encode(),
        lambda text: (text + "\x1a").encode(),
    ],
)
def test_a_resaved_plan_is_the_same_plan(tmp_path, written, loaded, saved):
    (tmp_path / "plan.yaml").write_bytes(saved(written(variable=ACCENTED)))
    assert load_plan(tmp_path / "plan.yaml").plan == loaded(variable=ACCENTED)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("  age:", "\tage:", "line 11\n.*Indent with spaces"),
        ("  age:", "   age:", "line 11\n.*indentation"),
        ("birthwt.csv", r'"C:\Users\study.csv"', "line 6\n.*backslash"),
        ("birthwt.csv", r'"data\new\trial.csv"', "line 6, data.study.path\n.*backslash"),
        ("white", "“white”", "line 10, .*\n.*curly quote"),
        ("Smoking and", "Smoking: a study of", "line 3\n.*quote text"),
        ("other]}", "other}", "line 10\n.*Close each bracket"),
        ("id: smoking", "id:smoking", "line 2\n.*colon and a space"),
        ("title: ", "title: ! ", "line 3\n.*tag"),
        ("title: ", "title: !!python/name:os.getcwd ", "line 3\n.*tag"),
        ("variables:", "---\nvariables:", "line 7\n.*one plan"),
        ("lwt", "l\x00wt", "line 12\n.*U\\+0000"),
        ("outcome: low", "outcome: lo\u200bw", "U\\+200B.*Did you mean 'low'"),
    ],
)
def test_an_ambiguous_plan_gets_its_cause(tmp_path, written, old, new, said):
    (tmp_path / "plan.yaml").write_bytes(written().replace(old, new, 1).encode())
    with pytest.raises(Refusal, match=said):
        load_plan(tmp_path / "plan.yaml")


def test_a_windows_path_is_understood(loaded):
    assert loaded(data="\n  other: {path: ..\\data\\new.csv, role: external}", intent="prediction").data[
        "other"
    ].paths == ("../data/new.csv",)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "not a plan"),
        (b"id,age\n1,30\n", "not a plan"),
        (b"PK\x03\x04", "plain text"),
        (b"\x81\x8d", "Save it as UTF-8"),
        pytest.param(b"#" * 2_000_001, "2 MB", id="large"),
        (None, "no plan at"),
    ],
)
def test_a_file_that_is_no_plan(tmp_path, content, said):
    if content is not None:
        (tmp_path / "plan.yaml").write_bytes(content)
    with pytest.raises(Refusal, match=said):
        load_plan(tmp_path / "plan.yaml")


def laughs(level):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {level.format(f'*a{n - 1}, ' * 9)}\n" for n in range(1, 10))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        pytest.param("a: " + "[" * 1_000_000, "20 levels", id="nesting"),
        pytest.param("a: &a [*a]", "20 levels", id="alias within itself"),
        pytest.param("a: &a {<<: *a}", "20 levels", id="merge within itself"),
        pytest.param(laughs("[{}]"), "200,000", id="aliases"),
        pytest.param(laughs("{{<<: [{}]}}"), "200,000", id="merges"),
    ],
)
def test_a_small_text_cannot_become_a_vast_plan(refusal_of, text, said):
    assert said in refusal_of(text)


def test_limits_on_terms_coefficients_analyses_and_problems(refused):
    def terms(count):
        return f"family: logistic, outcome: low, terms: [{', '.join(f'x{n}' for n in range(count))}]"

    assert "The limit is 5,000" in refused(model=terms(5001))
    assert "the first 50" in refused(model=terms(5000))
    assert "The limit is 200" in refused(f"analyses: [{'{id: a}, ' * 201}]")
    wide = f"{{type: categorical, levels: {list(range(100))}}}"
    model = "family: logistic, outcome: low, terms: [a, b, a:b]"
    assert "9,999 coefficients" in refused(model=model, variable=f"a: {wide}\n  b: {wide}")
