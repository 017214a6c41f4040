import pytest

from prespec.plan.load import parse_plan
from prespec.report import statements
from real_studies import report_of

VISITS = """
  visits: {path: visits.csv, role: records, id: id, variables: {AVAL: {type: continuous}, week: {type: count}}}
  events: {path: events.csv, role: records, id: id, variables: {AVAL: {type: binary}, week: {type: text}}}"""
SETS = "sets: {adults: {keep: age >= 18, label: Adults}, all: {keep: age > 0}}\n"
LINEAR = "family: linear, outcome: AVAL"
WEEK = "records: {from: visits, keep: week == 4}\n"


@pytest.fixture(scope="session")
def trial(written):
    def trial(rest, model=LINEAR, data=VISITS, **parts):
        return written(rest, model=model, data=data, **parts).replace("birthwt.csv", "birthwt.csv, id: id")

    return trial


def test_sets_and_records_are_inherited(trial, tmp_path):
    rest = """set: adults
population: [{keep: lwt > 80}]
analyses:
  - {id: wider, role: sensitivity, set: all}
  - {id: later, role: secondary, set: null, records: {keep: week == 8}}"""
    plan = parse_plan(trial(SETS + WEEK + rest), tmp_path / "plan.yaml").plan
    assert [[rule.reason or rule.keep for rule in each.population] for each in plan.analyses] == [
        ["Adults", "lwt > 80"],
        ["The set all", "lwt > 80"],
        ["lwt > 80"],
    ]
    assert [(each.records.source, each.records.keep) for each in plan.analyses[1:]] == [
        ("visits", "week == 4"),
        ("visits", "week == 8"),
    ]
    assert [each.title for each in plan.endpoints] == ["AVAL (primary)", "AVAL (later)"]
    assert type(plan).model_validate(plan.model_dump(mode="json")) == plan


def test_a_plan_without_them_stores_none_of_their_keys(loaded):
    stored = loaded().model_dump()
    assert not {"sets", "set", "records"} & {*stored, *stored["analyses"][0]}


@pytest.mark.parametrize(
    ("rest", "parts", "said"),
    [
        (SETS + WEEK + "set: adult", {}, "There is no set 'adult'. Did you mean"),
        ("records: {from: visit}", {}, "No data set named 'visit' has `role: records`. Did you mean"),
        ("", {}, "'AVAL' belongs to the records visits."),
        (WEEK + "sets: {late: {keep: week > 4}}", {}, "'week' belongs to the records visits."),
        (WEEK, {"variable": "high: {type: binary, from: AVAL > 1}"}, "goes under data.visits.variables"),
        (
            WEEK + "analyses: [{id: a, role: secondary, records: {from: events}, model: {family: logistic, "
            "outcome: low}}, {id: b, role: sensitivity, based_on: a}]",
            {"data": VISITS.replace("week: {type: text}", "day: {type: text}")},
            "This filter is for visits, not events.",
        ),
        (
            WEEK + "effects: {}\ninference: {sides: less, margin: {value: 2, measure: mean_difference, contrast: "
            "[Yes, No]}}\nanalyses: [{id: a, role: secondary, records: {keep: week == 8}}, "
            "{id: b, role: sensitivity, records: {keep: week == 5}}]",
            {"model": LINEAR + ", exposure: smoke"},
            "A margin is for one endpoint",
        ),
        ("records: {from: visits, keep: wek == 4}", {}, "'wek' is not a declared variable"),
        (WEEK, {"data": VISITS.replace("week: {type: text}", "age: {type: text}")}, "declared for the participants"),
        (WEEK, {"data": VISITS.replace(" id: id,", "", 1)}, "Records are matched to participants by `id`"),
        (
            WEEK + "analyses: [{id: a, role: primary, based_on: none, records: {from: events}, "
            "model: {family: logistic, outcome: AVAL}}]",
            {},
            "A model uses AVAL from visits too",
        ),
    ],
)
def test_a_mistake_is_reported_once(trial, refusal_of, rest, parts, said):
    message = refusal_of(trial(rest, **parts))
    assert said in message and message.startswith("The plan has a problem:")


def test_the_methods_name_the_set_and_the_records(trial, tmp_path):
    plan = parse_plan(trial(SETS + WEEK + "set: adults"), tmp_path / "plan.yaml").plan
    said = statements.population(report_of(plan, status="rehearsal"), plan.top_level)
    assert "Adults (age >= 18)" in said["rows"] and "from visits, where week == 4;" in said["records"]
