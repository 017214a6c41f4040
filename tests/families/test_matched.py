"""Conditional logistic regression."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from cohorts import INFERT, MATCHED, R, context_of, fitted, plan_of, table_of
from prespec.errors import FitFailure, Refusal
from prespec.estimation import second_fit
from prespec.estimation.fitting import fit_model

POOLED = INFERT.assign(stratum=INFERT.stratum % 9)


@pytest.mark.parametrize(("frame", "answer"), [(INFERT, "one_case"), (POOLED, "several_cases")])
def test_the_exact_likelihood_agrees_with_clogit(frame, answer):
    found = fitted(frame, MATCHED)
    assert table_of(found.coefficients.values()) == approx(np.array(R[answer]), rel=1e-6)
    assert max(found.fit.second_fit.differences.values()) < 1e-4


def test_the_second_fit_stops_a_wrong_one():
    context = context_of(POOLED, MATCHED)
    fit = fit_model(context.analysis.model, context.planned_design(), context.rows)
    with pytest.raises(second_fit.Disagreement):
        second_fit.confirm(replace(fit, coordinates=fit.coordinates * 1.01))


def test_sets_with_no_case_change_nothing_and_are_reported():
    emptied = fitted(INFERT.assign(case=INFERT.case * (INFERT.stratum > 10)), MATCHED)
    without = fitted(INFERT[INFERT.stratum > 10], MATCHED)
    assert table_of(emptied.coefficients.values()) == approx(table_of(without.coefficients.values()))
    assert any(check.is_caution and "Of 83 matched sets, 73" in check.message for check in emptied.diagnostics.checks)
    with pytest.raises(FitFailure, match="No matched set"):
        fitted(INFERT.assign(stratum=2 * INFERT.stratum + INFERT.case), MATCHED)


def test_a_sets_weight_counts_copies_of_the_set():
    context = context_of(INFERT, MATCHED)
    model, design, rows = context.analysis.model, context.planned_design(), context.rows
    twice = np.flatnonzero(rows["stratum"] < 30)
    copies = rows.take(np.append(np.arange(len(rows)), twice)).replace(
        {"stratum": np.append(rows["stratum"], -rows["stratum"][twice])}
    )
    weighted = fit_model(model, design, replace(rows, frequency=1.0 + (rows["stratum"] < 30)))
    assert weighted.regression.slopes == approx(fit_model(model, design, copies).regression.slopes)


def test_effects_have_no_risks_and_the_unadjusted_ratio_keeps_the_matching():
    frame = INFERT.assign(induced=1 * (INFERT.induced > 0))
    effects = fitted(frame, MATCHED | {"exposure": "induced"}, effects={}).effects
    crude = effects.crude.contrasts["1 - 0"]
    assert not effects.means and not effects.crude.means
    assert crude.estimate == approx(fitted(frame, MATCHED | {"terms": ["induced"]}).coefficients["induced"].estimate)


def test_a_penalty_shrinks_the_ratios_and_exports_no_risk():
    found = fitted(INFERT, MATCHED, penalty={"mix": 0, "folds": 5})
    assert 0 < found.coefficients["spontaneous"].estimate < R["one_case"][0][0]
    assert not found.equation.exportable


def test_only_strata_that_were_stated_for_a_logistic_regression_are_matched_sets():
    variations = [
        {"id": "inherits", "role": "secondary", "model": {"family": "logistic"}},
        {"id": "states", "role": "secondary", "model": {"family": "logistic", "strata": ["stratum"]}},
        {"id": "follows", "role": "secondary", "based_on": "states"},
    ]
    plan = plan_of(INFERT, MATCHED | {"family": "cox", "time": "induced", "terms": []}, analyses=variations)
    assert [each.model.family for each in plan.analyses[1:]] == ["logistic", *["conditional_logistic"] * 2]


@pytest.mark.parametrize(
    ("model", "sections"),
    [
        ({}, {"validation": {"bootstrap": 50}}),
        ({}, {"missing": {"method": "impute"}}),
        ({"exposure": "induced"}, {"effects": {"method": "standardised", "contrasts": [[1, 0]]}}),
        ({"standard_errors": "robust"}, {}),
        ({"on_separation": "firth"}, {}),
    ],
)
def test_check_refuses_what_would_ignore_the_sets(model, sections):
    with pytest.raises(Refusal):
        plan_of(INFERT, MATCHED | model, **sections)
