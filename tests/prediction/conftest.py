import csv
import json
from functools import cache
from pathlib import Path

import pytest

from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.plan.load import parse_plan
from prespec.strategy.context import Context
from support import data_file

NUMBER, BINARY = {"type": "continuous"}, {"type": "binary"}
VARIABLES = {
    "birthwt": {
        **dict.fromkeys(("bwt", "age", "lwt", "ptl", "ftv"), NUMBER),
        **dict.fromkeys(("low", "smoke", "ht", "ui"), BINARY),
        "race": {"type": "categorical", "levels": ["white", "black", "other"]},
        "kg": NUMBER | {"from": "lwt / 2.2046"},
        "band": {
            "type": "categorical",
            "levels": ["light", "middling", "heavy"],
            "from": "'light' if bwt < 2500 else 'middling' if bwt < 3300 else 'heavy'",
        },
    },
    "gbsg": {
        **dict.fromkeys(("age", "size", "grade", "nodes", "pgr", "er", "rfstime"), NUMBER),
        **dict.fromkeys(("meno", "hormon", "status"), BINARY),
    },
    "insurance": {
        "claims": {"type": "count"},
        "holders": NUMBER,
        "district": {"type": "categorical", "levels": ["1", "2", "3", "4"]},
        "age": {"type": "categorical", "levels": ["<25", "25-29", "30-35", ">35"]},
    },
}


def plan_of(data, path=None, variables=None, **sections):
    source = {"path": str(path or data_file(data))} | ({"id": "subject"} if data == "birthwt" else {})
    plan = {"prespec": 1, "id": "test", "title": "Test", "intent": "prediction", "data": {"study": source}}
    text = json.dumps(plan | {"variables": VARIABLES[data] | (variables or {})} | sections)
    return parse_plan(text, Path("plan.yaml")).plan


@pytest.fixture(scope="session")
def plan():
    return plan_of


@pytest.fixture(scope="session")
def study():
    """Builds the context of a plan's primary analysis."""

    def build(data, **sections):
        plan = plan_of(data, **sections)
        return Context(plan, plan.primary, analysis_rows(load_table(plan, "study", Path()), plan, plan.primary))

    return build


@pytest.fixture(scope="session")
def with_folds(tmp_path_factory):
    """Writes a data set with a column that deals its rows into folds in turn, as the R scripts do."""

    @cache
    def write(data, folds, few=False):
        with data_file(data).open() as file:
            rows = [row for row in csv.DictReader(file) if not few or int(row["subject"]) % 8 == 3]
        path = tmp_path_factory.mktemp("folds") / "data.csv"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, [*rows[0], "fold"])
            writer.writeheader()
            writer.writerows(row | {"fold": at % folds} for at, row in enumerate(rows))
        return path

    return write
