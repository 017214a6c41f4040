"""Mixed models for repeated measures beside R's mmrm, in CPU time on one core."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from commands import line
from prespec.analysis.fit import fit_analysis
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.plan.load import load_plan
from prespec.strategy.context import Context
from scale import measure

JACKKNIFE = {"participants": 400, "visits": 4}
LARGE = {"participants": 20_000, "visits": 10}
TIMED_IN_R = 10
JUMP_TO_REFERENCE = "{method: conditional_mean, assumption: jump_to_reference, reference: CTL}"
RACES = ("Asian", "Black", "White")


def write_plan(folder: Path, visits: int, missing: str = "{}") -> Path:
    """The model of mmrm's own benchmark, for study.csv in that folder."""
    plan = folder / "plan.yaml"
    plan.write_text(f"""\
prespec: 1
id: repeated
title: Repeated
intent: explanation
data: {{study: {{path: study.csv, id: USUBJID}}}}
variables:
  BCVA_CHG: {{type: continuous}}
  BCVA_BL: {{type: continuous}}
  AVISIT: {{type: categorical, levels: [{", ".join(f"VIS{at + 1:02}" for at in range(visits))}]}}
  ARMCD: {{type: categorical, levels: [CTL, TRT]}}
  RACE: {{type: categorical, levels: [{", ".join(RACES)}]}}
model:
  family: linear
  outcome: BCVA_CHG
  exposure: ARMCD
  terms: [RACE, BCVA_BL, AVISIT, ARMCD:AVISIT]
  repeated: {{visit: AVISIT}}
effects: {{}}
missing: {missing}
""")
    return plan


def write_trial(folder: Path, participants: int, visits: int) -> None:
    """With dropout, and a seventh of the other visits missed at random, which makes hundreds of patterns."""
    rng = np.random.default_rng(1)
    arm, race, baseline = (
        rng.integers(2, size=participants),
        rng.choice(RACES, participants),
        rng.normal(size=participants),
    )
    y = baseline[:, None] + (0.1 * arm[:, None] + rng.normal(size=(participants, visits))).cumsum(axis=1)
    stays = (rng.random(y.shape) < 0.25 / visits).cumsum(axis=1) == 0
    who, visit = np.nonzero(stays & (rng.random(y.shape) > 1 / 7))
    columns = {
        "USUBJID": who,
        "AVISIT": [f"VIS{at + 1:02}" for at in visit],
        "ARMCD": np.array(["CTL", "TRT"])[arm[who]],
    }
    columns |= {"RACE": race[who], "BCVA_BL": baseline[who].round(4), "BCVA_CHG": y[who, visit].round(4)}
    csv.write_csv(pa.table(columns), folder / "study.csv")


def seconds_in_r(folder: Path, job: str, *arguments: object) -> float:
    command = ["Rscript", Path(__file__).with_suffix(".R"), folder / "study.csv", job, *map(str, arguments)]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-1])


def command_seconds(plan: Path) -> float:
    """Of the command and its workers."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "prespec", "run", plan, "--results-only", "--cores", "1"]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def analysis_seconds(path: Path) -> float:
    """From checked rows to results, without the command's start-up."""
    plan = load_plan(path).plan
    rows = analysis_rows(load_table(plan, "study", path.parent), plan, plan.top_level)
    start = time.process_time()
    fit_analysis(Context.of(plan, plan.top_level, rows))
    return time.process_time() - start


def run() -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        in_r = seconds_in_r(folder, "bcva")
        whole = line("The whole command, on bcva_data", "mmrm", in_r, command_seconds(write_plan(folder, 10)), 5)
        write_trial(folder, **JACKKNIFE)
        plan = write_plan(folder, JACKKNIFE["visits"], JUMP_TO_REFERENCE)
        in_r = (JACKKNIFE["participants"] + 1) * seconds_in_r(folder, "refits", TIMED_IN_R)
        jackknife = [
            line("Jump to reference with the jackknife: 400 participants", "mmrm", in_r, analysis_seconds(plan), 20),
            line("The same, as a whole command", "mmrm", in_r, command_seconds(plan), 20),
        ]
        write_trial(folder, **LARGE)
        seconds, peak = measure(write_plan(folder, LARGE["visits"]))
        large = line(
            f"20,000 participants, 10 visits, to PDF by the clock: {peak / 2**30:.1f} GB", "", 0, seconds, None
        )
    return [whole, *jackknife, large]
