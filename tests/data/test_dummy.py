import numpy as np
import pytest

from prespec.data.dummy.tables import dummy_table
from prespec.data.population import analysis_rows
from prespec.errors import Refusal
from prespec.plan.load import load_plan
from support import EXAMPLES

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
    rows = analysis_rows(table, plan, plan.top_level)
    complete = rows.take(rows.complete(list(rows.position)))
    assert 300 <= len(complete) < len(rows) < len(table)
    assert 0.15 < rows["dead"].mean() < 0.85
    assert rows["y"].min() > 0 and 0.1 < (rows["y"] > 5).mean() < 0.9
    assert np.bincount(complete["build"].astype(int)).min() >= 30
    assert np.histogram(complete["sbp"], [-np.inf, 110, 130, 160, np.inf])[0][1:].min() >= 20


def test_no_dummy_cluster_is_split_between_centres(study):
    plan = study.plan(COHORT, "validation: {horizon: 5, leave_out: centre}", model=f"{MODEL}, cluster: family")
    rows = analysis_rows(dummy_table(plan, "study"), plan, plan.top_level)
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
    for name in plan.data.keys() - plan.record_files:
        rows = analysis_rows(dummy_table(plan, name), plan, plan.top_level)
        values = rows.values[:, rows.complete(list(rows.position))]
        fewest = 200 if plan.top_level.records else 300  # some dummy participants have no record
        assert values.shape[1] >= fewest and np.linalg.matrix_rank(np.corrcoef(values)) == len(values)
