from pathlib import Path

import pytest

from prespec.plan.load import parse_plan
from prespec.plan.schema.plan import Plan
from prespec.plan.used_variables import needed_variables

COX = "family: cox, outcome: low, time: lwt, terms: [age]"
SELECTION = "selection: {method: backward, criterion: aic}\n"


def variation(changes):
    return f"analyses: [{{id: other, role: sensitivity, {changes}}}]"


def stated(text):
    return parse_plan(text, Path("plan.yaml")).stated


@pytest.mark.parametrize("levels", ["null, None, NA, No, 1.0, 01, 1e-3, 1:2, ~, true", "2020-01-01, .inf, 0x10, off"])
def test_levels_stay_as_written(loaded, levels):
    expected = tuple(levels.split(", "))
    assert loaded(variable=f"x: {{type: categorical, levels: [{levels}]}}").variables["x"].labels == expected
    mapping = ", ".join(f"{label} : {label}" for label in expected)
    levels = loaded(variable=f"x: {{type: categorical, levels: {{{mapping}}}}}").variables["x"].levels
    assert [(level.value, level.label) for level in levels] == list(zip(expected, expected, strict=True))


def test_numbers_are_typed_by_the_schema(loaded):
    assert loaded(variable="x: {type: continuous, range: [1e-3, 010]}").variables["x"].range == (0.001, 10)


def test_a_resolved_plan_survives_json(loaded):
    plan = loaded(SELECTION + variation("model: {shape: {age: {spline: [20, 25, 30]}}}"), model=COX)
    assert plan.variables["low"].labels == ("0", "1")
    assert Plan.model_validate(plan.model_dump(mode="json")) == plan


def test_stated_keys_ignore_layout_and_leave_out_defaults(written):
    flow = stated(written(SELECTION + "seed: 7\nstability: null"))
    block = stated(written("# why\nstability:\nseed: 007\nselection:\n  criterion: 'aic'\n  method: backward"))
    assert flow == block
    assert flow["selection"] == {"method": "backward", "criterion": "aic"}
    assert (flow["seed"], flow["stability"], flow["variables"]["low"]) == (7, None, {"type": "binary"})


def test_the_order_of_levels_is_part_of_what_is_stated(written):
    forward, backward = (f"x: {{type: binary, levels: {{{levels}}}}}" for levels in ("0: a, 1: b", "1: b, 0: a"))
    assert stated(written(variable=forward)) != stated(written(variable=backward))


def test_mappings_merge_lists_replace_and_null_removes(loaded):
    model = "family: logistic, outcome: low, exposure: smoke, terms: [age, race], shape: {age: {degree: 2}}"
    changes = "model: {terms: [lwt, age], exposure: null, shape: {lwt: {spline: 3}}}, population: null"
    primary, other = loaded("population: [{keep: age > 16}]\n" + variation(changes), model=model).analyses
    assert (other.model.outcome, other.model.all_terms, other.population) == ("low", ("lwt", "age"), ())
    assert set(other.model.shape) == {"age", "lwt"}
    assert (primary.model.all_terms, set(primary.model.shape)) == (("smoke", "age", "race"), {"age"})


@pytest.mark.parametrize(
    ("changes", "shapes"),
    [
        ("terms: [lwt]", {}),
        ("shape: null", {}),
        ("shape: {age: null}", {}),
        ("shape: {age: {spline: 4}}", {"age": {"spline": 4, "degree": None}}),
    ],
)
def test_a_variation_can_lose_or_change_a_shape(loaded, changes, shapes):
    model = "family: logistic, outcome: low, terms: [age], shape: {age: {degree: 2}}"
    assert loaded(variation(f"model: {{{changes}}}"), model=model).analyses[1].model.model_dump()["shape"] == shapes


def test_a_variation_does_not_inherit_what_does_not_apply(loaded):
    model = COX + ", ties: breslow, strata: [race], expected_signs: {age: positive}"
    other = loaded(variation("model: {family: logistic, terms: [smoke]}"), model=model).analyses[1].model
    assert (other.time, other.ties, other.strata, other.expected_signs) == (None, None, (), {})


def test_only_the_primary_analysis_gets_the_safe_defaults(loaded):
    primary, other = loaded(SELECTION + variation("model: {terms: [lwt]}"), intent="prediction").analyses
    assert (primary.stability.resamples, primary.validation.bootstrap) == (200, 200)
    assert other.selection and (other.stability, other.validation) == (None, None)


def test_safe_defaults_can_be_replaced_or_turned_off(loaded):
    primary = loaded(SELECTION + "stability: null\nvalidation: {cross_validation: {}}", intent="prediction").top_level
    assert (primary.stability, primary.validation.bootstrap) == (None, None)


def test_ties_follow_glmnet_where_there_is_a_penalty(loaded):
    model = COX.replace("[age]", "[age, race]")
    assert [each.model.ties for each in loaded(variation("penalty: {}"), model=model).analyses] == ["efron", "breslow"]


def test_authors_and_prose_may_be_written_in_several_ways(loaded):
    assert loaded("authors: Trial statistician").authors == ("Trial statistician",)
    plan = loaded("authors: [{role: Statistician, affiliation: Trials unit}, Clinician]\nobjectives: [One, Two]")
    assert (plan.authors, plan.objectives) == (("Statistician, Trials unit", "Clinician"), "One\n\nTwo")


def test_anchors_and_merge_keys(loaded):
    rest = "analyses:\n  - &a {id: a, role: sensitivity, model: {terms: [lwt]}}\n  - {<<: *a, id: b}"
    assert [(each.id, each.model.terms) for each in loaded(rest).analyses[1:]] == [("a", ("lwt",)), ("b", ("lwt",))]


def test_a_plan_that_only_simulates_needs_no_data_and_gets_no_resampling():
    text = (
        "{prespec: 1, id: noise, title: Noise, intent: prediction, model: {family: linear}, "
        "selection: {method: forward, criterion: aic}, simulation: {scenarios: [{id: a, n: 50, predictors: 5}]}}"
    )
    plan = parse_plan(text, Path("plan.yaml")).plan
    assert (plan.development, plan.top_level.stability, plan.top_level.validation) == (None, None, None)


def test_each_file_needs_only_its_own_sources_in_derivation_order(loaded):
    plan = loaded(
        "population: [{keep: site == 'A'}]\npenalty: {folds: visits}",
        model="family: logistic, outcome: low, terms: [dose, age]",
        variable="dose: {type: continuous, from: 10 / kg}\n  kg: {type: continuous, from: lwt / 2.2}",
        data="\n  other: {path: b.csv, role: external, population: [], variables: {kg: {type: continuous}}}",
        intent="prediction",
    )
    own = list(needed_variables(plan, plan.top_level, "study"))
    assert set(own) == {"site", "low", "age", "lwt", "kg", "dose", "visits"}
    assert own.index("lwt") < own.index("kg") < own.index("dose")
    assert set(needed_variables(plan, plan.top_level, "other")) == {"low", "age", "kg", "dose"}


def test_a_model_may_use_a_variable_that_only_the_development_data_set_declares(written, refusal_of):
    text = written(
        model="family: linear, outcome: kg", data="\n  other: {path: b.csv, role: external}", intent="prediction"
    )
    text = text.replace("birthwt.csv", "birthwt.csv, variables: {kg: {type: continuous, from: lwt / 2.2}}")
    assert parse_plan(text, Path("plan.yaml")).plan.variables["kg"].expression == "lwt / 2.2"
    assert refusal_of(text.replace("lwt / 2.2", "lb")).startswith("The plan has a problem:\nplan.yaml, line 6")
