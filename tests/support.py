"""Paths and builders that tests share."""

import json
from pathlib import Path

from prespec.effects.estimate import effect_quantities
from prespec.effects.record import effects_record

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "analysis_plans"


def data_file(name):
    """A CSV file of real data, from the examples or the tests' own folder."""
    example = EXAMPLES / "data" / f"{name}.csv"
    return example if example.exists() else ROOT / "tests" / "datasets" / f"{name}.csv"


def estimate_effects(analysis, estimate):
    """The effects of one complete data set, as results.json holds them."""
    return effects_record(analysis, effect_quantities(analysis, estimate))


def reference(topic):
    """R's answers, made by the script of the same name."""
    return json.loads((ROOT / "tests" / "reference" / f"{topic}.json").read_text())
