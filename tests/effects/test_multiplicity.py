"""Adjusted p-values, and the verdicts that follow from them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bare_results import bare_analysis, bare_effects
from prespec.effects.multiplicity import PROCEDURES, adjust
from prespec.results.analysis import FailedAnalysis

LINEAR = "model: {family: linear, outcome: bwt, exposure: smoke, terms: [lwt, race]}\n"


@pytest.mark.parametrize("method", ["holm", "bonferroni"])
def test_adjusted_p_values_are_those_of_r(r, method):
    assert_allclose(PROCEDURES[method](r["adjusted"]["p"]), r["adjusted"][method])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_no_adjustment_and_bonferroni(p):
    holm, bonferroni = (np.array(PROCEDURES[method](p)) for method in ("holm", "bonferroni"))
    assert (p <= holm).all() and (holm <= bonferroni).all()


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
