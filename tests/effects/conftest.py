from dataclasses import dataclass
from pathlib import Path

import pytest

from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.files import plain
from prespec.models.design import Design
from prespec.models.estimate import estimate_model
from prespec.plan.load import parse_plan
from prespec.report.context import Report
from support import ROOT, estimate_effects, reference

HEAD = "prespec: 1\nid: test\ntitle: Test\nintent: explanation\n"
BIRTHS = """
data: {study: {path: analysis_plans/data/birthwt.csv}}
variables:
  low: {type: binary}
  smoke: {type: binary}
  ui: {type: binary}
  ht: {type: binary}
  lwt: {type: continuous}
  age: {type: continuous, unit: years}
  bwt: {type: continuous}
  ftv: {type: count}
  visits: {type: categorical, from: "min(ftv, 2)", levels: [0, 1, 2]}
  race: {type: categorical, levels: [black, other, white]}
  white: {type: binary, from: race == 'white'}
  centre: {type: count, from: age % 12}
"""
COLON = """
data: {study: {path: analysis_plans/data/colon.csv}}
variables:
  id: {type: count}
  rx: {type: categorical, levels: [Obs, Lev, Lev+5FU]}
  status: {type: binary}
  time: {type: continuous}
  months: {type: continuous, from: (time + 29) // 30, unit: months}
  age: {type: continuous}
  sex: {type: binary}
  node4: {type: binary}
  differ: {type: categorical, levels: [1, 2, 3]}
"""


@dataclass
class Study:
    """A data set, to which a test adds the rest of a plan."""

    declarations: str

    def plan(self, text):
        return parse_plan(HEAD + self.declarations + text, Path("plan.yaml")).plan

    def fit(self, text, change=lambda rows: rows):
        return self._fit(self.plan(text), "primary", change)

    def effects(self, text, change=lambda rows: rows):
        return plain(estimate_effects(*self.fit(text, change)))

    def report(self, text, change=lambda rows: rows):
        plan, analyses = self.plan(text), {}
        for spec in plan.analyses:
            _, estimate = self._fit(plan, spec.id, change)
            analyses[spec.id] = {"status": "unregistered", "n": len(estimate.fit.rows), "tests": estimate.tests}
            analyses[spec.id] |= {"effects": estimate_effects(spec, estimate), "coefficients": estimate.coefficients}
        frame = {"status": "unregistered", "history": {}, "plan": {"resolved": plan.model_dump(mode="json")}}
        return Report(frame | {"analyses": plain(analyses)})

    def _fit(self, plan, name, change):
        analysis = plan.analysis(name)
        rows = change(analysis_rows(load_table(plan, "study", ROOT), plan, analysis))
        design = Design.of(analysis.model.all_terms, plan.variables, analysis.model.shape).placed(rows)
        return analysis, estimate_model(analysis, design, rows)


@pytest.fixture
def births():
    return Study(BIRTHS)


@pytest.fixture
def colon():
    return Study(COLON)


@pytest.fixture(scope="session")
def r():
    return reference("effects")
