from dataclasses import dataclass

import pytest

from prespec.estimation.design import Design
from prespec.estimation.estimators import estimate_model
from prespec.files import plain
from real_studies import context_of, declared, plan_of, report_of
from support import effects_json, reference

BIRTHS = declared(
    "birthwt",
    age="{type: continuous, unit: years}",
    visits="{type: categorical, from: 'min(ftv, 2)', levels: [0, 1, 2]}",
    race="{type: categorical, levels: [black, other, white]}",
    white="{type: binary, from: race == 'white'}",
    centre="{type: count, from: age % 12}",
)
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
        return plan_of(self.declarations + text)

    def fit(self, text, change=lambda rows: rows):
        return self._fit(self.plan(text), "primary", change)

    def effects(self, text, change=lambda rows: rows):
        return plain(effects_json(*self.fit(text, change)))

    def report(self, text, change=lambda rows: rows):
        plan, analyses = self.plan(text), {}
        for spec in plan.analyses:
            _, estimate = self._fit(plan, spec.id, change)
            analyses[spec.id] = {
                "status": "unregistered",
                "n": len(estimate.fit.rows),
                "tests": estimate.result().tests,
            }
            analyses[spec.id] |= {
                "effects": {key: part for key, part in effects_json(spec, estimate).items() if key != "checks"},
                "coefficients": estimate.coefficient_table,
            }
        return report_of(plan, analyses=plain(analyses))

    def _fit(self, plan, name, change):
        analysis = plan.analysis(name)
        rows = change(context_of(plan, name).rows)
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
