"""Follow-up that is derived by subtraction must give the results of the exact times."""

import numpy as np
from pytest import approx

from prespec.analysis.fit import fit_analysis
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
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
  exact: {type: continuous, from: "min((rfstime + 29) // 30, 48) / 12"}
  rounded: {type: continuous, from: (age / 7 + exact) - age / 7}
model: {family: cox, outcome: status, time: %s, exposure: hormon, terms: [age]}
effects: {method: standardised, horizon: 4}
"""


def fitted(time):
    plan = parse_plan(PLAN % time, ROOT / "plan.yaml").plan
    table = load_table(plan, "study", ROOT)
    return table, fit_analysis(Context(plan, plan.primary, analysis_rows(table, plan, plan.primary)))


def test_times_that_differ_by_rounding_are_tied_with_each_other_and_with_the_horizon():
    (table, found), (_, expected) = fitted("rounded"), fitted("exact")
    assert len(np.unique(table.columns["rounded"])) > len(np.unique(table.columns["exact"]))
    assert table.columns["rounded"][table.columns["exact"] == 4].min() < 4
    assert found["coefficients"]["hormon"] == approx(expected["coefficients"]["hormon"], rel=1e-10)
    assert found["effects"]["contrasts"]["1 - 0"] == approx(expected["effects"]["contrasts"]["1 - 0"], rel=1e-10)
