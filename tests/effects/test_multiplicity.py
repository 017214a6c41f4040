"""Adjusted p-values, and the verdicts that follow from them."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bare_results import bare_analysis, bare_effects
from prespec.analysis.fit import fit_analysis
from prespec.effects.multiplicity import stepwise
from prespec.effects.multiplicity.adjust import adjust
from prespec.effects.multiplicity.dunnett import GreatestStatistic
from prespec.effects.multiplicity.family import FamilyOfTests
from prespec.effects.multiplicity.graphical import graphical
from prespec.plan.schema.multiplicity import Hypothesis
from prespec.results.analysis import FailedAnalysis
from real_studies import context_of
from support import reference

R = reference("testing")
LINEAR = "model: {family: linear, outcome: bwt, exposure: smoke, terms: [lwt, race]}\n"
RACE = "model: {family: linear, outcome: bwt, exposure: race, terms: [lwt, smoke]}\neffects: {}\n"
BOTH = "[{id: a, contrast: [other, black]}, {id: b, contrast: [white, black]}]"
P_VALUES = st.lists(st.floats(0, 1), min_size=2, max_size=6)


def adjusted(method, p):
    return np.array(getattr(stepwise, method)(FamilyOfTests(p, 0.05)).p)


def on_graph(p, weights, passes, alpha=0.05):
    hypotheses = [
        Hypothesis(id=f"h{at}", weight=weight, passes={f"h{to}": share for to, share in enumerate(row)})
        for at, (weight, row) in enumerate(zip(weights, passes, strict=True))
    ]
    return graphical(FamilyOfTests(p, alpha, hypotheses))


def family_of(births, text):
    plan = births.plan(text)
    primary = bare_analysis(plan.top_level, effects=fit_analysis(context_of(plan)).effects)
    return adjust(plan.multiplicity, {"primary": primary}, "unregistered").hypotheses


@pytest.mark.parametrize("method", ["holm", "bonferroni", "hochberg"])
def test_adjusted_p_values_are_those_of_r(method):
    assert_allclose(adjusted(method, R["adjusted"]["p"]), R["adjusted"][method])


@given(P_VALUES)
def test_the_procedures_are_ordered_by_strictness(p):
    hochberg, holm, bonferroni = (adjusted(method, p) for method in ("hochberg", "holm", "bonferroni"))
    assert (p <= hochberg).all() and (hochberg <= holm).all() and (holm <= bonferroni).all()


@given(P_VALUES)
def test_holm_and_a_fixed_sequence_are_graphs(p):
    count = len(p)
    equal = on_graph(p, [1 / count] * count, (1 - np.eye(count)) / (count - 1))
    assert_allclose(equal.p, adjusted("holm", p), atol=1e-12)
    chain, sequence = on_graph(p, np.eye(count)[0], np.eye(count, k=1)), stepwise.fixed_sequence(FamilyOfTests(p, 0.05))
    assert (chain.p, chain.unreached) == (sequence.p, sequence.unreached)


def test_a_graph_of_two_doses_and_two_endpoints_agrees_with_a_hand_calculation():
    passes = [[0, 0, 1, 0], [0, 0, 0, 1], [0, 1, 0, 0], [1, 0, 0, 0]]
    found = on_graph([0.01, 0.02, 0.07, 0.001], [0.5, 0.5, 0, 0], passes, alpha=0.025)
    assert_allclose(found.p, [0.02, 0.04, 0.07, 0.04])
    assert found.unreached == {3}


@pytest.mark.parametrize("case", R["greatest"], ids=lambda case: f"{len(case['correlations'])}, df {case['df']}")
def test_the_greatest_statistic_has_mvtnorms_distribution(case):
    greatest = GreatestStatistic(np.array(case["correlations"]), case["two_sided"])
    assert greatest.exceeds(case["value"], case["df"] or math.inf) == pytest.approx(case["p"], rel=2e-3)


def test_dunnetts_p_values_and_intervals_are_those_of_emmeans(births):
    found = family_of(births, f"{RACE}multiplicity: {{method: dunnett, hypotheses: {BOTH}}}").values()
    assert_allclose([each.p_adjusted for each in found], R["dunnett"]["p"], rtol=1e-3)
    assert_allclose([each.simultaneous.ci_low for each in found], R["dunnett"]["low"], atol=0.2)
    assert_allclose([each.simultaneous.ci_high for each in found], R["dunnett"]["high"], atol=0.2)


@pytest.mark.parametrize("method", ["dunnett", "bonferroni"])
@pytest.mark.parametrize("sides", ["two", "greater"])
def test_a_simultaneous_interval_ends_at_no_effect_when_alpha_is_the_adjusted_p_value(births, method, sides):
    text = f"{RACE}inference: {{sides: {sides}}}\nmultiplicity: {{method: {method}, hypotheses: {BOTH}, alpha: %r}}"
    alpha = family_of(births, text % 0.05)["b"].p_adjusted
    assert family_of(births, text % alpha)["b"].simultaneous.ci_low == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("p", "expected", "reached"),
    [([0.04, 0.03, 0.01, 0.3], [0.04, 0.04, 0.04, 0.3], True), ([0.06, 0.001, 0.01, 0.02], [0.06] * 4, False)],
)
def test_co_primary_hypotheses_stand_together_and_guard_the_others(births, p, expected, reached):
    plan = births.plan(
        f"{LINEAR}effects: {{}}\nanalyses: [{{id: b, role: primary}}, "
        "{id: c, role: secondary}, {id: d, role: secondary}]\n"
        "multiplicity: {method: holm, hypotheses: [{id: a, co_primary: true}, {id: b, analysis: b, co_primary: true}, "
        "{id: c, analysis: c}, {id: d, analysis: d}]}"
    )
    pairs = zip(plan.analyses, p, strict=True)
    analyses = {each.id: bare_analysis(each, effects=bare_effects("1 - 0", own)) for each, own in pairs}
    found = adjust(plan.multiplicity, analyses, "unregistered").hypotheses.values()
    assert [each.p_adjusted for each in found] == expected
    assert [each.reached for each in found] == [True, True, reached, reached]


@pytest.mark.parametrize(
    ("method", "rejected", "last"), [("holm", [True, False, True], 0.003), ("fixed_sequence", [True, False, False], 1)]
)
def test_a_failed_analysis_stays_in_the_family_and_is_not_rejected(births, method, rejected, last):
    hypotheses = "[{id: a}, {id: b, analysis: other, coefficient: lwt}, {id: c, term: race}]"
    plan = births.plan(
        f"{LINEAR}effects: {{}}\nanalyses: [{{id: other, role: secondary}}]\n"
        f"multiplicity: {{method: {method}, hypotheses: {hypotheses}}}"
    )
    primary = bare_analysis(
        plan.analyses[0], effects=bare_effects("1 - 0", 0.02), tests={"race": {"p": 0.001, "df": 2}}
    )
    failed = FailedAnalysis(plan=plan.analyses[1], failure={"cause": "", "message": ""})
    found = adjust(plan.multiplicity, {"primary": primary, "other": failed}, "unregistered").hypotheses
    assert [each.rejected for each in found.values()] == rejected
    assert found["b"].p_adjusted is None and found["c"].p_adjusted == pytest.approx(last)
