"""Cox plans that are easily mishandled, each beside a plainer plan that must give the same numbers."""

import numpy as np
import pytest
from pytest import approx

from model_cases import numbers
from prespec.analysis.fit import fit_analysis
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.errors import FitFailure
from prespec.plan.load import parse_plan
from prespec.strategy.context import Context
from support import ROOT

PLAN = """
prespec: 1
id: ties
title: Ties
intent: explanation
data: {study: {path: analysis_plans/data/gbsg.csv}}
variables:
  rfstime: {type: continuous}
  status: {type: binary}
  hormon: {type: binary}
  age: {type: continuous}
  meno: {type: binary}
  older: {type: binary, from: age > 50}
  decade: {type: count, from: (age - 1) // 10}
  from_zero: {type: continuous, from: exact if exact > 0.1 else 0}
  exact: {type: continuous, from: "min((rfstime + 29) // 30, 48) / 12"}
  rounded: {type: continuous, from: exact + (age - 50) / 10000000000}
model: {family: cox, outcome: status, time: %s, exposure: hormon, terms: [age]}
effects: {method: standardised, horizon: 4}
"""


def fitted(time, terms="[age]", more=""):
    plan = parse_plan(PLAN.replace("[age]", terms) % time + more, ROOT / "plan.yaml").plan
    table = load_table(plan, "study", ROOT)
    return table, fit_analysis(Context(plan, plan.top_level, analysis_rows(table, plan, plan.top_level)))


def test_times_that_differ_by_rounding_are_tied_with_each_other_and_with_the_horizon():
    (table, found), (_, expected) = fitted("rounded"), fitted("exact")
    assert len(np.unique(table.columns["rounded"])) > len(np.unique(table.columns["exact"]))
    assert table.columns["rounded"][table.columns["exact"] == 4].min() < 4
    assert numbers(found.coefficients["hormon"]) == approx(numbers(expected.coefficients["hormon"]), rel=1e-10)
    assert numbers(found.effects.contrasts["1 - 0"]) == approx(numbers(expected.effects.contrasts["1 - 0"]), rel=1e-10)


def test_follow_up_may_be_zero():
    (table, found), (_, expected) = fitted("from_zero"), fitted("exact")
    assert table.columns["from_zero"].min() == 0
    assert numbers(found.coefficients["age"]) == approx(numbers(expected.coefficients["age"]), rel=1e-10)


def test_a_term_that_the_strata_absorb_is_named():
    with pytest.raises(FitFailure, match="older never varies within a stratum of decade"):
        fitted("exact", "[age, older], strata: [decade]")


def test_products_with_a_stratum_give_each_stratum_its_own_fit():
    found = fitted("exact", "[age, age:meno, hormon:meno], strata: [meno]")[1].coefficients
    alone = fitted("exact", more="population: [{keep: meno == 1}]")[1].coefficients
    assert found["age"].estimate + found["age:meno"].estimate == approx(alone["age"].estimate, rel=1e-8)


def test_weighted_effects_show_none_of_the_unused_regressions_checks():
    text = PLAN.replace("standardised", "weighted") % "exact"
    plan = parse_plan(text, ROOT / "plan.yaml").plan
    found = fit_analysis(
        Context(plan, plan.top_level, analysis_rows(load_table(plan, "study", ROOT), plan, plan.top_level))
    )
    assert found.diagnostics.to_json().keys() == {"signs", "kaplan_meier", "checks"} and not found.diagnostics.checks
    assert "Collinearity" not in [each.check for each in found.checks]
