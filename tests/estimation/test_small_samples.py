"""Intervals where few independent rows decide an estimate."""

import math

import numpy as np
import pytest
from pytest import approx

from model_cases import BIRTHS, CASES, GBSG, estimated, numbers
from prespec.data.analysis_data import AnalysisData


def test_a_tiny_arm_keeps_hc3_but_gets_the_degrees_of_freedom_of_welch():
    rows, few, many = BIRTHS.replace({"arm": np.arange(len(BIRTHS)) < 4}), 4, len(BIRTHS) - 4
    model = {"family": "linear", "outcome": "bwt", "exposure": "arm", "standard_errors": "robust"}
    corrected, plain = (estimated(rows, **model, small_sample=each) for each in ("corrected", "none"))
    welch = (1 / few + 1 / many) ** 2 / (1 / (few**2 * (few - 1)) + 1 / (many**2 * (many - 1)))
    found = corrected.coefficient_table["arm"]
    assert (found.df, found.se) == approx((welch, plain.coefficient_table["arm"].se))
    assert corrected.result().tests["arm"].p == approx(found.p)
    assert corrected.coefficient_table["intercept"] == plain.coefficient_table["intercept"]
    assert "used for arm" in corrected.decisions()[0].choice and not plain.decisions()


@pytest.mark.parametrize("name", ["negative_binomial", "efron", "ordinal"])
def test_few_rows_for_each_slope_are_allowed_for_as_in_least_squares(name):
    rows, model = CASES[name]
    rows = rows.take(np.random.default_rng(2).permutation(len(rows))[:29])
    corrected, plain = (estimated(rows, **model, small_sample=each) for each in ("corrected", "none"))
    assert (corrected.residual_df, plain.residual_df) == (24, math.inf)
    assert corrected.covariance == approx(plain.covariance * 29 / 24)
    for term, test in plain.result().tests.items():
        assert corrected.result().tests[term].statistic == approx(math.expm1(test.statistic / 29) * 24 / test.df, 1e-5)
    assert "29/24" in corrected.decisions()[0].choice


def test_counts_with_no_overdispersion_get_poissons_intervals():
    rows = AnalysisData.of({"y": np.tile([2, 3, 3, 4], 4), "x": np.arange(16)})
    found, poisson = (
        estimated(rows, family=each, outcome="y", terms=["x"]) for each in ("negative_binomial", "poisson")
    )
    assert numbers(found.coefficient_table["x"]) == approx(numbers(poisson.coefficient_table["x"]), rel=1e-4)


def test_robust_cox_errors_allow_for_small_strata():
    """In pairs each row has half of its pair's score, so the plain sandwich gives half of the variance."""
    rows = GBSG.take(np.arange(400)).replace({"pair": np.arange(400) % 200, "arm": np.arange(400) // 200, "status": 1})
    model = {"family": "cox", "outcome": "status", "time": "rfstime", "exposure": "arm", "strata": ["pair"]}
    rows = rows.replace({"rfstime": np.random.default_rng(1).exponential(size=400)})
    right = estimated(rows, **model).coefficient_table["arm"].se
    corrected, plain = (
        estimated(rows, **model, standard_errors="robust", small_sample=each).coefficient_table["arm"].se
        for each in ("corrected", "none")
    )
    assert plain < 0.8 * right and corrected == approx(right, rel=0.1)
