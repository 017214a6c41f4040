from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prespec.data.describe import describe_rows
from prespec.data.dummy.tables import dummy_table
from prespec.data.files import DataFile
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.data.table import DataTable
from prespec.errors import Refusal
from prespec.plan.load import parse_plan
from prespec.plan.schema.model import Model

PLAN = """\
prespec: 1
id: trial
title: Trial
intent: explanation
data:
  people: {path: people.csv, id: id}
  scores:
    path: scores.csv
    role: records
    id: subject
    variables:
      week: {type: categorical, levels: [4, 8]}
      score: {type: continuous, range: [0, 70]}
      change: {type: continuous, from: score - baseline}
      better: {type: binary, from: False if missing(score) else score < baseline}
variables:
  arm: {type: binary, levels: [A, B]}
  baseline: {type: continuous, range: [0, 70]}
  treated: {type: text}
sets:
  treated: {keep: treated == 'Y', label: Treated}
set: treated
records: {from: scores, keep: week == 8}
model: {family: linear, outcome: change, exposure: arm}
"""
PEOPLE = "id,arm,baseline,treated\n001,A,20,Y\n002,A,30,Y\n003,B,40,Y\n004,B,50,Y\n005,B,60,N\n"
SCORES = "subject,week,score\n3,8,35\n1,4,19\n1,8,21\n2,4,28\n5,8,1\n"


@pytest.fixture
def trial(tmp_path):
    def trial(rest="", people=PEOPLE, scores=SCORES, text=PLAN):
        (tmp_path / "people.csv").write_text(people)
        (tmp_path / "scores.csv").write_text(scores)
        plan = parse_plan(text + rest, tmp_path / "plan.yaml").plan
        return DataTable.from_bytes(load_table(plan, "people", tmp_path).to_bytes()), plan, plan.analyses[-1]

    return trial


@pytest.fixture
def refusal(trial):
    def refusal(*rest, **files):
        with pytest.raises(Refusal) as caught:
            trial(*rest, **files)
        return str(caught.value)

    return refusal


@pytest.fixture
def repeated(monkeypatch):
    monkeypatch.setattr(Model, "visit", "week")


BY_WEEK = PLAN.replace(", keep: week == 8", "").replace("exposure: arm", "exposure: arm, terms: [week]")
LONG = """\
prespec: 1
id: long
title: Long
intent: explanation
data: {people: {path: people.csv, id: id}}
variables: {arm: {type: binary}, week: {type: categorical, levels: [4, 8]}, score: {type: continuous}}
model: {family: linear, outcome: score, exposure: arm, terms: [week]}
"""
VISITS = "id,arm,week,score\nb,0,8,1\na,1,4,2\nb,0,4,3\nc,1,4,\n"


def test_a_participant_with_no_record_is_counted(trial):
    loaded = trial()
    flow = describe_rows(*loaded).flow
    assert analysis_rows(*loaded)["change"].tolist() == [1, -5]
    assert (flow.read, flow.population, flow.without_record, flow.incomplete, flow.analysed) == (5, 4, 2, 2, 2)
    assert [(step.reason, step.removed) for step in flow.filters] == [("Treated", 1)]


def test_a_participant_with_no_record_is_there_to_be_imputed(trial):
    np.testing.assert_equal(analysis_rows(*trial("missing: {method: impute}"))["change"], [1, np.nan, -5, np.nan])


def test_a_derivation_reaches_those_with_no_record(trial):
    rows = analysis_rows(*trial("analyses: [{id: a, role: secondary, model: {family: logistic, outcome: better}}]"))
    assert rows["better"].tolist() == [0, 0, 1, 0]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.permutations([(who, week) for who in range(1, 6) for week in (4, 8)]), st.integers(1, 10))
def test_records_reach_their_own_participant_in_any_order(tmp_path_factory, visits, count):
    folder, visits = tmp_path_factory.mktemp("trial"), {(1, 8), *visits[:count]}
    (folder / "people.csv").write_text(PEOPLE)
    (folder / "scores.csv").write_text("subject,week,score\n" + "".join(f"{a},{b},{a * b}\n" for a, b in visits))
    plan = parse_plan(PLAN + "missing: {method: impute}", folder / "plan.yaml").plan
    rows = analysis_rows(load_table(plan, "people", folder), plan, plan.top_level)
    expected = [8 * who - 10 * (who + 1) if (who, 8) in visits else np.nan for who in range(1, 5)]
    np.testing.assert_equal(rows["change"], expected)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"scores": SCORES + "77,4,3\n"}, "is not that of a participant in people.csv in 1 row (row 7 of scores.csv)"),
        ({"scores": SCORES + ",4,3\n"}, "is missing in 1 row (row 7 of scores.csv)"),
        ({"scores": SCORES + "3,8,30\n"}, "has more than one record in 2 rows (rows 2 and 7 of scores.csv)"),
        ({"scores": SCORES + "4,8,99\n"}, "outside its range of 0 to 70 in 1 row (row 7 of scores.csv)"),
        ({"scores": SCORES.replace("subject", "who")}, "There is no column 'subject' in scores.csv"),
        ({"scores": SCORES.replace(",8,", ",4,")}, "No record of scores meets 'week == 8'"),
        ({"people": PEOPLE + "005,A,3,N\n"}, "is not unique in 2 rows (rows 6 and 7 of people.csv)"),
    ],
)
def test_bad_records_are_refused_with_their_rows(refusal, files, said):
    assert said in refusal(**files)


def test_bad_records_that_no_analysis_reaches_only_raise_a_caution(trial):
    table, *_ = trial(scores=SCORES + "4,4,99\n5,8,2\n")
    assert [check.check for check in table.summary.checks if check.is_caution] == ["Missing values", "Ranges (scores)"]


def test_the_population_does_not_choose_among_records(refusal):
    text = PLAN.replace(", keep: week == 8", "")
    assert "has more than one record" in refusal("population: [{keep: week == 8}]", text=text)


def test_an_exposure_is_not_imputed_for_want_of_a_record(refusal):
    text = PLAN.replace("outcome: change, exposure: arm", "outcome: baseline, exposure: score")
    assert "would impute the exposure score for 2 participants" in refusal("missing: {method: impute}", text=text)


def test_repeated_records_know_their_participant_and_visit(trial, refusal, repeated):
    loaded = trial(text=BY_WEEK)
    rows, described = analysis_rows(*loaded), describe_rows(*loaded)
    assert (rows.participant.tolist(), rows.visit.tolist()) == ([0, 0, 1, 2], [0, 1, 0, 1])
    assert (described.flow.read, described.flow.analysed, described.flow.rows) == (5, 3, 4)
    assert [group.n for group in described.baseline.groups] == [2, 1, 3]
    assert "the same week twice in 2 rows (rows 3 and 7 of" in refusal(text=BY_WEEK, scores=SCORES + "1,4,3\n")


def test_one_long_file_may_repeat_its_id(trial, refusal, repeated):
    loaded = trial(text=LONG, people=VISITS)
    rows, flow = analysis_rows(*loaded), describe_rows(*loaded).flow
    assert rows.visit.tolist() == [1, 0, 0] and rows.participant[0] == rows.participant[2] != rows.participant[1]
    assert (flow.read, flow.incomplete, flow.analysed, flow.rows) == (3, 1, 2, 3)
    assert "the same week twice in 2 rows (rows 3 and 6 of" in refusal(text=LONG, people=VISITS + "a,1,4,9\n")


def test_a_long_file_that_is_filtered_to_one_visit_counts_participants(trial):
    text = LONG.replace(", terms: [week]", "") + "population: [{keep: week == 4}]"
    flow = describe_rows(*trial(text=text, people=VISITS + "d,1,8,5\n")).flow
    assert (flow.read, flow.filters[0].removed, flow.incomplete, flow.analysed) == (4, 1, 1, 2)
    assert [arm.read for arm in flow.arms.values()] == [1, 3]


def test_each_file_is_read_once_for_all_analyses(trial):
    with patch.object(DataFile, "open", wraps=DataFile.open) as opened:
        trial("analyses: [{id: a, role: secondary, records: {keep: week == 4}}]")
    assert [call.args[0].path for call in opened.call_args_list] == ["people.csv", "scores.csv"]


def test_dummy_records_serve_each_analysis(tmp_path):
    others = """analyses:
      - {id: early, role: secondary, records: {keep: week == 4}}
      - {id: high, role: sensitivity, records: {keep: week == 8 and score > 10}}"""
    plan = parse_plan(PLAN + others, tmp_path / "plan.yaml").plan
    table = dummy_table(plan, "people")
    for flow in (describe_rows(table, plan, analysis).flow for analysis in plan.analyses):
        assert flow.analysed > 100 and flow.without_record > 0


@pytest.mark.parametrize("text", [BY_WEEK, LONG], ids=["records", "one file"])
def test_dummy_participants_have_several_visits(tmp_path, repeated, text):
    plan = parse_plan(text, tmp_path / "plan.yaml").plan
    flow = describe_rows(dummy_table(plan, "people"), plan, plan.top_level).flow
    assert flow.rows > 1.3 * flow.analysed > 100
