"""How often the 95% intervals of standardisation and weighting cover the truth, in seeded simulations.

Run `python benchmarks/interval_coverage.py [replicates]`. It fails if a coverage is outside 93 to 97%.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit

from prespec.data.rows import Floats, Rows
from prespec.effects.estimate import main_quantities
from prespec.effects.record import effects_record
from prespec.models.design import Design
from prespec.models.estimate import estimate_model
from prespec.plan.load import parse_plan
from prespec.plan.schema.plan import Plan

REPLICATES = 2000  # the Monte Carlo standard error of a coverage is then half a point
SIZE = 600
POPULATION = 2_000_000
CLUSTER_SIZE = 10
HORIZON = 1.0
ACCEPTED = (0.93, 0.97)
OUTCOME_TYPES = {"linear": "continuous", "logistic": "binary", "poisson": "count", "cox": "binary"}


@dataclass(frozen=True)
class Setting:
    method: str
    name: str
    family: str
    measure: str
    confounded: bool = False  # otherwise two thirds are treated, at random
    wrong: bool = False  # the truth has a curve and an interaction that the model lacks
    clustered: bool = False  # whole clusters are treated, and share an effect


SETTINGS = (
    Setting("standardised", "trial, right model", "logistic", "risk_difference"),
    Setting("standardised", "trial, wrong model", "logistic", "risk_difference", wrong=True),
    Setting("standardised", "trial, wrong model", "logistic", "risk_ratio", wrong=True),
    Setting("standardised", "trial, wrong model", "linear", "mean_difference", wrong=True),
    Setting("standardised", "trial, wrong model", "poisson", "rate_ratio", wrong=True),
    Setting("standardised", "cluster trial, wrong model", "logistic", "risk_difference", wrong=True, clustered=True),
    Setting("standardised", "confounded, right model", "logistic", "odds_ratio", confounded=True),
    Setting("standardised", "confounded, right model, Cox", "cox", "risk_difference", confounded=True),
    Setting("weighted", "confounded", "linear", "mean_difference", confounded=True, wrong=True),
    Setting("weighted", "confounded", "logistic", "risk_difference", confounded=True, wrong=True),
    Setting("weighted", "confounded", "poisson", "rate_ratio", confounded=True, wrong=True),
    Setting("weighted", "confounded, Kaplan-Meier", "cox", "risk_difference", confounded=True, wrong=True),
)


def coverage(replicates: int = REPLICATES) -> list[dict[str, Any]]:
    return [
        {
            "method": setting.method,
            "setting": f"{setting.measure.replace('_', ' ')}: {setting.name}",
            "coverage": _covered(setting, np.random.default_rng(seed), replicates),
            "replicates": replicates,
        }
        for seed, setting in enumerate(SETTINGS)
    ]


def _covered(setting: Setting, rng: np.random.Generator, replicates: int) -> float:
    plan, truth, hits = _plan(setting), _truth(setting, rng), 0
    analysis = plan.primary
    design = Design.of(analysis.model.all_terms, plan.variables, {})
    for _ in range(replicates):
        estimate = estimate_model(analysis, design, _sample(setting, rng))
        effect = effects_record(analysis, main_quantities(analysis, estimate))["contrasts"]["1 - 0"]
        hits += effect["ci_low"] <= truth <= effect["ci_high"]
    return float(hits / replicates)


def _plan(setting: Setting) -> Plan:
    is_cox = setting.family == "cox"
    text = f"""
prespec: 1
id: coverage
title: Coverage
intent: explanation
data: {{study: {{path: study.csv}}}}
variables:
  y: {{type: {OUTCOME_TYPES[setting.family]}}}
  arm: {{type: binary}}
  x: {{type: continuous}}
  z: {{type: continuous}}
  time: {{type: continuous}}
  site: {{type: count}}
model:
  family: {setting.family}
  outcome: y
  exposure: arm
  terms: [x, z]
  time: {"time" if is_cox else "null"}
  cluster: {"site" if setting.clustered else "null"}
effects: {{method: {setting.method}, measure: {setting.measure}, horizon: {HORIZON if is_cox else "null"}}}
"""
    return parse_plan(text, Path("coverage.yaml")).plan


def _people(setting: Setting, rng: np.random.Generator, n: int) -> tuple[Floats, Floats, Floats]:
    """Two covariates, and each person's linear predictor in both arms."""
    x, z = rng.normal(size=n), rng.uniform(-1, 1, n)
    arm = np.array([[0], [1]])
    eta = -0.7 + 0.5 * arm + 0.6 * x + 0.5 * z
    if setting.wrong:
        eta += 0.8 * np.cos(2 * x) + 0.9 * arm * z
    if setting.clustered:
        eta += np.repeat(rng.normal(0, 0.6, n // CLUSTER_SIZE), CLUSTER_SIZE)
    return x, z, eta


def _truth(setting: Setting, rng: np.random.Generator) -> float:
    eta = _people(setting, rng, POPULATION)[2]
    expected = {"linear": eta, "logistic": expit(eta), "poisson": np.exp(eta), "cox": -np.expm1(-HORIZON * np.exp(eta))}
    means = expected[setting.family].mean(axis=1)
    if setting.measure.endswith("ratio"):
        means = logit(means) if setting.measure == "odds_ratio" else np.log(means)
    return float(means[1] - means[0])


def _sample(setting: Setting, rng: np.random.Generator) -> Rows:
    x, z, both = _people(setting, rng, SIZE)
    site = np.arange(SIZE) // (CLUSTER_SIZE if setting.clustered else 1)
    arm = rng.random(SIZE)[site] < (expit(0.6 * x - 0.6 * z) if setting.confounded else 2 / 3)
    eta = np.where(arm, both[1], both[0])
    event, censoring = rng.exponential(np.exp(-eta)), rng.exponential(3, SIZE)
    outcomes = {
        "linear": eta + rng.normal(size=SIZE) * (1 + arm * setting.wrong),
        "logistic": rng.random(SIZE) < expit(eta),
        "poisson": rng.poisson(np.exp(eta)),
        "cox": event < censoring,
    }
    binaries = ("arm", "y") if OUTCOME_TYPES[setting.family] == "binary" else ("arm",)
    columns = {"y": outcomes[setting.family], "arm": arm, "x": x, "z": z, "site": site}
    return Rows.of(columns | {"time": np.minimum(event, censoring)}, dict.fromkeys(binaries, ("0", "1")))


if __name__ == "__main__":
    found = coverage(*map(int, sys.argv[1:]))
    for row in found:
        print(f"{row['method']:<14}{row['setting']:<50}{row['coverage']:.1%} of {row['replicates']}")
    sys.exit(not all(ACCEPTED[0] <= row["coverage"] <= ACCEPTED[1] for row in found))
