import numpy as np
import pandas as pd
import pyreadstat
import pytest
import yaml

from prespec.data.draft import draft_variables
from prespec.data.dummy import dummy_table
from prespec.data.population import analysis_rows
from prespec.errors import Refusal
from prespec.plan.load import load_plan, parse_plan
from support import EXAMPLES, data_file

COHORT = {
    "weight": "continuous",
    "height": "continuous",
    "bmi": "continuous, from: weight / (height / 100) ** 2, range: [15, 50]",
    "build": "categorical, levels: [a, b, c], from: \"'a' if bmi < 25 else 'b' if bmi < 30 else 'c'\"",
    **dict.fromkeys(("born", "start", "died", "seen"), "date"),
    "age": "continuous, from: (start - born) / 365.25, range: [18, 100]",
    "dead": "binary, from: not missing(died)",
    "y": "continuous, from: ((seen if missing(died) else died) - start) / 365.25",
    "week": "continuous",
    "year": "count",
    "flag": "text",
    "family": "text",
    "centre": "text",
    "sbp": "continuous",
}
REST = """
population: [{keep: week == 24 and flag == 'Y'}, {keep: 2005 <= year <= 2010}, {keep: age >= 40}]
missing: {method: impute}
validation: {horizon: 5, leave_out: centre}
"""
MODEL = "family: cox, outcome: dead, time: y, terms: [age, build, sbp]"
MODEL += ", shape: {sbp: {spline: [110, 130, 160]}}"


def test_dummy_rows_suit_a_demanding_plan_that_gives_few_hints(study):
    plan = study.plan(COHORT, REST, model=MODEL)
    table = dummy_table(plan, "study")
    rows = analysis_rows(table, plan, plan.primary)
    complete = rows.take(rows.complete(list(rows.position)))
    assert 300 <= len(complete) < len(rows) < len(table)
    assert 0.15 < rows["dead"].mean() < 0.85
    assert rows["y"].min() > 0 and 0.1 < (rows["y"] > 5).mean() < 0.9
    assert np.bincount(complete["build"].astype(int)).min() >= 30
    assert np.histogram(complete["sbp"], [-np.inf, 110, 130, 160, np.inf])[0][1:].min() >= 20


def test_no_dummy_cluster_is_split_between_centres(study):
    plan = study.plan(COHORT, "validation: {horizon: 5, leave_out: centre}", model=f"{MODEL}, cluster: family")
    rows = analysis_rows(dummy_table(plan, "study"), plan, plan.primary)
    assert rows.groups(["family", "centre"]).max() == rows.groups(["family"]).max() >= 40


def test_dummy_rows_follow_the_seed(study):
    def drawn(seed):
        return dummy_table(study.plan({}, f"seed: {seed}"), "study").columns["y"].tolist()

    assert drawn(1) == drawn(1) != drawn(2)


def test_filters_that_cannot_hold_together_are_refused(study):
    plan = study.plan({"x": "continuous, range: [0, 10]"}, "population: [{keep: x > 20}]")
    with pytest.raises(Refusal, match=r"(?s)No dummy rows.*x > 20"):
        dummy_table(plan, "study")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_has_dummy_rows_of_full_rank(path):
    plan = load_plan(path).plan
    for name in plan.data:
        rows = analysis_rows(dummy_table(plan, name), plan, plan.primary)
        values = rows.values[:, rows.complete(list(rows.position))]
        assert values.shape[1] >= 300 and np.linalg.matrix_rank(np.corrcoef(values)) == len(values)


def drafted(study, path, outcome):
    """The draft as data, once it has been shown to load as a plan and read its file."""
    block = draft_variables(path)
    text = f"prespec: 1\nid: a\ntitle: A\nintent: explanation\ndata: {{study: {{path: '{path}'}}}}\n{block}"
    study.table(parse_plan(text + f"model: {{family: linear, outcome: {outcome}}}", study.folder / "plan.yaml").plan)
    return yaml.load(block, yaml.BaseLoader)["variables"]


def test_a_draft_of_real_data(study):
    variables = drafted(study, data_file("birthwt"), "bwt")
    assert variables["race"] == {"type": "categorical", "levels": ["black", "other", "white"]}
    assert [variables[name]["type"] for name in ("subject", "low", "age")] == ["text", "binary", "continuous"]


def test_a_draft_lists_no_identifier_or_free_text(study):
    lines = [f"P{at // 6};{at},5;Mrs {at};{'ok' if at % 4 else f'fell on day {at}'};null;a: b" for at in range(12)]
    lines += [f"P{2 + at // 6};{at};Mr {at};;#1;[c]" for at in range(12)]
    path = study.write("\n".join(['PatientID;"Weight\n(kg)";who;seen;if;1st', *lines]))
    assert drafted(study, path, "Weight_kg") == {
        "PatientID": {"type": "text"},
        "Weight_kg": {"type": "continuous", "column": "Weight (kg)"},
        "who": {"type": "text"},
        "seen": {"type": "text"},
        "x_if": {"type": "binary", "levels": ["#1", "null"], "column": "if"},
        "x_1st": {"type": "binary", "levels": ["[c]", "a: b"], "column": "1st"},
    }


def test_a_draft_uses_the_file_s_labels_and_guesses_no_date(study):
    frame = pd.DataFrame({"y": [0.5, 2, 3], "sex": [1, 2, 9], "iso": "2020-01-02", "other": "01/02/2020"})
    labels = {"sex": {1: "Male", 2: "Female", 9: "Refused"}}
    path = study.folder / "data.sav"
    pyreadstat.write_sav(
        frame, path, column_labels={"y": "Dose, mg"}, variable_value_labels=labels, missing_ranges={"sex": [9]}
    )
    assert drafted(study, path, "y") == {
        "y": {"type": "continuous", "label": "Dose, mg"},
        "sex": {"type": "binary", "levels": {"1": "Male", "2": "Female"}},
        "iso": {"type": "date"},
        "other": {"type": "text"},
    }
