"""Defaults, and what `check` refuses."""

import pytest

from prespec.errors import Refusal
from prespec.plan.schema.plan import Plan

MODEL = {"family": "logistic", "outcome": "low", "terms": ["age", "lwt", "smoke", "age:smoke"]}
BACKWARD = {"method": "backward", "criterion": "aic"}
SCORED = {"model": MODEL | {"terms": ["pc1"]}}


def average(second, **options):
    return {"averaging": {"candidates": [{"id": "a", "method": "regression"}, {"id": "b"} | second]} | options}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"penalty": {}, "selection": BACKWARD}, "selection"),
        ({"penalty": {}, "shrinkage": {}}, "shrunk twice"),
        ({"penalty": {"mix": 1.5}}, "mix"),
        ({"penalty": {"lambda": 0}}, "lambda"),
        ({"penalty": {"folds": 1}}, "folds"),
        ({"penalty": {"mix": [0, 1], "lambda": 0.1}}, "different at each mix"),
        ({"penalty": {"lambda": 0.1, "folds": 5}}, "nothing is cross-validated"),
        ({"penalty": {"force": ["lwtt"]}}, "Did you mean 'lwt'"),
        ({"penalty": {"force": MODEL["terms"]}}, "No term is left"),
        ({"penalty": {"folds": "low"}}, "cannot name the folds"),
        ({"penalty": {}, "model": MODEL | {"family": "ordinal", "outcome": "band"}}, "not ordinal"),
        ({"components": {"pc": {"variables": ["age", "lwt"]}}}, "No term uses"),
        (SCORED | {"components": {"pc": {"variables": ["age", "low"]}}}, "predict itself"),
        (SCORED | {"components": {"pc": {"variables": ["age", "race"]}}}, "race is categorical"),
        (SCORED | {"components": {"pc": {"variables": ["age", "lwt"], "method": "factor"}}}, "at most 0 factors"),
        (average({"method": "forest"}, weights="aic"), "AIC is not defined for b"),
        (average({"method": "penalised"}, weights="bic"), "BIC is not defined for b"),
        (average({"method": "additive", "trees": 50}), "for the method forest"),
        (average({"method": "additive", "terms": ["age:smoke"]}), "takes no products"),
        (average({"method": "regression", "terms": ["ht"]}), "not one of the model's terms"),
        (average({"method": "regression", "id": "a"}), "Two candidates"),
        (average({"method": "regression", "selection": BACKWARD | {"force": ["ht"]}}), "ht"),
        (
            average({"method": "discriminant"}) | {"model": MODEL | {"family": "linear", "outcome": "bwt"}},
            "for logistic",
        ),
        (average({"method": "additive"}) | {"penalty": {}}, "states its own"),
    ],
)
def test_refusals(sections, message, plan):
    with pytest.raises(Refusal, match=message):
        plan("birthwt", **{"model": MODEL} | sections)


def test_a_variation_with_a_fixed_lambda_drops_the_inherited_folds(plan):
    fixed = {"id": "fixed", "role": "sensitivity", "reason": "Fixed", "penalty": {"lambda": 0.1}}
    resolved = plan("birthwt", model=MODEL, penalty={"mix": 0.5, "folds": 5}, analyses=[fixed])
    assert [(each.penalty.mix, each.penalty.folds) for each in resolved.analyses] == [(0.5, 5), (0.5, None)]


def test_candidates_are_resolved_and_survive_storage(plan):
    resolved = plan("birthwt", model=MODEL, **average({"method": "penalised"}, weights="stacking"))
    averaging = resolved.top_level.averaging
    assert (averaging.folds, averaging.candidates[1].penalty.folds, averaging.candidates[1].trees) == (10, 10, None)
    assert Plan.model_validate(resolved.model_dump(mode="json")) == resolved
