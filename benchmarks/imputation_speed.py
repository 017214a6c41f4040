"""Imputation beside R's mice."""

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.imputation.complete import complete
from prespec.strategy.context import Context
from workloads import context_for, r_seconds, seconds_each, workload

ITERATIONS = 10
# Rows, predictors, how many of them are incomplete, whether some have levels, and imputations.
JOBS = ((500, 10, 5, False, 10), (500, 10, 5, True, 10), (3000, 20, 10, True, 2))
BINARY = ("0", "1")


def speed(n: int, predictors: int, incomplete: int, levels: bool, imputations: int) -> dict[str, object]:
    rows, rng = workload("linear", n, predictors), np.random.default_rng(2)
    if levels:
        coded = {"x1": rows["x1"] > 0, "x2": rows["x2"] > 0.5, "x3": np.digitize(rows["x3"], [-0.5, 0.5])}
        labels = {"x1": BINARY, "x2": BINARY, "x3": ("0", "1", "2")}
        rows = AnalysisData.of({name: coded.get(name, rows[name]) for name in rows.position}, labels)
    for number in range(1, incomplete + 1):
        rows[f"x{number}"][rng.random(n) < 0.2] = np.nan
    missing = f"missing: {{method: impute, imputations: {imputations}, iterations: {ITERATIONS}}}"
    context = context_for("linear", rows, missing)
    kinds = "of mixed types" if levels else "continuous"
    return {
        "job": f"{imputations} imputations, n {n}, p {predictors}, {incomplete} incomplete and {kinds}",
        "peer": "mice",
        "peer_seconds": r_seconds("imputation_speed.R", rows, imputations, ITERATIONS, *rows.labels),
        "seconds": seconds_each(lambda at: _stack(context, at)),
        "target": 2,
    }


def _stack(context: Context, index: int) -> AnalysisData:
    return complete(context.final_strategy.impute(context.rows, context.generator("benchmark", index), None))


def run() -> list[dict[str, object]]:
    return [speed(*job) for job in JOBS]
