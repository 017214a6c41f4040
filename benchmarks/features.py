"""Each feature through the command line on real data, beside a whole R script that does the same."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from commands import EXAMPLES, fresh_run, line

VARIABLES = {
    "birthwt": """\
  y: {type: continuous, column: bwt}
  case: {type: binary, column: low}
  count: {type: count, column: ftv}
  arm: {type: binary, column: smoke}
  age: {type: continuous}
  x: {type: continuous, column: lwt}
  group: {type: categorical, column: race, levels: [white, black, other]}
  a: {type: binary, column: ht}
  b: {type: binary, column: ui}
  c: {type: count, column: ptl}
  key: {type: count, column: subject}
""",
    "rotterdam": """\
  y: {type: continuous, column: rtime}
  case: {type: binary, column: death}
  time: {type: continuous, column: dtime}
  count: {type: count, column: nodes}
  arm: {type: binary, column: hormon}
  age: {type: continuous}
  x: {type: continuous, column: year}
  group: {type: categorical, column: size, levels: ["<=20", 20-50, ">50"]}
  a: {type: binary, column: meno}
  b: {type: binary, column: chemo}
  c: {type: count, column: pgr}
  key: {type: count, column: pid}
""",
}
OUTCOMES = {"linear": "y", "logistic": "case", "negative_binomial": "count", "cox": "case, time: time"}
BACKWARD = "selection: {method: backward, criterion: aic}\n"
VALIDATED = f"{BACKWARD}stability: null\nvalidation: {{bootstrap: 1000}}"
NET = "penalty: {mix: 0.5}\nstability: null\nvalidation: {bootstrap: 200}"
FOREST = "averaging: {candidates: [{id: plain, method: regression}, {id: forest, method: forest}], weights: stacking}"
SIMULATED = f"{BACKWARD}stability: null\nsimulation: {{scenarios: [{{id: s, n: 300, predictors: 20}}]}}"
SMALL, LARGE = "birthwt", "rotterdam"

# The job, its data and family, its lines of plan, and the peer with its replicates.
JOBS = (
    ("Fit, tests and diagnostics", SMALL, "logistic", "", "drop1", 1),
    ("Fit, tests and diagnostics", LARGE, "cox", "", "drop1", 1),
    ("Fit, tests and diagnostics", LARGE, "negative_binomial", "", "drop1", 1),
    ("Least-squares means", LARGE, "linear", "effects: {method: conditional}", "emmeans", 1),
    (
        "Stability, 1,000 resamples of each kind",
        SMALL,
        "logistic",
        f"{BACKWARD}stability: {{resamples: 1000}}",
        "step",
        2000,
    ),
    (
        "Stability, 1,000 resamples of each kind",
        LARGE,
        "cox",
        f"{BACKWARD}stability: {{resamples: 1000}}",
        "step",
        2000,
    ),
    ("Backward AIC validated, 1,000 resamples", SMALL, "logistic", VALIDATED, "rms::validate", 1000),
    ("Backward AIC validated, 1,000 resamples", LARGE, "linear", VALIDATED, "rms::validate", 1000),
    ("Backward AIC validated, 1,000 resamples", LARGE, "cox", VALIDATED, "rms::validate", 1000),
    ("Elastic net validated, 200 resamples", SMALL, "logistic", NET, "cv.glmnet", 200),
    ("Elastic net validated, 200 resamples", LARGE, "cox", NET, "cv.glmnet", 200),
    ("50 imputations", LARGE, "cox", "missing: {method: impute}", "mice", 50),
    ("Standardised risks", LARGE, "cox", "effects: {method: standardised, horizon: 1826}", None, 0),
    ("Weighting", LARGE, "logistic", "effects: {method: weighted}", None, 0),
    ("Stacking with a forest", LARGE, "logistic", FOREST, None, 0),
    ("Influential rows and E-values", LARGE, "cox", "sensitivity: {e_value: true, influential: {}}", None, 0),
    ("Simulation, 200 replicates", SMALL, "linear", SIMULATED, None, 0),
)
TIMED_IN_R = {"step": 10, "rms::validate": 100, "cv.glmnet": 10, "mice": 10}


def write_plan(folder: Path, data: str, family: str, sections: str) -> Path:
    """With a factor and a spline. For imputation, a fifth of two variables is blanked."""
    variables, terms = VARIABLES[data], "[age, x, group, a, b, c]"
    if "impute" in sections:
        variables += "  c2: {type: count, from: None if key % 5 == 0 else c}\n"
        variables += "  a2: {type: binary, from: None if key % 5 == 1 else a}\n"
        terms = "[age, x, group, a2, b, c2]"
    exposure = "exposure: arm, " if "selection" not in sections and "penalty" not in sections else ""
    terms = terms if exposure else terms.replace("[", "[arm, ")
    model = f"family: {family}, outcome: {OUTCOMES[family]}, {exposure}terms: {terms}, shape: {{age: {{spline: 4}}}}"
    plan = folder / "plan.yaml"
    plan.write_text(
        f"prespec: 1\nid: feature\ntitle: Feature\nintent: exploration\n"
        f"data: {{study: {{path: '{EXAMPLES}/data/{data}.csv'}}}}\nvariables:\n{variables}"
        f"model: {{{model}}}\n{sections}\n"
    )
    return plan


def r_script_seconds(data: str, family: str, peer: str, replicates: int) -> float:
    """R's start-up, and its loop scaled up from the few replicates that are timed."""
    timed, start = TIMED_IN_R.get(peer, 1), time.perf_counter()
    command = ["Rscript", Path(__file__).with_suffix(".R"), EXAMPLES / "data" / f"{data}.csv", family, peer, str(timed)]
    loop = float(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-1])
    return time.perf_counter() - start + loop * (replicates / timed - 1)


def run() -> list[dict[str, object]]:
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        for job, data, family, sections, peer, replicates in JOBS:
            plan = write_plan(Path(scratch), data, family, sections)
            seconds = fresh_run(plan, "--results-only", "--cores", 1, repeats=1)
            peer_seconds = peer and r_script_seconds(data, family, peer, replicates)
            lines.append(line(f"{job}: {family.replace('_', ' ')}, {data}", peer, peer_seconds, seconds, None))
    return lines


def cores_and_first_runs() -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch:
        plan = write_plan(Path(scratch), LARGE, "cox", VALIDATED.replace("1000", "15000"))
        one, two = (fresh_run(plan, "--results-only", "--cores", cores, repeats=1) for cores in (1, 2))
        lines = [line("15,000 resamples on two cores", "one core", one, two, 1.7)]
        for name, sections in (("a fit", ""), ("a validated elastic net", NET)):
            plan = write_plan(Path(scratch), LARGE, "cox", sections)
            # An empty cache is what numba has after an installation.
            os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=scratch)
            first, second = (fresh_run(plan, "--cores", 2, repeats=1) for _ in range(2))
            del os.environ["NUMBA_CACHE_DIR"]
            lines.append(line(f"First run after installing, to PDF: {name}", "the second run", second, first, None))
    return lines
