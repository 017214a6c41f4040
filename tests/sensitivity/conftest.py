from pathlib import Path

import pytest

from prespec.analysis.sensitivity import sensitivity_analyses
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.effects.diagram import describe_diagram
from prespec.files import plain
from prespec.plan.load import parse_plan
from prespec.report.context import Report
from prespec.strategy.context import Context
from support import ROOT

HEAD = "prespec: 1\nid: study\ntitle: Study\nintent: explanation\n"
BIRTHS = """
data: {study: {path: analysis_plans/data/birthwt.csv, id: subject}}
variables:
  subject: {type: text}
  low: {type: binary}
  bwt: {type: continuous}
  smoke: {type: binary, levels: {0: No, 1: Yes}, label: Smoking}
  age: {type: continuous, unit: years, label: Age}
  lwt: {type: continuous}
  race: {type: categorical, levels: [white, black, other], label: Race}
  ptl: {type: count}
  ht: {type: binary}
  ui: {type: binary}
  ftv: {type: count}
  visits: {type: count, from: ftv if ftv < 3 else None}
  tiny: {type: binary, from: bwt < 1900}
  small: {type: binary, from: bwt < 2500}
"""
CANCER = """
data: {study: {path: analysis_plans/data/gbsg.csv}}
variables:
  rfstime: {type: continuous}
  status: {type: binary}
  hormon: {type: binary}
  age: {type: count}
  nodes: {type: count}
"""
MODELS = {
    "logistic": "family: logistic, outcome: low, exposure: smoke",
    "rare": "family: logistic, outcome: tiny, exposure: smoke",
    "linear": "family: linear, outcome: bwt, exposure: smoke",
    "slope": "family: linear, outcome: bwt, exposure: age",
    "poisson": "family: poisson, outcome: ftv, exposure: race",
    "cox": "family: cox, outcome: status, time: rfstime, exposure: hormon",
}


@pytest.fixture(scope="session")
def planned():
    def planned(sensitivity, model="logistic", terms="age, lwt, race", rest=""):
        study = CANCER if model == "cox" else BIRTHS
        text = f"{HEAD}{study}model: {{{MODELS[model]}, terms: [{terms}]}}\nsensitivity: {{{sensitivity}}}\n{rest}"
        return parse_plan(text, Path("plan.yaml")).plan

    return planned


@pytest.fixture(scope="session")
def probed(planned):
    """The results of the sensitivity analyses, as results.json holds them."""

    def probed(*arguments, **options):
        return _run(planned(*arguments, **options))["sensitivity"]

    return probed


@pytest.fixture(scope="session")
def reported(planned):
    def reported(*arguments, **options):
        plan = planned(*arguments, **options)
        frame = {"status": "unregistered", "history": {}, "plan": {"resolved": plan.model_dump(mode="json")}}
        if plan.diagram:
            frame["diagram"] = describe_diagram(plan)
        return Report(frame | {"analyses": {"primary": _run(plan)}})

    return reported


def _run(plan):
    rows = analysis_rows(load_table(plan, "study", ROOT), plan, plan.primary)
    return plain({"n": len(rows), "sensitivity": sensitivity_analyses(Context(plan, plan.primary, rows), {})})
