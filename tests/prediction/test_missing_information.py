"""The cross-validation inside a strategy, in a stack of imputations."""

import numpy as np
import pytest
from pytest import approx

from calibration.outcomes import OUTCOMES, draw_outcome
from calibration.pipeline import checked_plan, context_of
from prespec.plan.migrations import changed_defaults, stored_analysis

N, GAPS = 600, 0.4
TERMS = [f"x{at}" for at in range(10)]
STACKING = {
    "weights": "stacking",
    "folds": 5,
    "candidates": [{"id": "few", "method": "regression", "terms": TERMS[:1]}, {"id": "all", "method": "regression"}],
}


def noise(kind, seed, gaps_in, tuning=None, **sections):
    outcome, rng = OUTCOMES[kind], np.random.default_rng(seed)
    columns = dict(zip(TERMS, rng.normal(size=(len(TERMS), N)), strict=True))
    columns |= draw_outcome(outcome, np.zeros(N), rng.random(N), rng)
    columns |= {name: np.where(rng.random(N) < GAPS, np.nan, columns[name]) for name in gaps_in}
    sections |= {
        "variables": {name: {"type": "continuous"} for name in columns} | {"y": outcome.variable},
        "model": {
            "family": outcome.family,
            "outcome": "y",
            "terms": TERMS,
            "time": "time" if outcome.has_time else None,
        },
        "missing": {"method": "impute", "imputations": 10, "iterations": 3, "tuning": tuning},
    }
    return context_of(checked_plan(sections | {"intent": "prediction", "validation": None}), columns, seed)


def mallows(parameters):
    """His optimism, in total deviance, is 2p over the share observed. The folds see only (1 - GAPS)² of that."""
    return 2 * parameters / (1 - GAPS) * (1 - (1 - GAPS) ** 2)


@pytest.mark.parametrize(("kind", "gaps_in"), [("linear", ["y"]), ("poisson", TERMS[1:]), ("cox", TERMS[1:])])
def test_the_lightest_penalty_is_charged_the_optimism_that_the_folds_miss(kind, gaps_in):
    contexts = [noise(kind, 1, gaps_in, tuning, penalty={"folds": 3}) for tuning in (None, "stacked")]
    charged, stacked = (each.fit([]).details.penalty.cross_validation.deviance[-1] for each in contexts)
    size = contexts[0].rows["y"].sum() if kind == "cox" else N
    assert size * (charged - stacked) == approx(mallows(11 if kind == "linear" else 9), rel=0.35)


def test_each_candidate_of_a_stack_is_charged_for_its_own_imputed_terms():
    charged, stacked = (
        noise("linear", 1, TERMS[1:], tuning, averaging=STACKING).fit([]).details.averaging.candidates
        for tuning in (None, "stacked")
    )
    assert charged["few"].deviance == approx(stacked["few"].deviance)
    assert N * (charged["all"].deviance - stacked["all"].deviance) == approx(mallows(9), rel=0.35)
    assert charged["all"].weight < stacked["all"].weight


@pytest.mark.parametrize("sections", [{"penalty": {}}, {"averaging": STACKING}, {"penalty": {"lambda": 0.1}}])
def test_a_plan_registered_without_the_charge_keeps_its_method(sections):
    today = noise("linear", 0, [], **sections).analysis
    stored = today.model_dump(mode="json", by_alias=True)
    assert stored_analysis(stored) == today
    changed = [("missing", "tuning", "stacked", "charged")] if stored["missing"].pop("tuning", None) else []
    assert changed_defaults(stored_analysis(stored), today) == changed
    assert bool(changed) != (sections == {"penalty": {"lambda": 0.1}})
