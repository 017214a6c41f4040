import pytest

from real_studies import context_of, declared, plan_of
from schemes import run_scheme
from support import ROOT

BIRTHS = declared("birthwt")
CANCER = declared("gbsg", months="{type: continuous, from: (rfstime + 29) // 30}")
STUDIES = {
    "linear": BIRTHS + "model: {family: linear, outcome: bwt, terms: [lwt, smoke, ui]}",
    "logistic": BIRTHS + "model: {family: logistic, outcome: low, terms: [lwt, smoke, ui]}",
    "poisson": declared("insurance") + "model: {family: poisson, outcome: claims, time: holders, terms: [district]}",
    "negative_binomial": """
data: {study: {path: tests/datasets/quine.csv}}
variables:
  Days: {type: count}
  Eth: {type: binary, levels: [A, N]}
  Age: {type: categorical, levels: [F0, F1, F2, F3]}
model: {family: negative_binomial, outcome: Days, terms: [Eth, Age]}""",
    "ordinal": """
data: {study: {path: tests/datasets/housing.csv}}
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
        return plan_of(f"{STUDIES.get(study, study)}\n{sections}", "prediction")

    def context(self, study, validation=None, sections="", folder=ROOT):
        stated = ", ".join(filter(None, (AT_RISKS.get(study), validation)))
        plan = self.plan(study, f"validation: {{{stated}}}\n{sections}")
        return context_of(plan, folder=folder)

    run = staticmethod(run_scheme)


@pytest.fixture(scope="session")
def studies():
    return Studies()


@pytest.fixture(params=STUDIES)
def study(request):
    return request.param


@pytest.fixture(autouse=True)
def few_error_resamples(monkeypatch):
    monkeypatch.setattr("prespec.resampling.metrics.standard_errors.ERROR_RESAMPLES", 10)
