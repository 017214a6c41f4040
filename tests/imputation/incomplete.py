"""Generated studies with gaps, and analyses of them."""

import json
from pathlib import Path

import numpy as np
from scipy.special import expit

from prespec.data.analysis_data import AnalysisData
from prespec.plan.load import parse_plan
from prespec.strategy.context import Context

FAMILIES = ("linear", "logistic", "poisson", "negative_binomial", "ordinal", "cox")
VARIABLES = {
    "arm": {"type": "binary", "levels": ["control", "active"]},
    "x": {"type": "continuous"},
    "z": {"type": "continuous"},
    "noise": {"type": "continuous"},
    "group": {"type": "categorical", "levels": ["a", "b", "c"]},
    "time": {"type": "continuous"},
}
OUTCOMES = {"linear": {"type": "continuous"}, "ordinal": {"type": "categorical", "levels": ["0", "1", "2"]}}
OUTCOMES |= {"logistic": {"type": "binary"}, "cox": {"type": "binary"}}
FEW = {"method": "impute", "imputations": 4, "iterations": 2}


def plan_of(family="linear", terms=("x", "z"), variables=None, model=None, missing=None, **sections):
    model = {"family": family, "outcome": "y", "terms": terms} | (model or {})
    plan = {"prespec": 1, "id": "study", "title": "Study", "intent": "exploration"}
    plan |= {
        "data": {"study": {"path": "study.csv"}},
        "variables": VARIABLES | {"y": OUTCOMES.get(family, {"type": "count"})} | (variables or {}),
        "model": model | ({"time": "time"} if family == "cox" else {}),
        "missing": FEW | (missing or {}),
    }
    return parse_plan(json.dumps(plan | sections), Path("plan.yaml")).plan


def context_of(columns, *arguments, **options):
    plan = plan_of(*arguments, **options)
    used = plan.top_level.variables_used()
    labels = {name: plan.variables[name].labels for name in used if plan.variables[name].levels}
    return Context(plan, plan.top_level, AnalysisData.of({name: columns[name] for name in used}, labels))


def generated(family="linear", n=200, signal=lambda study: 0.6 * study["x"] + 0.6 * study["z"], seed=1):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    study = {"z": z, "x": 0.4 * z + rng.normal(size=n), "noise": rng.normal(size=n)}
    study |= {"arm": rng.integers(2, size=n) * 1.0, "group": rng.integers(3, size=n) * 1.0}
    eta = signal(study)
    event, censoring = rng.exponential(np.exp(-eta)), rng.exponential(2, size=n)
    outcomes = {
        "linear": lambda: eta + rng.normal(size=n),
        "logistic": lambda: rng.logistic(size=n) < eta,
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "negative_binomial": lambda: rng.poisson(np.exp(eta) * rng.gamma(3, 1 / 3, size=n)),
        "ordinal": lambda: np.digitize(eta + rng.logistic(size=n), [-0.7, 0.7]),
        "cox": lambda: event < censoring,
    }
    return study | {"y": outcomes[family]() * 1.0, "time": np.minimum(event, censoring)}


def with_gaps(study, *names, share=0.3, cause=None):
    """Completely at random, or more often where `cause` is high."""
    rng, gapped = np.random.default_rng(99), dict(study)
    driver = 0 if cause is None else (study[cause] - study[cause].mean()) / study[cause].std()
    for name in names:
        chance = expit(np.log(share / (1 - share)) + driver)
        gapped[name] = np.where(rng.random(len(study[name])) < chance, np.nan, study[name])
    return gapped
