"""Sizes and power, against R's power.t.test and power.prop.test, and rpact."""

import math

import pytest

from prespec.effects.power import size_and_power
from prespec.plan.schema.inference import Inference
from prespec.plan.schema.power import PowerCalculation
from support import reference

R = reference("testing")
LOOKS = {"interim": {"information": [0.5, 1], "spending": "pocock"}}


def calculated(inference=(), **stated):
    return size_and_power(PowerCalculation(**stated), Inference(**dict(inference)))


@pytest.mark.parametrize("case", R["sizes"], ids=lambda case: " ".join(case["plan"]))
def test_sizes_are_rs_rounded_up(case):
    found = calculated(case["inference"], **case["plan"])
    assert (found.treated, found.per_arm) == (math.ceil(case["treated"]), math.ceil(case["controls"]))
    assert found.events == (math.ceil(case["events"]) if "events" in case else None)


def test_power_is_rs():
    assert calculated(per_arm=40, difference=8, sd=15).power == pytest.approx(R["power"]["means"])
    assert calculated(per_arm=200, risks=(0.2, 0.3)).power == pytest.approx(R["power"]["risks"])
    margins = {"equivalence": {"margins": (-4, 5), "measure": "mean_difference", "contrast": ("1", "0")}}
    assert calculated(margins, per_arm=20, difference=1, sd=5).power == pytest.approx(
        R["power"]["equivalence"], abs=1e-5
    )


def test_dropout_is_added_to_the_whole_number_needed():
    found = calculated(power=0.8, difference=8, sd=15, dropout=0.2)
    assert (found.evaluable, found.per_arm, found.total) == ((57, 57), 72, 144)


def test_a_hazard_ratio_alone_gives_only_the_events():
    found = calculated(power=0.8, hazard_ratio=0.7)
    assert (found.events, found.per_arm) == (247, None)


@pytest.mark.parametrize("inference", [{}, LOOKS])
@pytest.mark.parametrize("effect", [{"rates": (1, 1.3), "follow_up": 1}, {"hazard_ratio": 0.6, "event_share": 0.5}])
def test_the_size_is_the_least_that_has_the_power(inference, effect):
    size = calculated(inference, power=0.9, **effect).per_arm
    fewer, enough = (calculated(inference, per_arm=each, **effect).power for each in (size - 1, size))
    assert fewer < 0.9 <= enough
