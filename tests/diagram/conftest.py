from pathlib import Path

import pytest

from prespec.errors import Refusal
from prespec.plan.load import parse_plan

PLAN = """\
prespec: 1
id: study
title: Study
intent: explanation
data: {{study: {{path: study.csv}}}}
variables:
  x: {{type: binary}}
  y: {{type: continuous}}
  a: {{type: continuous}}
  b: {{type: continuous}}
  c: {{type: binary}}
  m: {{type: continuous}}
  died: {{type: binary}}
  log_a: {{type: continuous, from: log(a)}}
  ratio: {{type: continuous, from: a / m}}
  high: {{type: binary, from: y > 3}}
model: {{family: {family}, exposure: x, terms: [{terms}]}}
diagram: {{edges: [{edges}], {more}}}
{rest}
"""


@pytest.fixture(scope="session")
def planned():
    def planned(edges, terms="", more="", rest="", family="linear, outcome: y"):
        text = PLAN.format(edges=edges, terms=terms, more=more, rest=rest, family=family)
        return parse_plan(text, Path("plan.yaml")).plan

    return planned


@pytest.fixture(scope="session")
def refused(planned):
    def refused(*arguments, **options):
        with pytest.raises(Refusal) as refusal:
            planned(*arguments, **options)
        return str(refusal.value)

    return refused
