"""The data that replicates are timed on: generated, or real with factors and splines."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from prespec.data.analysis_data import AnalysisData
from workloads import workload

ROOT = Path(__file__).parent.parent


class Study(NamedTuple):
    name: str
    family: str
    rows: AnalysisData
    splines: tuple[str, ...] = ()  # with four knots each


class Source(NamedTuple):
    path: str
    outcomes: dict[str, str]  # by family; a Cox model's is its event, then its time
    splines: str
    numbers: str
    factors: str


SOURCES = {
    "birthwt": Source(
        "analysis_plans/data/birthwt.csv", {"linear": "bwt", "logistic": "low"}, "age", "lwt ptl", "smoke race ht ui"
    ),
    "rotterdam": Source(
        "analysis_plans/data/rotterdam.csv",
        {"linear": "rtime", "logistic": "death", "cox": "death dtime"},
        "age",
        "year pgr",
        "hormon size meno chemo",
    ),
    "pbc": Source(
        "tests/datasets/pbc.csv",
        {"linear": "time", "logistic": "dead", "cox": "dead time"},
        "albumin",
        "age logbili copper protime",
        "ascites",
    ),
    "gbsg": Source(
        "analysis_plans/data/gbsg.csv",
        {"linear": "rfstime", "logistic": "status", "cox": "status rfstime"},
        "age size",
        "nodes pgr er",
        "meno grade hormon",
    ),
    "colon": Source(
        "analysis_plans/data/colon.csv",
        {"linear": "time", "logistic": "status", "cox": "status time"},
        "age nodes",
        "",
        "rx sex obstruct perfor adhere differ extent surg",
    ),
}


def generated(family: str, n: int, predictors: int) -> Study:
    return Study("generated", family, workload(family, n, predictors))


def real(name: str, family: str) -> Study:
    """Its complete rows, under the names that `workload` gives."""
    source = SOURCES[name]
    splines, factors = source.splines.split(), source.factors.split()
    names = {f"x{number}": x for number, x in enumerate([*splines, *source.numbers.split(), *factors], 1)}
    names |= dict(zip(("y", "time"), source.outcomes[family].split(), strict=False))
    table = pd.read_csv(ROOT / source.path, usecols=list(names.values())).dropna()
    columns, labels = {new: table[old] for new, old in names.items()}, {}
    for new, old in names.items():
        if old in factors or (new == "y" and family != "linear"):
            columns[new], levels = pd.factorize(table[old], sort=True)
            labels[new] = tuple(map(str, range(len(levels))))
    return Study(name, family, AnalysisData.of(columns, labels), tuple(names)[: len(splines)])
