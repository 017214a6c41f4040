import json
from pathlib import Path

import pytest

from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.files import plain
from prespec.plan.load import parse_plan
from prespec.resampling.engine import run_block, summarise
from prespec.strategy.context import Context
from support import ROOT

BIRTHS = """
data: {study: {path: analysis_plans/data/birthwt.csv, id: subject}}
variables:
  low: {type: binary}
  smoke: {type: binary}
  ui: {type: binary}
  lwt: {type: continuous}
  age: {type: continuous}
  bwt: {type: continuous}
  race: {type: categorical, levels: [white, black, other]}
"""
CANCER = """
data: {study: {path: analysis_plans/data/gbsg.csv}}
variables:
  rfstime: {type: continuous}
  months: {type: continuous, from: (rfstime + 29) // 30}
  status: {type: binary}
  hormon: {type: binary}
  size: {type: continuous}
  nodes: {type: count}
  grade: {type: count}
"""
STUDIES = {
    "linear": BIRTHS + "model: {family: linear, outcome: bwt, terms: [lwt, smoke, ui]}",
    "logistic": BIRTHS + "model: {family: logistic, outcome: low, terms: [lwt, smoke, ui]}",
    "poisson": """
data: {study: {path: tests/data/insurance.csv}}
variables: {claims: {type: count}, holders: {type: continuous}, district: {type: categorical, levels: [1, 2, 3, 4]}}
model: {family: poisson, outcome: claims, time: holders, terms: [district]}""",
    "negative_binomial": """
data: {study: {path: tests/data/quine.csv}}
variables:
  Days: {type: count}
  Eth: {type: binary, levels: [A, N]}
  Age: {type: categorical, levels: [F0, F1, F2, F3]}
model: {family: negative_binomial, outcome: Days, terms: [Eth, Age]}""",
    "ordinal": """
data: {study: {path: tests/data/housing.csv}}
variables:
  Sat: {type: categorical, levels: [Low, Medium, High]}
  Infl: {type: categorical, levels: [Low, Medium, High]}
  Type: {type: categorical, levels: [Tower, Apartment, Atrium, Terrace]}
model: {family: ordinal, outcome: Sat, terms: [Infl, Type]}""",
    "cox": CANCER + "model: {family: cox, outcome: status, time: months, terms: [size, nodes, grade]}",
    "stratified_cox": CANCER
    + "model: {family: cox, outcome: status, time: months, terms: [size, nodes, grade], strata: [hormon]}",
}
AT_RISKS = {
    "logistic": "thresholds: [0.3]",
    "cox": "horizon: 48.5, thresholds: [0.4]",
    "stratified_cox": "horizon: 48.5, thresholds: [0.4]",
}


class Studies:
    """Builds plans and contexts from one of STUDIES' names, or from a plan's own text."""

    def plan(self, study, sections=""):
        text = f"prespec: 1\nid: test\ntitle: Test\nintent: prediction\n{STUDIES.get(study, study)}\n{sections}"
        return parse_plan(text, Path("plan.yaml")).plan

    def context(self, study, validation=None, sections="", folder=ROOT):
        stated = ", ".join(filter(None, (AT_RISKS.get(study), validation)))
        plan = self.plan(study, f"validation: {{{stated}}}\n{sections}")
        return Context(plan, plan.primary, analysis_rows(load_table(plan, "study", folder), plan, plan.primary))

    def run(self, scheme, blocks=1):
        """As the pipeline does: in blocks, through JSON."""
        outcomes = [outcome for block in range(blocks) for outcome in run_block(scheme, block, blocks)]
        return plain(summarise(scheme, json.loads(json.dumps(plain(outcomes)))))


@pytest.fixture(scope="session")
def studies():
    return Studies()


@pytest.fixture(params=STUDIES)
def study(request):
    return request.param


@pytest.fixture(autouse=True)
def few_error_resamples(monkeypatch):
    monkeypatch.setattr("prespec.resampling.metrics.performance.ERROR_RESAMPLES", 10)
