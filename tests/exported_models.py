"""One generated study, with gaps, and every kind of model that can be exported from it."""

import json
from functools import cache

import numpy as np
import pandas as pd

from prespec.cli.predict import predict
from prespec.disclosure.gate import publishable
from prespec.disclosure.names import Names
from prespec.disclosure.private import private_folder
from prespec.files import write_json
from prespec.strategy.context import Context
from prespec.strategy.export import export_model
from real_studies import BINARY, COUNT, NUMBER, context_of, plan_of

VARIABLES = {
    "albumin": NUMBER | {"column": "Albumin g/dl"},
    "log_albumin": NUMBER | {"from": "log(albumin)"},
    "age": NUMBER | {"range": [0, 120]},
    "old": BINARY | {"from": "age >= 60"},
    "stage": {"type": "categorical", "levels": ["I", "II", "III", "IV"]},
    "grade": {"type": "categorical", "levels": ["low", "mid", "high"]},
    **dict.fromkeys(("nodes", "visits"), COUNT),
    **dict.fromkeys(("score", "years", "noise"), NUMBER),
    **dict.fromkeys(("male", "site", "event", "died"), BINARY),
}
TERMS = ["log_albumin", "age", "stage", "nodes", "male"]
LOGISTIC = {"family": "logistic", "outcome": "event", "terms": TERMS}
COX = {"family": "cox", "outcome": "event", "time": "years", "terms": TERMS}
HORIZON = {"validation": {"horizon": 1}}
IMPUTED = {"missing": {"method": "impute", "imputations": 2, "iterations": 1}}
SHAPED = {"terms": [*TERMS, "age:male", "old"], "shape": {"age": {"spline": 3}, "log_albumin": {"degree": 2}}}
FLAGS = ("missing", "outside_range")
CANDIDATES = [{"id": "a", "method": "regression"}, {"id": "b", "method": "additive"}]
PUBLISHED = {"coefficients": {"intercept": -3, "age": 0.05, "male": 0.1}}
KINDS = {
    "linear": {"model": {"family": "linear", "outcome": "score"} | SHAPED},
    "logistic": {"model": LOGISTIC | SHAPED},
    "poisson": {"model": {"family": "poisson", "outcome": "visits", "time": "years", "terms": TERMS}},
    "negative binomial": {"model": {"family": "negative_binomial", "outcome": "visits", "terms": TERMS}},
    "ordinal": {"model": {"family": "ordinal", "outcome": "grade", "terms": TERMS}},
    "cox": {"model": COX | {"strata": ["site"]}} | HORIZON,
    "cause-specific": {"model": COX | {"competing": "died"}} | HORIZON,
    "fine-gray": {"model": COX | {"family": "fine_gray", "competing": "died"}} | HORIZON,
    "selected": {"model": LOGISTIC | {"terms": [*TERMS, "noise"]}, "selection": {"method": "backward"}},
    "lasso": {"model": LOGISTIC | {"terms": [*TERMS, "noise"]}, "penalty": {"lambda": 0.05}},
    "shrunken": {"model": LOGISTIC, "shrinkage": {"resamples": 4}},
    "components": {
        "model": LOGISTIC | {"terms": ["pc1", "stage"]},
        "components": {"pc": {"variables": ["age", "log_albumin", "nodes"]}},
    },
    "updated": {"model": LOGISTIC | {"terms": ["age", "male"], "published": PUBLISHED, "update": {"method": "slope"}}},
    "average": {"model": LOGISTIC, "averaging": {"weights": "equal", "candidates": CANDIDATES}},
    "average of hazards": {"model": COX, "averaging": {"weights": "equal", "candidates": CANDIDATES}} | HORIZON,
}


@cache
def cohort(size, seed, missing=0.15):
    rng = np.random.default_rng(seed)
    age, stage, male = rng.normal(55, 10, size), rng.integers(3, size=size), rng.integers(2, size=size)
    albumin, nodes = np.exp(rng.normal(1.8 - age / 100, 0.12)), rng.poisson(np.exp(stage - 0.5))
    risk = (age - 55) / 20 - 2 * (albumin - 3.5) / 3 + 0.5 * (stage - 1)
    time, end = rng.exponential(2 * np.exp(-risk)), rng.uniform(0.2, 4, size)
    predictors = pd.DataFrame(
        {"Albumin g/dl": albumin, "age": age, "stage": np.array(["I", "II", "III"])[stage], "nodes": nodes}
        | {"male": male, "noise": rng.normal(size=size)}
    )
    return predictors.mask(rng.random(predictors.shape) < missing).assign(
        site=rng.integers(2, size=size),
        score=risk + rng.normal(size=size),
        visits=rng.poisson(np.exp(risk / 2) * rng.gamma(2, 1, size)),
        grade=np.array(["low", "mid", "high"])[np.digitize(risk + rng.logistic(size=size), [-1, 1])],
        years=np.minimum(time, end),
        event=1 * (time < end),
        died=(time >= end) * rng.integers(2, size=size),
    )


def exported(folder, sections, variables=None, size=300):
    """Develops the model, and publishes it in out/ as a run would. Other rows are in external.csv."""
    cohort(size, 1).to_csv(folder / "study.csv", index=False)
    cohort(60, 2).to_csv(folder / "external.csv", index=False)
    data = {"study": {"path": "study.csv"}, "other": {"path": "external.csv", "role": "external"}}
    stated = {"data": data, "variables": VARIABLES | (variables or {})} | sections
    plan = plan_of("".join(f"{key}: {json.dumps(value)}\n" for key, value in stated.items()), "prediction")
    context = Context.of(plan, plan.top_level, context_of(plan, folder=folder).rows)
    fitted = context.fit()
    model = export_model(plan, context.analysis, fitted)
    write_json(folder / "out" / "model.json", publishable(model.to_json(), Names({})))
    if model.private:
        write_json(private_folder(folder / "out") / "model.json", model.private)
    return context, fitted


def scored(folder, frame, **options):
    """What `prespec predict` writes for these rows."""
    frame.to_csv(folder / "new.csv", index=False)
    predict(folder / "out" / "model.json", folder / "new.csv", out=folder / "scores.csv", **options)
    scores = pd.read_csv(folder / "scores.csv", dtype=dict.fromkeys(FLAGS, str))
    return scores.fillna(dict.fromkeys(FLAGS, ""))


def predictions(scores):
    return scores.filter(regex="^pr").to_numpy().squeeze()
