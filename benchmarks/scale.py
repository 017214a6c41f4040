"""Time and peak memory of a whole run to PDF, as the rows grow."""

import math
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv

from workloads import REAL_SLOPES, workload

SIZES = (10_000, 100_000, 1_000_000)
PREDICTORS = 30
OUTCOMES = {
    "linear": ("y", "{type: continuous}"),
    "logistic": ("case", "{type: binary}"),
    "poisson": ("count", "{type: count}"),
    "negative_binomial": ("clumped", "{type: count}"),
    "ordinal": ("grade", "{type: categorical, levels: [0, 1, 2, 3]}"),
    "cox": ("case", "{type: binary}"),
}


def write_data(path: Path, n: int) -> None:
    """Twenty-eight measurements, a binary exposure and a factor, with an outcome for each family."""
    rows, rng = workload("cox", n, PREDICTORS), np.random.default_rng(2)
    columns = {name: rows[name].round(4) for name in rows.position if name.startswith("x")}
    eta = np.array(REAL_SLOPES) @ rows.values[: len(REAL_SLOPES)]
    columns |= {"x29": (rows["x29"] > 0) * 1, "x30": np.digitize(rows["x30"], (-0.5, 0.5))}
    outcomes = {
        "y": (eta + rng.normal(size=n)).round(4),
        "case": rows["y"],
        "time": rows["time"].round(6) + 1e-6,
        "count": rng.poisson(np.exp(eta)),
        "clumped": rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, n)),
        "grade": np.digitize(eta + rng.logistic(size=n), (-1, 0, 1)),
    }
    csv.write_csv(pa.table({"id": np.arange(n)} | columns | outcomes), path)


def plan_for(family: str) -> str:
    outcome, declared = OUTCOMES[family]
    measured = [f"x{number}" for number in range(1, PREDICTORS - 1)]
    variables = "".join(f"  {name}: {{type: continuous}}\n" for name in (*measured, "time"))
    return f"""\
prespec: 1
id: scale
title: Scale
intent: explanation
data: {{study: {{path: ../study.csv, id: id}}}}
variables:
{variables}  x29: {{type: binary}}
  x30: {{type: categorical, levels: [0, 1, 2]}}
  {outcome}: {declared}
model:
  family: {family}
  outcome: {outcome}
  exposure: x29
  terms: [{", ".join(measured)}, x30]
  {"time: time" if family == "cox" else ""}
"""


def measure(plan: Path) -> tuple[float, int]:
    """Seconds by the clock, and the most memory that the run and its workers held together."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "prespec", "run", str(plan), "--cores", "2"]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(process.stderr.read())
    return time.perf_counter() - start, peak


def table(sizes: tuple[int, ...] = SIZES) -> list[list[str]]:
    found: dict[str, list[tuple[float, int, int]]] = {family: [] for family in OUTCOMES}
    for n in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            write_data(Path(scratch, "study.csv"), n)
            for family, runs in found.items():
                plan = Path(scratch, family, "plan.yaml")
                plan.parent.mkdir()
                plan.write_text(plan_for(family))
                runs.append((*measure(plan), (plan.parent / "reports/scale/report.pdf").stat().st_size))
    allowed = sizes[-1] * math.log(sizes[-1]) / (sizes[-2] * math.log(sizes[-2]))
    lines = [["family", *(f"{n:,} rows" for n in sizes), f"last growth (n log n: {allowed:.0f}×)", "largest PDF"]]
    for family, runs in found.items():
        cells = [f"{seconds:.0f} s, {peak / 2**30:.1f} GB" for seconds, peak, _ in runs]
        lines.append(
            [family, *cells, f"{runs[-1][0] / runs[-2][0]:.1f}×", f"{max(run[2] for run in runs) / 1e6:.1f} MB"]
        )
    return lines
