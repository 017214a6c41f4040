from pathlib import Path

import pytest

from prespec.errors import Refusal
from prespec.plan.load import parse_plan

PLAN = """\
prespec: 1
id: smoking
title: Smoking and birth weight
intent: {intent}
data:
  study: {{path: birthwt.csv}}{data}
variables:
  low: {{type: binary}}
  smoke: {{type: binary, levels: {{0: No, 1: Yes}}}}
  race: {{type: categorical, levels: [white, black, other]}}
  age: {{type: continuous}}
  lwt: {{type: continuous}}
  visits: {{type: count}}
  education: {{type: categorical, levels: [1, 2, 3]}}
  sex: {{type: binary, levels: {{1: Male, 2: Female}}}}
  site: {{type: text}}
  born: {{type: date}}
  seen: {{type: date}}
  {variable}
model: {{{model}}}
{rest}
"""


@pytest.fixture(scope="session")
def written():
    """A plan's text: the added variable is on line 19, the model on line 20, and the rest starts on line 21."""

    def written(rest="", model="family: logistic, outcome: low, terms: [age]", variable="", data="", intent=None):
        return PLAN.format(rest=rest, model=model, variable=variable, data=data, intent=intent or "explanation")

    return written


@pytest.fixture(scope="session")
def loaded(written):
    return lambda *rest, **parts: parse_plan(written(*rest, **parts), Path("plan.yaml")).plan


@pytest.fixture(scope="session")
def refusal_of():
    def refusal_of(text):
        with pytest.raises(Refusal) as refusal:
            parse_plan(text, Path("plan.yaml"))
        return str(refusal.value)

    return refusal_of


@pytest.fixture(scope="session")
def refused(written, refusal_of):
    return lambda *rest, **parts: refusal_of(written(*rest, **parts))
