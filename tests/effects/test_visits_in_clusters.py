"""Clustered models whose rows are visits: what is counted, and what it is called."""

import json

import numpy as np
import pandas as pd
import pytest

from prespec.analysis.fit import fit_analysis
from prespec.data.describe import describe_rows
from prespec.data.load import load_table
from prespec.report.sections import arms
from real_studies import context_of, plan_of, report_of

PERSON = np.repeat(np.arange(24), 3)
ROWS = pd.DataFrame({"person": PERSON, "visit": [3, 2, 1] * 24, "arm": PERSON % 2, "site": PERSON % 10})
# Each arm has as many events as participants, though most visits have none.
ROWS["y"] = 1 * (ROWS.visit <= PERSON // 2 % 3)
ROWS["week"], ROWS["all"] = 4 * ROWS.visit, 1
VARIABLES = {name: {"type": "binary"} for name in ("y", "arm", "all")} | {"week": {"type": "continuous"}}
VARIABLES |= {"visit": {"type": "categorical", "levels": [1, 2, 3]}, "site": {"type": "text"}}


@pytest.fixture
def planned(tmp_path):
    ROWS.to_csv(tmp_path / "study.csv", index=False)

    def plan(data=(("id", "person"),), **sections):
        model = {"family": "logistic", "outcome": "y", "exposure": "arm", "cluster": "site", "within": "visit"}
        whole = {"data": {"study": {"path": "study.csv", **dict(data)}}, "variables": VARIABLES, "effects": {}}
        whole |= sections | {"model": model | sections.get("model", {})}
        return plan_of("\n".join(f"{key}: {json.dumps(value)}" for key, value in whole.items()))

    return plan


def test_events_are_a_share_of_the_visits(planned, tmp_path):
    plan = planned(effects={"subgroups": ["all"]})
    result = fit_analysis(context_of(plan, folder=tmp_path))
    assert (result.n, result.effects.arms["1"].n) == (24, 12)
    assert arms.observed(report_of(plan, analyses={"primary": result.to_json()}).primary, "1") == "12/36 (33.3%)"
    assert result.effects.subgroups["all"].levels["1"].contrasts["1 - 0"].p == pytest.approx(1)


def test_an_exchangeable_cluster_may_have_many_rows_at_a_visit(planned, tmp_path):
    model = {"working_correlation": "exchangeable", "terms": ["week"]}
    by_visit = context_of(planned(model=model), folder=tmp_path).fit().estimate
    plain = context_of(planned(data={}, model=model | {"within": None}), folder=tmp_path).fit().estimate
    assert by_visit.coefficients == pytest.approx(plain.coefficients)


def test_the_baseline_table_describes_the_first_visit(planned, tmp_path):
    plan = planned(model={"terms": ["week"]})
    baseline = describe_rows(load_table(plan, "study", tmp_path), plan, plan.top_level).baseline
    assert baseline.variables[0].summaries[-1].mean == 4


def test_rows_with_no_id_are_not_called_participants(planned):
    assert report_of(planned()).noun == "participants"
    assert report_of(planned(data={})).noun == "observations"
    assert report_of(planned(data={}, report={"participants": "eyes"})).noun == "eyes"
