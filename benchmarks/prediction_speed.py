"""`prespec predict` on a million rows beside pandas reading and writing them, in CPU time and without start-up."""

import contextlib
import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from commands import line
from prespec.cli.predict import predict
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.files import write_json
from prespec.plan.load import parse_plan
from prespec.strategy.context import Context
from prespec.strategy.export import export_model

ROWS = 1_000_000
PLAN = """\
prespec: 1
id: speed
title: Speed
intent: prediction
data: {study: {path: study.csv, id: id}}
variables:
  event: {type: binary}
  age: {type: continuous}
  albumin: {type: continuous}
  log_albumin: {type: continuous, from: log(albumin)}
  nodes: {type: count}
  male: {type: binary}
  stage: {type: categorical, levels: [I, II, III]}
model: {family: logistic, outcome: event, terms: [age, log_albumin, nodes, male, stage], shape: {age: {spline: 4}}}
"""
IMPUTED = "missing: {method: impute, imputations: 5}\n"


def write_rows(path: Path, count: int, missing: float) -> None:
    rng = np.random.default_rng(count)
    columns = {
        "id": np.char.add("P", np.arange(count).astype(str)),
        "event": rng.integers(2, size=count),
        "age": rng.normal(60, 10, count).round(1),
        "albumin": pa.array(rng.lognormal(1.25, 0.1, count).round(2), mask=rng.random(count) < missing),
        "nodes": rng.poisson(2, count),
        "male": rng.integers(2, size=count),
        "stage": rng.choice(["I", "II", "III"], count),
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        work()
    return time.process_time() - start


def measure(folder: Path, job: str, missing: float, target: float | None) -> dict[str, object]:
    write_rows(study := folder / "study.csv", 1000, missing)
    write_rows(new := folder / "new.csv", ROWS, missing)
    plan = parse_plan(PLAN + (IMPUTED if missing else ""), folder / "plan.yaml").plan
    context = Context.of(plan, plan.top_level, analysis_rows(load_table(plan, "study", folder), plan, plan.top_level))
    write_json(model := folder / "model.json", export_model(plan, context.analysis, context.fit()))
    seconds(lambda: predict(model, study, folder / "first.csv"))  # loads the libraries
    ours = seconds(lambda: predict(model, new, folder / "scores.csv"))
    return line(job, "pandas", seconds(lambda: pd.read_csv(new).to_csv(folder / "copy.csv", index=False)), ours, target)


def run() -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch:
        return [
            measure(Path(scratch), "A million risks, with intervals", 0, 0.5),
            measure(Path(scratch), "The same, imputing a predictor in a fifth of the rows", 0.2, None),
        ]
