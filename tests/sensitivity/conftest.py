import pytest

from prespec.effects.diagram import describe_diagram
from prespec.files import plain
from prespec.sensitivity.analyses import sensitivity_analyses
from real_studies import context_of, declared, plan_of, report_of

BIRTHS = declared(
    "birthwt",
    subject="{type: text}",
    smoke="{type: binary, levels: {0: No, 1: Yes}, label: Smoking}",
    age="{type: continuous, unit: years, label: Age}",
    race="{type: categorical, levels: [white, black, other], label: Race}",
    visits="{type: count, from: ftv if ftv < 3 else None}",
    tiny="{type: binary, from: bwt < 1900}",
    small="{type: binary, from: bwt < 2500}",
)
CANCER = declared("gbsg", age="{type: count}")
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
        text = f"{study}model: {{{MODELS[model]}, terms: [{terms}]}}\nsensitivity: {{{sensitivity}}}\n{rest}"
        return plan_of(text)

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
        diagram = {"diagram": describe_diagram(plan).to_json()} if plan.diagram else {}
        return report_of(plan, analyses={"primary": _run(plan)}, **diagram)

    return reported


def _run(plan):
    context = context_of(plan)
    return plain({"n": len(context.rows), "sensitivity": sensitivity_analyses(context, None)})
