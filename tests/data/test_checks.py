import numpy as np
import pytest

from prespec.data.describe import describe_rows
from prespec.data.population import analysis_rows
from prespec.data.table import DataTable
from prespec.errors import Refusal

COX = "family: cox, outcome: dead, time: y"


def test_all_violations_come_at_once_with_counts_and_rows(study):
    content = "id,y,age,race,visits,dead,weigth\n"
    content += "1,-1,200,other,1.5,1,1\n2,3,30,white,-1,0,1\n2,3,abc,other,2,1,1\n,1,9,white,0,0,1\n"
    variables = {
        "age": "continuous, range: [10, 60]",
        "race": "categorical, levels: [white, black]",
        "visits": "count",
        "dead": "binary",
        "weight": "continuous",
    }
    message = study.refusal(content, variables, "population: [{keep: weight > 0}]", source="id: id", model=COX)
    assert "no column 'weight' in data.csv. Did you mean 'weigth'?" in message
    assert "age is outside its range of 10 to 60 in 2 rows (rows 2 and 5 of data.csv). Found: '200' and '9'." in message
    assert "age is not a number in 1 row (row 4 of" in message
    assert "race is not one of its levels in 2 rows (rows 2 and 4 of data.csv). Found: 'other'." in message
    assert "visits is not a count in 2 rows" in message
    message = study.refusal(None, {"dead": "binary"}, source="id: id", model=COX)
    assert "y is negative in 1 row (row 2 of" in message
    assert "is not unique in 2 rows (rows 3 and 4 of" in message
    assert "is missing in 1 row (row 5 of" in message


SCREENED = "id,y,flag,arm\nS-1,1,Y,a\nS-1,2,N,Screen Failure\nS-2,3,Y,b\n"
TRIAL = {"flag": "text", "arm": "binary, levels: [a, b]"}
FLAGGED = "population: [{keep: flag == 'Y'}]\n"


def test_a_bad_value_outside_the_population_is_a_caution_that_quotes_no_cell(study):
    table = study.load(SCREENED, TRIAL, FLAGGED, source="id: id")
    assert study.cautions(table) == "arm is not one of its levels in 1 row, outside the population."
    assert "Screen" not in table.summary.model_dump_json() and "S-1" not in table.summary.model_dump_json()


def test_a_bad_value_cannot_excuse_itself(study):
    for keep in ("arm in ['a', 'b']", "not missing(arm)"):
        assert "Screen Failure" in study.refusal(SCREENED, TRIAL, f'population: [{{keep: "{keep}"}}]')


def test_a_bad_value_matters_to_the_analyses_that_use_it(study):
    everyone = "analyses: [{id: all, role: sensitivity, reason: r, population: []%s}]"
    model = "family: linear, outcome: y, terms: [arm]"
    assert "Screen Failure" in study.refusal(SCREENED, TRIAL, FLAGGED + everyone % "", model=model)
    table = study.load(SCREENED, TRIAL, FLAGGED + everyone % ", model: {terms: []}", model=model)
    assert "outside the population" in study.cautions(table)


def test_an_analysis_without_rows_is_refused(study):
    message = study.refusal(SCREENED, {"flag": "text"}, "population: [{keep: y > 1}, {keep: flag == 'Yes'}]")
    assert "is empty: 'flag == 'Yes'' excludes the last 2 rows" in message
    assert "no complete row among its 2 rows" in study.refusal("y,x\nNA,1\nNA,2\n", {})


def test_doubtful_text_gets_a_caution(study):
    table = study.load(SCREENED, {"flag": "text"}, "population: [{keep: flag != 'No'}]")
    assert "compares flag with 'No', which no row holds" in study.cautions(table)
    table = study.load(
        "y,site\n1,Leeds\n2,leeds\n", {"site": "text"}, model="family: linear, outcome: y, cluster: site"
    )
    assert "In site" in study.cautions(table)


ROWS = """y,age,arm,site,sub,dead
1,15,a,S1,0,1
2,,a,S1,0,1
3,20,a,S2,,1
4,30,a,S2,1,0
5,40,b,S3,1,
6,50,,S3,0,1
7,60,b,,0,0
8,70,b,S3,1,1
"""
PEOPLE = {"age": "continuous", "arm": "binary, levels: [a, b]", "site": "text", "sub": "binary", "dead": "binary"}
ADULTS = "population: [{keep: age >= 18, reason: Adults}]\n"
CLUSTERED = "family: linear, outcome: y, exposure: arm, terms: [age], cluster: site"


def rows_of(study, rest, model=CLUSTERED):
    study.write(ROWS)
    plan = study.plan(PEOPLE, ADULTS + rest, model=model)
    table = DataTable.from_bytes(study.table(plan).to_bytes())
    return analysis_rows(table, plan, plan.top_level), describe_rows(table, plan, plan.top_level).to_json()


def test_complete_cases_and_their_description(study):
    rows, described = rows_of(study, "")
    assert rows["y"].tolist() == [3, 4, 5, 8]
    assert rows.labels["site"] == ("S2", "S3") and rows["site"].tolist() == [0, 0, 1, 1]
    step = {"keep": "age >= 18", "reason": "Adults", "removed": 1, "missing": 1, "remaining": 6}
    assert described["flow"].pop("arms")["a"]["analysed"] == 2
    assert described["flow"] == {"read": 8, "filters": [step], "population": 6, "incomplete": 2, "analysed": 4}
    assert {each["variable"]: each["missing"] for each in described["missing"]} == {
        "y": 0,
        "arm": 1,
        "age": 0,
        "site": 1,
    }
    baseline = described["baseline"]
    assert baseline["groups"] == [{"level": "a", "n": 2}, {"level": "b", "n": 2}, {"level": None, "n": 4}]
    (age,), (outcome,) = baseline["variables"], baseline["outcomes"]
    assert [summary["mean"] for summary in outcome["summaries"]] == [3.5, 6.5, 5]
    assert [summary["mean"] for summary in age["summaries"]] == [25, 55, 40]
    # Type 2 averages where the count is a multiple of four; R's default would give 27.5 and 47.5.
    assert [age["summaries"][2][key] for key in ("q1", "median", "q3")] == [25, 35, 55]
    assert age["summaries"][2]["sd"] == pytest.approx(np.sqrt(1400 / 3))


def test_imputation_keeps_what_it_can_fill(study):
    by_centre = "missing: {method: impute}\nvalidation: {leave_out: site}"
    assert rows_of(study, by_centre, CLUSTERED.replace(", cluster: site", ""))[0]["y"].tolist() == [3, 4, 5, 6, 8]
    assert rows_of(study, "missing: {method: impute}", COX + ", terms: [arm]")[0]["y"].tolist() == [3, 4, 6, 7, 8]


def test_a_subgroup_variable_removes_no_row(study):
    rows, _ = rows_of(study, "effects: {subgroups: [sub]}")
    assert rows["y"].tolist() == [3, 4, 5, 8] and np.isnan(rows["sub"][0])


def test_an_external_file_needs_only_what_scores_it(study):
    study.write("y,years,extra\n1,20,a\n2,,b\n", "other.csv")
    others = "other: {path: other.csv, role: external, variables: {age: {type: continuous, column: years}}}"
    model = "family: linear, outcome: y, terms: [age]"
    plan = study.plan(PEOPLE, "validation: {leave_out: site}", model=model, others=others)
    rows = analysis_rows(study.table(plan, "other"), plan, plan.top_level)
    assert rows.values.tolist() == [[1], [20]]


def test_a_table_survives_storage(study):
    table = study.load(SCREENED, TRIAL, FLAGGED, source="id: id")
    copy = DataTable.from_bytes(table.to_bytes())
    assert (copy.name, copy.labels, copy.summary) == (table.name, table.labels, table.summary)
    assert copy.ids.tolist() == ["S-1", "S-1", "S-2"]
    assert study.values(copy, "arm") == ["a", None, "b"]


ENDPOINTS = "id,y,age\n001,1,50\n2,2,60\n1e+05,3,70\n001,4,50\n9,5,80\n"
JOIN = "join: {path: subjects.csv, key: id%s}"


def test_a_join_adds_columns_and_keeps_the_rows(study):
    study.write("ID;x;age\n100000;7,5;70\n1;1,5;50\n2;2,5;60\n8;0;0\n", "subjects.csv")
    table = study.load(ENDPOINTS, {"x": "continuous", "age": "continuous"}, source=JOIN % "")
    assert study.values(table, "x") == [1.5, 2.5, 7.5, 1.5, None]
    assert "no match for 1 row" in study.cautions(table) and "in the main file: 1 row" in study.cautions(table)
    assert [file.rows for file in table.summary.files] == [5, 4]


def test_a_join_that_is_in_doubt_is_refused(study):
    def refusal(subjects, variables):
        study.write(subjects, "subjects.csv")
        return study.refusal(ENDPOINTS, variables, source=JOIN % "")

    assert "not unique in 2 rows of subjects.csv (rows 2 and 4)" in refusal("id,x\n1,1\n2,1\n1,2\n", {})
    assert "No value of the key" in refusal("id,x\nA,1\n", {})
    assert "no column 'id', the key" in refusal("subject,x\n1,1\n", {})
    assert "(row 3 of subjects.csv)" in refusal("id,x\n1,1\n2,bad\n", {"x": "continuous"})
    assert "age differs from the column of the same name" in refusal("id,age\n1,50\n2,61\n", {"age": "continuous"})
    table = study.load(None, {"age": "continuous"}, source=JOIN % ", columns: [age]")
    assert study.values(table, "age") == [50, 61, None, 50, None]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("sheet: One", "does not apply"),
        ("encoding: klingon", "not an encoding"),
        ("header_row: 5, last_row: 4", "order"),
        ('missing: "-99, -88"', "square brackets"),
        ("missing: {y: [99]}", "list its own"),
        ("decimal: comma", '"." or ","'),
        ("sep: ';'", "found unaided"),
        ("population: [{keep: y > 1}]", "Only an external data set"),
    ],
)
def test_a_source_that_makes_no_sense_is_refused_with_the_plan(study, source, expected):
    with pytest.raises(Refusal, match=expected):
        study.plan({}, source=source)


def test_a_path_written_on_windows(study):
    assert study.plan({}, file=r"..\data\trial.csv").data["study"].path == "../data/trial.csv"


def test_an_external_file_may_lack_an_auxiliary_variable(study):
    study.write("y,age\n1,20\n2,\n", "other.csv")
    options = {
        "model": "family: linear, outcome: y, terms: [age]",
        "others": "other: {path: other.csv, role: external}",
    }
    plan = study.plan(PEOPLE, "missing: {method: impute, auxiliary: [sub]}\nvalidation: {bootstrap: 20}", **options)
    table = study.table(plan, "other")
    rows = analysis_rows(table, plan, plan.top_level)
    assert len(rows) == 2 and "sub" not in rows.position
    study.write("y\n1\n", "other.csv")
    with pytest.raises(Refusal, match="no column 'age'"):
        study.table(plan, "other")


def test_the_numbers_of_matched_sets_are_not_summarised(study):
    variables = {"y": "continuous", "dead": "binary", "age": "continuous", "pair": "count"}
    study.load("y,dead,age,pair\n1,1,50,7701\n2,0,60,7701\n3,1,55,7702\n4,0,70,7702\n", variables)
    plan = study.plan(variables, model=f"{COX}, terms: [age], strata: [pair]")
    baseline = describe_rows(study.table(plan), plan, plan.top_level).to_json()["baseline"]
    assert [each["variable"] for each in baseline["variables"]] == ["age"]
