"""A declared level that nobody has must give the numbers of a plan that never declared it."""

import numpy as np
import pytest
from pytest import approx

from prespec.analysis.fit import fit_analysis
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.errors import FitFailure
from prespec.plan.load import parse_plan
from prespec.prediction.restore import restore
from prespec.resampling.apparent import apparent_performance
from prespec.results.prediction import ExportedModel
from prespec.strategy.context import Context
from support import ROOT

PLAN = """
prespec: 1
id: levels
title: Levels
intent: %s
data: {study: {path: analysis_plans/data/birthwt.csv}}
variables:
  low: {type: binary}
  smoke: {type: binary}
  age: {type: continuous}
  race: {type: categorical, levels: %s}
"""
HELD = "[white, black, other]"
WITH_EMPTY = ["[asian, white, black, other]", "[white, asian, black, other]", "[white, black, other, asian]"]
COVARIATE = "model: {family: logistic, outcome: low, exposure: smoke, terms: [age, race, age:race]}\n"
OUTCOME = "model: {family: ordinal, outcome: race, terms: [age, smoke]}\n"


def context(levels, text, intent="explanation"):
    plan = parse_plan(PLAN % (intent, levels) + text, ROOT / "plan.yaml").plan
    return Context.of(plan, plan.top_level, analysis_rows(load_table(plan, "study", ROOT), plan, plan.top_level))


def estimates(record, key="estimate"):
    return {name: each[key] for name, each in record["coefficients"].items()}


@pytest.mark.parametrize("levels", WITH_EMPTY)
@pytest.mark.parametrize("text", [COVARIATE, OUTCOME])
def test_it_is_left_out_and_logged(levels, text):
    found, expected = (fit_analysis(context(each, text)).to_json() for each in (levels, HELD))
    assert estimates(found) == approx(estimates(expected)) and estimates(found, "p") == approx(estimates(expected, "p"))
    assert found["checks"] == expected["checks"] and found["empty_levels"] == {"race": ["asian"]}
    (decision,) = found["decisions"]
    assert ("the reference is ‘white’" in decision["choice"]) == (levels == WITH_EMPTY[0] and text == COVARIATE)


def test_effects_and_subgroups_are_unchanged():
    text = COVARIATE + "effects: {subgroups: [race]}"
    found, expected = (fit_analysis(context(each, text)).to_json()["effects"] for each in (WITH_EMPTY[0], HELD))
    assert found["contrasts"]["1 - 0"] == approx(expected["contrasts"]["1 - 0"])
    interactions = (each["subgroups"]["race"]["interaction"]["1 - 0"] for each in (found, expected))
    assert next(interactions) == approx(next(interactions))


@pytest.mark.parametrize("text", [COVARIATE, OUTCOME])
def test_imputation_never_draws_it(text):
    def imputed(levels):
        whole = context(levels, text + "missing: {method: impute, imputations: 5}")
        gaps = whole.rows.replace({"race": np.where(np.arange(len(whole.rows)) % 7, whole.rows["race"], np.nan)})
        return fit_analysis(Context.of(whole.plan, whole.analysis, gaps)).to_json()

    assert estimates(imputed(WITH_EMPTY[0])) == approx(estimates(imputed(HELD)), rel=1e-6)


@pytest.mark.parametrize("text", [COVARIATE, OUTCOME])
def test_the_exported_model_and_its_performance_are_unchanged(text):
    found, expected = (context(each, text, "prediction") for each in (WITH_EMPTY[0], HELD))
    equation = fit_analysis(found).to_json()["equation"]
    stored = ExportedModel.model_validate(equation)
    assert restore(stored)(found.rows, None).expected == approx(expected.fit().predict(expected.rows, None).expected)
    assert "asian" not in stored.outcome_levels
    for metric in ("c_index", "r2", "brier", "calibration_intercept"):
        one, other = (apparent_performance(each).metrics[metric].estimate for each in (found, expected))
        assert one == approx(other, abs=1e-8)


def test_a_covariate_that_is_left_with_one_level_goes_with_its_products():
    white = "population: [{keep: race == 'white'}]"
    found = fit_analysis(context(HELD, COVARIATE + white)).to_json()
    expected = fit_analysis(context(HELD, COVARIATE.replace(", race, age:race", "") + white)).to_json()
    assert estimates(found) == approx(estimates(expected))
    assert "everyone has ‘white’" in found["decisions"][0]["choice"]


@pytest.mark.parametrize("levels", WITH_EMPTY)
def test_an_exposures_stops_by_name(levels):
    with pytest.raises(FitFailure, match="No one analysed has ‘asian’ for the exposure race"):
        fit_analysis(context(levels, "model: {family: logistic, outcome: low, exposure: race}"))


def test_a_shrunken_model_names_no_term_that_was_dropped():
    text = "population: [{keep: race == 'white'}]\nmodel: {family: logistic, outcome: low, terms: [age, race]}\n"
    own = context(HELD, text + "shrinkage: {resamples: 3}\n", "prediction")
    assert fit_analysis(own).to_json()["terms"] == ["age"]
