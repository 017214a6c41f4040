"""The data of tests/reference/cohorts.R, and plans of them that go through `check` and the data's checks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from prespec.analysis.fit import fit_analysis
from prespec.data.assemble import checked_table
from prespec.data.checks import FileColumns
from prespec.data.column import DataColumn
from prespec.data.findings import Findings, RowLocations
from prespec.data.population import analysis_rows
from prespec.plan.load import parse_plan
from prespec.strategy.context import Context
from support import data_file, reference

R = reference("cohorts")
HEART, BLADDER, INFERT = (pd.read_csv(data_file(name)) for name in ("heart", "bladder2", "infert"))
_mgus = pd.read_csv(data_file("mgus2")).dropna(subset="mspike")
MGUS = _mgus[["id", "ptime", "pstat", "age", "mspike"]].assign(
    died=_mgus.death * (1 - _mgus.pstat), male=1 * (_mgus.sex == "M"), old=1 * (_mgus.age > 70)
)
INTERVALS = {"family": "cox", "outcome": "event", "entry": "start", "time": "stop"}
COMPETING = {"family": "cox", "outcome": "pstat", "time": "ptime", "competing": "died"}
MATCHED = {"family": "logistic", "outcome": "case", "terms": ["spontaneous", "induced"], "strata": ["stratum"]}


def plan_of(frame, model, **sections):
    """A column of zeros and ones is binary."""
    variables = {name: {"type": "binary" if set(frame[name]) <= {0, 1} else "continuous"} for name in frame}
    variables |= {name: {"type": "continuous"} for name in ("start", "stop") if name in frame}
    data = {"study": {"path": "study.csv"} | ({"id": "id"} if "id" in frame else {})}
    head = {"prespec": 1, "id": "cohort", "title": "Cohort", "intent": "explanation", "data": data}
    return parse_plan(json.dumps(head | {"variables": variables, "model": model} | sections), Path("plan.yaml")).plan


def checked(frame, plan):
    columns = {name: DataColumn(frame[name].to_numpy(float), plan.variables[name].labels or None) for name in frame}
    labels, whose = np.unique(frame.get("id", []), return_inverse=True)
    ids = DataColumn(1.0 * whose, tuple(map(str, labels))) if "id" in frame else None
    read = FileColumns(columns, ids, RowLocations("study.csv", np.arange(2, len(frame) + 2)), {}, ())
    return checked_table(plan, "study", read, Findings("study"), None)


def context_of(frame, model, **sections):
    plan = plan_of(frame, model, **sections)
    return Context.of(plan, plan.top_level, analysis_rows(checked(frame, plan), plan, plan.top_level))


def fitted(frame, model, **sections):
    return fit_analysis(context_of(frame, model, **sections))


def table_of(estimates):
    return np.array([[each.estimate, each.se] for each in estimates])
