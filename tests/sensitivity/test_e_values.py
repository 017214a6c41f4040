import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prespec.results.e_value import CONVERSIONS, e_value
from support import reference


@pytest.mark.parametrize(("ratio", "expected"), [(3.9, 7.26), (1.8, 3.0), (0.8, 1.81), (0.91, 1.43), (1, 1)])
def test_the_examples_of_vanderweele_and_ding(ratio, expected):
    assert e_value(math.log(ratio)) == pytest.approx(expected, abs=0.005)


@given(st.floats(-8, 8))
def test_a_confounder_of_that_strength_has_the_ratio_as_its_bounding_factor(log_ratio):
    strength = e_value(log_ratio)
    assert strength**2 / (2 * strength - 1) == pytest.approx(math.exp(abs(log_ratio)))


@given(st.floats(0.02, 50))
def test_a_common_outcomes_hazard_ratio(ratio):
    expected = (1 - 0.5 ** math.sqrt(ratio)) / (1 - 0.5 ** math.sqrt(1 / ratio))
    assert math.exp(CONVERSIONS["common_hazards"](math.log(ratio))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("stated", "model", "conversion", "factor"),
    [
        ("true", "logistic", "common_odds", 0.5),
        ("{outcome: rare}", "logistic", "rare", 1),
        ("true", "rare", "rare", 1),
        ("true", "linear", "standardised_difference", 0.91 / reference("sensitivity")["sd"]),
    ],
)
def test_the_conversion_suits_the_outcome(probed, stated, model, conversion, factor):
    found = probed(f"e_value: {stated}", model)
    effect, values = found["contrasts"]["Yes - No"], found["e_value"]["contrasts"]["Yes - No"]
    holds_null = effect["ci_low"] < 0 < effect["ci_high"]
    nearest = 0 if holds_null else min(abs(effect["ci_low"]), abs(effect["ci_high"]))
    assert found["e_value"]["conversion"] == conversion
    assert holds_null == (model == "rare")
    assert values["estimate"] == pytest.approx(e_value(factor * effect["estimate"]))
    assert values["limit"] == pytest.approx(e_value(factor * nearest))
    assert len(found["decisions"]) == (stated == "true" and model != "linear")


def test_a_protective_hazard_ratio_uses_its_upper_limit(probed):
    found = probed("e_value: true", "cox", "age, nodes")
    upper = found["contrasts"]["1 - 0"]["ci_high"]
    assert upper < 0
    assert found["e_value"]["contrasts"]["1 - 0"]["limit"] == e_value(CONVERSIONS["common_hazards"](upper))


def test_a_risk_difference_takes_the_e_value_of_its_risk_ratio(probed):
    difference = probed("e_value: true", rest="effects: {method: standardised}")
    ratio = probed("e_value: true", rest="effects: {method: standardised, measure: risk_ratio}")
    assert (difference["measure"], difference["e_value"]["conversion"]) == ("risk_difference", "none")
    expected = e_value(ratio["contrasts"]["Yes - No"]["estimate"])
    assert difference["e_value"]["contrasts"]["Yes - No"]["estimate"] == pytest.approx(expected)
