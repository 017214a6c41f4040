"""The REML core: algebra, weights and warm starts, and what happens where there is no maximum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import f as f_distribution

from prespec.errors import FitFailure
from prespec.estimation.second_fit import Disagreement
from prespec.repeated.likelihood import RestrictedLikelihood
from prespec.repeated.patterns import VisitData
from prespec.repeated.reml import fit_reml
from prespec.repeated.structures import STRUCTURES


def completers(rows):
    return rows.take(np.bincount(rows.participant)[rows.participant] == 4)


def test_complete_data_give_the_exact_t_and_hotelling_tests(fev):
    fitted = fev.fitted(terms="AVISIT, ARMCD:AVISIT", change=completers)
    y, arm = fitted.y.reshape(-1, 4), fitted.layout.arm
    n, sizes = len(y), np.bincount(arm)
    difference = y[arm == 1].mean(axis=0) - y[arm == 0].mean(axis=0)
    pooled = sum((sizes[each] - 1) * np.cov(y[arm == each].T) for each in (0, 1)) / (n - 2)
    covariance, first = pooled * np.sum(1 / sizes), fitted.coefficient_table["ARMCD[TRT]"]
    assert_allclose([first.estimate, first.se**2, first.df], [difference[0], covariance[0, 0], n - 2], rtol=1e-6)
    hotelling = difference @ np.linalg.solve(covariance, difference) * (n - 5) / (4 * (n - 2))
    assert fitted.test(["ARMCD", "ARMCD:AVISIT"]).p == pytest.approx(f_distribution.sf(hotelling, 4, n - 5), rel=1e-5)


@pytest.mark.parametrize("repeated", ["", "covariance: ar1_heterogeneous, by_arm: true"])
def test_new_frequencies_and_a_warm_start_equal_a_fresh_fit(fev, repeated):
    fitted = fev.fitted(repeated=repeated)
    frequency = np.random.default_rng(1).poisson(1, len(fitted.layout.arm)).astype(float)
    warm = fit_reml(fitted.data.with_frequencies(frequency), fitted.fit.structure, fitted.fit.parameters)
    fresh = fev.refitted(fitted, frequency)
    assert warm.loglik == pytest.approx(fresh.fit.loglik, abs=1e-8)
    assert_allclose(warm.coefficients, fresh.coefficients, atol=1e-5)
    assert_allclose(warm.derivatives.observed, fresh.fit.derivatives.observed, rtol=1e-4, atol=1e-4)


def test_a_frequency_is_so_many_copies(fev):
    fitted = fev.fitted()
    rows = fitted.rows
    twice = rows.take(np.tile(np.arange(len(rows)), 2))
    twice.participant[len(rows) :] += rows.participant.max() + 1
    copied, weighted = fev.fitted(change=lambda _: twice), fev.refitted(fitted, np.full(197, 2.0))
    assert_allclose(copied.covariance, weighted.covariance, rtol=1e-5, atol=1e-8)


def test_units_and_the_order_of_rows_change_nothing(fev):
    def changed(rows):
        rescaled = rows.replace({"FEV1": 1e6 + rows["FEV1"] / 1000, "FEV1_BL": 1e9 + rows["FEV1_BL"] * 1e4})
        return rescaled.take(np.random.default_rng(1).permutation(len(rows)))

    one, other = (
        fev.result("effects: {}", change=each).effects.contrasts["TRT - PBO"] for each in (lambda r: r, changed)
    )
    assert_allclose([one.estimate, one.se, one.df], [1000 * other.estimate, 1000 * other.se, other.df], rtol=1e-5)


def test_a_singular_start_is_passed_over(fev):
    """With three visits, a common correlation of -0.5 is at the boundary."""
    result = fev.result("", "covariance: compound_symmetry", change=lambda rows: rows.take(rows["AVISIT"] < 3))
    assert result.fit.second_fit


def test_the_higher_of_two_toeplitz_maxima_is_found():
    rng = np.random.default_rng(282)
    who, visit = np.nonzero(rng.random((10, 6)) < 0.75)
    data = VisitData.of(np.eye(6)[visit], rng.normal(size=len(who)), who, visit)
    structure = STRUCTURES["toeplitz"](6)
    lower = fit_reml(data, structure, structure.starts(data.rough_variances()[0])[0][None])
    assert fit_reml(data, structure).loglik > lower.loglik + 0.1


def carried_forward(rows):
    rows = completers(rows)
    return rows.replace({"FEV1": np.where(rows["AVISIT"] == 3, np.roll(rows["FEV1"], 1), rows["FEV1"])})


def apart(rows):
    return rows.take(rows["AVISIT"] != np.where(rows.participant % 2, 0, 3))


@pytest.mark.parametrize(
    ("change", "cause"), [(carried_forward, "singular covariance"), (apart, "covariance not identified")]
)
def test_a_structure_with_no_maximum_gives_way_to_the_next(fev, change, cause):
    with pytest.raises(FitFailure) as failure:
        fev.result(change=change)
    assert failure.value.cause == cause
    result = fev.result(repeated="covariance: [unstructured, ar1, compound_symmetry]", change=change)
    assert result.fit.repeated.structure == "ar1"
    assert [each.details for each in result.decisions] == [
        {"structure": "unstructured", "cause": cause},
        {"structure": "ar1"},
    ]
    assert "Covariance structure" in [check.check for check in result.diagnostics.checks if check.is_caution]


def test_a_variance_that_the_terms_use_up_is_not_estimated(fev):
    def two_in_each_arm_at_the_end(rows):
        rows = completers(rows)
        kept = [np.flatnonzero((rows["AVISIT"] == 3) & (rows["ARMCD"] == arm))[:2] for arm in (0, 1)]
        return rows.take(np.union1d(np.flatnonzero(rows["AVISIT"] < 3), kept))

    terms = "FEV1_BL, AVISIT, ARMCD:AVISIT, FEV1_BL:AVISIT, ARMCD:FEV1_BL, ARMCD:FEV1_BL:AVISIT"
    with pytest.raises(FitFailure, match="say nothing about some of its parameters"):
        fev.result(repeated="covariance: ar1_heterogeneous", terms=terms, change=two_in_each_arm_at_the_end)


def test_a_variance_at_its_boundary_is_said(fev):
    def opposed(rows):
        means = np.bincount(rows.participant, rows["FEV1"]) / np.bincount(rows.participant)
        return rows.replace({"FEV1": rows["FEV1"] - 0.7 * means[rows.participant]})

    result = fev.result(repeated="covariance: compound_symmetry", change=opposed)
    assert result.fit.repeated.covariance["All"].correlation["VIS2"]["VIS1"] < 0
    assert "Variance at its boundary" in [check.check for check in result.diagnostics.checks if check.is_caution]


def test_a_visit_with_no_variation_stops_any_structure(fev):
    with pytest.raises(FitFailure, match="Every outcome at ‘VIS1’ is the same"):
        fev.result("", "covariance: ar1", change=lambda rows: rows.replace({"FEV1": rows["FEV1"] * rows["AVISIT"]}))


def test_the_second_fit_notices_a_point_short_of_the_maximum(fev):
    fitted = fev.fitted()
    fitted.fit = RestrictedLikelihood(fitted.data, fitted.fit.structure, fitted.fit.parameters * 1.002)
    with pytest.raises(Disagreement):
        fitted.result()


def test_the_second_fit_notices_a_wrong_adjustment(fev, monkeypatch):
    right = RestrictedLikelihood.variance_inflation
    monkeypatch.setattr(RestrictedLikelihood, "variance_inflation", lambda *given: 2 * right(*given))
    with pytest.raises(Disagreement):
        fev.result(change=lambda rows: rows.take(rows.participant < 60))
