"""Boundaries, the verdicts at a look, and equivalence."""

import pytest
from numpy.testing import assert_allclose

from bare_results import bare_analysis
from prespec.analysis.fit import fit_analysis
from prespec.effects.interim import Schedule
from prespec.effects.multiplicity.adjust import adjust
from prespec.results.history import TakenLook
from real_studies import context_of
from support import reference

R = reference("testing")
LINEAR = "model: {family: linear, outcome: bwt, exposure: smoke, terms: []}\neffects: {}\n"
RISKS = "model: {family: logistic, outcome: low, exposure: smoke, terms: []}\neffects: {method: standardised}\n"
HALFWAY = "inference: {alpha: 0.025, sides: less, interim: {information: [0.5, 1]}}\n"


def at_look(births, text, *looks):
    return fit_analysis(context_of(births.plan(text)).at_look([TakenLook(**look) for look in looks]))


@pytest.mark.parametrize("case", R["boundaries"], ids=lambda case: f"{case['spending']}, {case['tails']}")
def test_boundaries_are_rpacts(case):
    looks = Schedule(case["spending"], case["alpha"], case["tails"], tuple(case["information"]), look=1).looks
    assert_allclose([each.z for each in looks], case["z"], atol=2e-5)
    assert_allclose([each.spent for each in looks], case["spent"], atol=1e-7)


def test_a_repeated_p_value_is_rpacts_and_is_alpha_on_the_boundary():
    schedule = Schedule("obrien_fleming", 0.025, 1, (1 / 3, 2 / 3, 1), look=2)
    assert schedule.repeated_p(R["repeated"]["p"]) == pytest.approx(R["repeated"]["repeated"], abs=2e-6)
    assert schedule.repeated_p(schedule.nominal) == pytest.approx(0.025)


def test_the_last_look_spends_what_is_left_at_the_information_reached(births):
    found = at_look(births, LINEAR + HALFWAY, {"information": 0.6}, {"information": 1.15, "final": True}).interim
    assert_allclose([each.z for each in found.looks], R["overrun"], atol=1e-5)


def test_a_boundary_that_was_used_stays_and_its_alpha_is_gone():
    schedule = Schedule("obrien_fleming", 0.025, 1, (0.5, 1), look=2, used=(2.157,))
    pocock = Schedule("pocock", 0.025, 1, (0.5, 1), look=2)
    assert schedule.looks[0].z == 2.157 and schedule.nominal == pytest.approx(pocock.nominal, rel=1e-4)
    assert schedule.repeated_p(schedule.nominal) == pytest.approx(0.025)
    assert Schedule("pocock", 0.01, 1, (0.5, 1), look=2, used=(2.157,)).nominal < 1e-100


def test_a_look_with_next_to_nothing_to_spend_leaves_the_whole_level():
    assert Schedule("obrien_fleming", 0.025, 1, (0.001, 0.01, 0.02, 1), look=4).nominal == pytest.approx(0.025)


def test_an_early_look_needs_more_than_the_usual_level(births):
    early, last = (at_look(births, LINEAR + HALFWAY, *looks) for looks in ([{"information": 0.5}], []))
    assert (early.interim.look, last.interim.look) == (1, 2)
    first, second = (each.effects.contrasts["1 - 0"] for each in (early, last))
    assert first.p == second.p and not first.rejected and second.rejected
    assert first.repeated.ci_high > 0 > second.repeated.ci_high > second.ci_high


@pytest.mark.parametrize("model", [LINEAR, RISKS])
def test_the_repeated_interval_is_the_usual_one_at_the_nominal_level(births, model):
    found = at_look(births, model + HALFWAY, {"information": 0.4})
    usual = at_look(births, f"{model}inference: {{alpha: {found.interim.present.nominal!r}, sides: less}}")
    repeated, expected = found.effects.contrasts["1 - 0"].repeated, usual.effects.contrasts["1 - 0"]
    assert_allclose([repeated.ci_low, repeated.ci_high], [expected.ci_low, expected.ci_high])


def test_a_family_at_a_look_uses_the_repeated_p_values(births):
    text = LINEAR + (
        "inference: {alpha: 0.025, sides: less, interim: {information: [0.5, 1]}, "
        "margin: {value: 100, measure: mean_difference, contrast: ['1', '0']}}\n"
        "multiplicity: {method: fixed_sequence, hypotheses: [{id: a, against: margin}, {id: b, against: no_effect}]}"
    )
    plan, fit = births.plan(text), at_look(births, text, {"information": 0.5})
    found = adjust(plan.multiplicity, {"primary": bare_analysis(plan.top_level, effects=fit.effects)}, "unregistered")
    assert [each.rejected for each in found.hypotheses.values()] == [True, False] and found.hypotheses["b"].p < 0.025


def test_equivalence_is_two_one_sided_t_tests(births):
    text = "inference: {equivalence: {margins: [-500, 100], measure: mean_difference, contrast: ['1', '0']}}"
    contrast, expected = at_look(births, LINEAR + text).effects.contrasts["1 - 0"], R["equivalence"]
    test = contrast.equivalence
    assert_allclose([test.p_lower, test.p_upper, test.p], [expected["lower"], expected["upper"], expected["lower"]])
    assert_allclose([contrast.ci_low, contrast.ci_high], expected["interval"])
    assert test.rejected
