"""Generated studies, and analyses of them."""

import csv
import json
from pathlib import Path

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.plan.load import parse_plan
from prespec.strategy.context import Context
from support import data_file

FAMILIES = ("linear", "logistic", "poisson", "negative_binomial", "ordinal", "cox")
TERMS = ["a", "b", "c", "rare", "group", "curve", "a:b", "c:group"]


def plan_text(variables, model, **sections):
    plan = {"prespec": 1, "id": "study", "title": "Study", "intent": "exploration"}
    plan |= {"data": {"study": {"path": "study.csv"}}, "variables": variables, "model": model} | sections
    return json.dumps(plan, indent=1)


def context_of(rows, model, **sections):
    def declared(name):
        if name in rows.labels:
            return {"type": "categorical" if len(rows.labels[name]) > 2 else "binary", "levels": rows.labels[name]}
        counts = name == model["outcome"] and model["family"] in ("poisson", "negative_binomial")
        return {"type": "count" if counts else "continuous"}

    text = plan_text({name: declared(name) for name in rows.position}, model, **sections)
    plan = parse_plan(text, Path("plan.yaml")).plan
    return Context(plan, plan.top_level, rows)


def generated(family, seed, n, strength=1.0):
    """Rows and their model, with a factor, a rare binary, a curve and products. Strength 4 nearly separates."""
    rng = np.random.default_rng(seed)
    a, b, c, curve = 0.6 * rng.normal(size=n) + 0.8 * rng.normal(size=(4, n))
    rare, group = rng.permutation(n) < max(3, n // 12), rng.permutation(n) % 3
    effects = np.array([a, b, c, rare, group == 1, curve**2, a * b])
    eta = strength * (rng.normal(0, 0.45, size=7) * (rng.random(7) < 0.6)) @ effects
    columns = {"a": a + 3, "b": 10 * b, "c": c, "rare": rare, "group": group, "curve": curve + 10}
    labels = {"rare": ("0", "1"), "group": ("one", "two", "three")}
    model = {"family": family, "outcome": "y", "terms": TERMS, "shape": {"curve": {"degree": 2}}}
    latent, mean = eta + rng.logistic(size=n), np.exp(np.clip(eta, -4, 4))
    if family == "linear":
        columns["y"] = latent
    elif family == "logistic":
        columns["y"], labels["y"] = latent > np.median(latent), ("0", "1")
    elif family == "ordinal":
        columns["y"], labels["y"] = np.digitize(latent, np.quantile(latent, [0.3, 0.7])), ("low", "middle", "high")
    elif family == "cox":
        columns["time"] = np.ceil(np.argsort(np.argsort(rng.exponential(np.exp(-eta)))) / 3 + 0.5)
        columns["y"], labels["y"], model["time"] = rng.random(n) < 0.7, ("0", "1"), "time"
    else:
        columns["y"] = rng.poisson(mean if family == "poisson" else mean * rng.gamma(2, 0.5, size=n))
    return AnalysisData.of(columns, labels), model


def selection_of(context):
    return context.fit([]).details.selection.to_json()


def real(name, factors=(), **levels):
    """A data set of the repository. Text, binaries and `factors` are coded, in sorted order unless given."""
    with data_file(name).open() as file:
        records = list(csv.DictReader(file))
    columns, labels = {}, {}
    for column in records[0]:
        cells = [record[column] for record in records]
        if column in factors or cells[0][0].isalpha() or set(cells) == {"0", "1"}:
            labels[column] = levels.get(column, tuple(sorted(set(cells))))
        columns[column] = [labels[column].index(cell) if column in labels else float(cell) for cell in cells]
    return AnalysisData.of(columns, labels)
