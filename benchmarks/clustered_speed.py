"""A logistic model with a random intercept beside lme4's glmer, in CPU time on one core."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from commands import line
from repeated_speed import command_seconds

PARTICIPANTS, VISITS = 3000, 4
PLAN = """\
prespec: 1
id: clustered
title: Clustered
intent: explanation
data: {study: {path: study.csv}}
variables:
  y: {type: binary}
  arm: {type: binary}
  x: {type: continuous}
  visit: {type: categorical, levels: [0, 1, 2, 3]}
  subject: {type: count}
model: {family: logistic, outcome: y, exposure: arm, terms: [visit, arm:visit, x], random: subject}
"""


def write_trial(path: Path) -> None:
    rng = np.random.default_rng(1)
    subject, visit = np.divmod(np.arange(PARTICIPANTS * VISITS), VISITS)
    arm, (x, intercept) = subject % 2, rng.normal(size=(2, PARTICIPANTS))[:, subject]
    y = 0.2 * arm * visit + 0.5 * x + 1.5 * intercept > rng.logistic(size=len(subject))
    csv.write_csv(pa.table({"subject": subject, "visit": visit, "arm": arm, "x": x.round(4), "y": y.astype(int)}), path)


def run() -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch:
        data, plan = Path(scratch, "study.csv"), Path(scratch, "plan.yaml")
        write_trial(data)
        plan.write_text(PLAN)
        command = ["Rscript", Path(__file__).with_suffix(".R"), data]
        in_r = float(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-1])
        return [line("The whole command, on 12,000 rows", "glmer", in_r, command_seconds(plan), 2)]
