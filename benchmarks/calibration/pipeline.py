"""The product's own path, from a plan's text and columns of data to an analysis."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from prespec.data.analysis_data import Floats
from prespec.data.checks import checked_variables, unchecked_table
from prespec.data.column import DataColumn
from prespec.data.derive import derive
from prespec.data.population import analysis_rows
from prespec.data.table import DataTable
from prespec.errors import Refusal
from prespec.plan.load import parse_plan
from prespec.plan.schema.plan import Plan
from prespec.strategy.context import Context


def checked_plan(sections: Mapping[str, object]) -> Plan | None:
    """The plan with these sections, or None if `check` refuses it."""
    head = {"prespec": 1, "id": "calibration", "title": "Calibration", "intent": "explanation"}
    head["data"] = {"study": {"path": "study.csv"}}
    return _parsed(json.dumps(head | dict(sections)))


@cache  # many settings differ only in their data
def _parsed(text: str) -> Plan | None:
    try:
        return parse_plan(text, Path("calibration.yaml")).plan
    except Refusal:
        return None


def table_of(plan: Plan, columns: Mapping[str, Floats], name: str = "study") -> DataTable:
    """A variable with levels is given as positions among them. Reading a file would take longer than the analysis."""
    variables, size = checked_variables(plan, name), len(columns["y"])
    read = {
        key: DataColumn(1.0 * columns[key], each.labels or None)
        for key, each in variables.items()
        if not each.expression
    }
    return unchecked_table(name, derive(variables, read, size)[0], size)


def context_of(plan: Plan, columns: Mapping[str, Floats], seed: int) -> Context:
    plan = plan.model_copy(update={"seed": seed})
    return Context.of(plan, plan.top_level, analysis_rows(table_of(plan, columns), plan, plan.top_level))
