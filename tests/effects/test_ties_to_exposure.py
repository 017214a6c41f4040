"""What changes with the exposure cannot be held fixed beside it."""

import pytest

from prespec.errors import Refusal
from real_studies import declared, plan_of

VARIABLES = declared(
    "birthwt",
    smoker_age="{type: continuous, from: smoke * age}",
    twice="{type: continuous, from: 2 * smoker_age}",
    young_smoker="{type: binary, from: smoke == 1 and age < 20}",
    heavy="{type: binary, from: lwt > 130}",
    squared="{type: continuous, from: lwt ** 2}",
    gain="{type: continuous, from: lwt / age}",
    small="{type: binary, from: bwt < 2000}",
    black="{type: binary, from: race == 'black'}",
    other="{type: binary, from: race == 'other'}",
)


def plan(model, rest=""):
    family = "" if "family" in model else "family: linear, outcome: bwt, "
    return plan_of(f"{VARIABLES}model: {{{family}{model}}}\n{rest}")


@pytest.mark.parametrize(
    ("model", "rest", "message"),
    [
        ("exposure: smoke, terms: [smoker_age]", "", "smoker_age is derived from the exposure smoke"),
        ("exposure: smoke, terms: [twice]", "", "twice is derived from the exposure smoke"),
        (
            "family: cox, outcome: low, time: lwt, exposure: smoke, strata: [young_smoker]",
            "",
            "young_smoker is derived",
        ),
        ("exposure: smoke, terms: [pc1]", "components: {pc: {variables: [twice, lwt]}}", "its component pc1"),
        ("exposure: heavy, terms: [lwt]", "", "derived wholly from lwt"),
        ("exposure: gain, terms: [lwt, age]", "", "derived wholly from age and lwt"),
        ("exposure: heavy, terms: [squared]", "", "from the same values as the exposure heavy"),
        ("exposure: smoke", "effects: {subgroups: [young_smoker]}", "cannot define subgroups"),
        ("exposure: black", "effects: {subgroups: [race]}", "derived wholly from race"),
        ("exposure: smoke", "effects: {subgroups: [small]}", "derived from the outcome bwt"),
    ],
)
def test_refusals(model, rest, message):
    with pytest.raises(Refusal, match=message):
        plan(model, rest)


@pytest.mark.parametrize(("exposure", "term"), [("gain", "age"), ("black", "other"), ("null", "smoker_age")])
def test_a_term_may_share_a_source_with_an_exposure_that_can_still_change_alone(exposure, term):
    assert plan(f"exposure: {exposure}, terms: [{term}]").top_level.model.terms == (term,)
