"""Paths and builders that tests share."""

import json
from pathlib import Path

from prespec.effects.analyse import estimate_effects
from prespec.effects.pooled import effects_result

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "analysis_plans"


def data_file(name):
    """A CSV file of real data, from the examples or the tests' own folder."""
    example = EXAMPLES / "data" / f"{name}.csv"
    return example if example.exists() else ROOT / "tests" / "datasets" / f"{name}.csv"


def effects_json(analysis, estimate):
    """The effects of one complete data set, as results.json holds them, with their checks."""
    estimates = estimate_effects(analysis, estimate.design, estimate.rows, estimate)
    return effects_result(analysis, [estimates]).to_json() | {"checks": [each.to_json() for each in estimates.checks]}


def reference(topic):
    """R's answers, made by the script of the same name."""
    return json.loads((ROOT / "tests" / "reference" / f"{topic}.json").read_text())
