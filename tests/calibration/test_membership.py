"""A method that the plan gains has to join the calibration suite, or be listed here with the reason why it need not."""

from typing import Literal, get_args, get_origin

import pytest

from calibration.settings import all_settings
from prespec.plan.schema.base import PlanSection
from prespec.plan.schema.plan import Method

NO_INTERVAL_OF_ITS_OWN = "it only changes the model that a validation scheme repeats whole"
NAMED_TO_MATCH = "a recognised formula that a plan can name to match other software; never a default"
EXEMPT = {
    "selection.": "inference after selection is labelled exploratory; " + NO_INTERVAL_OF_ITS_OWN,
    "penalty.": NO_INTERVAL_OF_ITS_OWN,
    "components": NO_INTERVAL_OF_ITS_OWN,
    "averaging.": NO_INTERVAL_OF_ITS_OWN,
    "stability": "it gives frequencies, and no interval",
    "sensitivity": "it repeats the analysis on other rows or terms",
    "null_benchmark": "a permutation test holds its size by construction",
    "missing.shift": "it moves the estimate away from the truth on purpose",
    "missing.after_event": "it only says who has which of the assumptions",
    "model.expected_signs": "it changes no number",
    "records": "it only says which file holds the values",
    "inference.sides=greater": "the mirror image of less",
    "inference.margin.": "the margin is on the scale of the effect",
    "inference.equivalence.": "the margins are on the scale of the effect",
    "model.cluster_errors=sandwich": NAMED_TO_MATCH,
    "model.small_sample=none": NAMED_TO_MATCH,
    "missing.predictors=matching": NAMED_TO_MATCH,
    "missing.new_rows=donors": "kept for plans that were registered with it; never a default",
    "missing.outcome=matching": NAMED_TO_MATCH,
    "missing.tuning=stacked": NAMED_TO_MATCH,
    "missing.variance=rubin": NAMED_TO_MATCH,
    "validation.pooling=random_effects": NAMED_TO_MATCH,
    "validation.intervals=wald": NAMED_TO_MATCH,
}
# One replicate gives every measure that its method can, not only the one that the plan declares.
GIVEN_BESIDE = {"effects.measure=risk_ratio", "effects.measure=odds_ratio", "effects.measure=rate_ratio"}


def offered(annotation, at):
    """Each section that a plan can state, and each choice that a key has."""
    if get_origin(annotation) is Literal:
        yield from (f"{at}={choice}" for choice in get_args(annotation))
    elif isinstance(annotation, type) and issubclass(annotation, PlanSection):
        yield at
        for key, field in annotation.model_fields.items():
            yield from offered(field.annotation, f"{at}.{key}".lstrip("."))
    else:
        for part in get_args(annotation):
            yield from offered(part, at)


def used(value, at):
    if isinstance(value, PlanSection):
        yield at
        for key, item in value:
            yield from used(item, f"{at}.{key}".lstrip("."))
    elif isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from used(item, at)
    else:
        yield f"{at}={value}"


@pytest.fixture(scope="module")
def plans():
    return [setting.plan for setting in all_settings()]


def test_every_method_is_in_some_setting(plans):
    simulated = {each for plan in plans for each in used(plan.top_level, "")} | GIVEN_BESIDE
    assert [each for each in offered(Method, "") if each not in simulated and not each.startswith(tuple(EXEMPT))] == []


def test_every_validation_scheme_is_in_some_setting(plans):
    validations = [plan.top_level.validation for plan in plans if plan.top_level.validation]
    stated = {key for each in validations for key in each.model_fields_set}
    # Recalibration repeats external validation, and the others name formulas to match other software.
    assert type(validations[0]).model_fields.keys() - stated == {"recalibrate", "pooling", "intervals"}


def test_no_exemption_outlives_its_method():
    names = list(offered(Method, ""))
    assert [prefix for prefix in EXEMPT if not any(name.startswith(prefix) for name in names)] == []
