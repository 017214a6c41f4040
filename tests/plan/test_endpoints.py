import pytest

ESTIMAND = "estimand: {population: All, treatment: Smoking, variable: Low, intercurrent_events: None, summary: Odds}\n"
ANALYSES = """\
population: [{keep: age > 16}]
analyses:
  - {id: wider, role: sensitivity, population: null}
  - {id: weight, role: primary, based_on: none, title: Weight, model: {family: linear, outcome: lwt, terms: [age]}}
  - {id: by-race, role: sensitivity, based_on: weight, model: {terms: [race]}}
  - {id: older, role: supplementary, based_on: by-race, population: [{keep: age > 30}]}
  - {id: visits, role: secondary, model: {family: poisson, outcome: visits}, estimand: {variable: Visits}}
  - {id: crude, role: secondary, model: {terms: []}}
"""


def test_each_analysis_is_in_one_endpoint(loaded):
    endpoints = loaded(ANALYSES + ESTIMAND).endpoints
    assert {each.title: [analysis.id for analysis in each.analyses] for each in endpoints} == {
        "low": ["primary", "wider", "crude"],
        "Weight": ["weight", "by-race", "older"],
        "visits": ["visits"],
    }
    assert [each.estimand and (each.estimand.population, each.estimand.variable) for each in endpoints] == [
        ("All", "Low"),
        None,
        ("All", "Visits"),
    ]


def test_an_analysis_inherits_from_its_base_alone(loaded):
    plan = loaded(ANALYSES + ESTIMAND)
    older = plan.analysis("older")
    assert (older.model.outcome, older.model.terms, older.title) == ("lwt", ("race",), None)
    assert plan.analysis("by-race").population == ()


def test_every_primary_analysis_gets_the_safe_defaults(loaded):
    plan = loaded("analyses: [{id: other, role: primary, model: {terms: [lwt]}}]", intent="prediction")
    assert [each.main.validation.bootstrap for each in plan.endpoints] == [200, 200]


def test_keys_that_are_not_stated_are_not_stored(loaded):
    stored = loaded("analyses: [{id: a, role: secondary}]").model_dump()["analyses"]
    assert not {"title", "estimand", "based_on"} & {key for analysis in stored for key in analysis}


@pytest.mark.parametrize("base", ["a", "b", "Primary", "[primary]", "null"])
def test_a_base_is_listed_earlier(refused, base):
    message = refused(f"analyses: [{{id: a, role: secondary, based_on: {base}}}, {{id: b, role: secondary}}]")
    assert "analyses[1].based_on\n    Name an analysis that is listed above this one, or none." in message


def test_an_inherited_mistake_is_reported_once(refused):
    analyses = "analyses: [{id: a, role: secondary, model: {terms: [agee]}}, {id: b, role: sensitivity, based_on: a}]"
    assert refused(analyses).startswith("The plan has a problem:")
