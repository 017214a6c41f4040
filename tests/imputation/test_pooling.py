"""Rubin's rules and the D1 test against mice, and the stack that holds completed data sets."""

import csv
import math

import numpy as np
import pytest

from imputation.incomplete import context_of, generated, with_gaps
from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.estimation.likelihoods import likelihood_of
from prespec.imputation.pooled import estimate_pooled, pooled_regression
from prespec.imputation.rubin import pool, pooled_test
from prespec.imputation.stack import SUBJECT, completed, empty_stack
from support import data_file, reference

RACES = ["black", "other", "white"]


def births(family):
    """The six completed data sets of the reference script."""
    with data_file("birthwt").open() as file:
        read = list(csv.DictReader(file))
    numbers = {"y": "bwt" if family == "linear" else "low", "arm": "smoke", "x": "lwt"}
    columns = {name: np.array([float(row[heading]) for row in read]) for name, heading in numbers.items()}
    columns["group"] = np.array([RACES.index(row["race"]) for row in read], dtype=float)
    context, gaps = context_of(columns, family, ["arm", "x", "group"]), np.arange(0, len(read), 4)
    stack = empty_stack(context.rows, gaps, 6)
    donors = np.concatenate([(gaps + k) % len(read) for k in range(1, 7)])
    for name in ("x", "group"):
        stack[name][-len(donors) :] = columns[name][donors]
    return context.analysis, Design.of(["arm", "x", "group"], context.variables, {}), stack


@pytest.mark.parametrize("family", ["linear", "logistic"])
def test_estimates_and_tests_are_pooled_as_mice_pools_them(family):
    analysis, design, stack = births(family)
    record, expected = estimate_pooled(analysis, design, stack).result().to_json(), reference("imputation")[family]
    for key in ("estimate", "se", "df", "p", "ci_low", "fmi"):
        assert [each[key] for each in record["coefficients"].values()] == pytest.approx(expected[key], rel=1e-6)
    assert {key: record["tests"]["group"][key] for key in expected["race"]} == pytest.approx(expected["race"], rel=1e-6)
    assert record["tests"]["x"]["p"] == pytest.approx(record["coefficients"]["x"]["p"])
    assert record["fit"].get("r2") == pytest.approx(expected["r2"]) and record["fit"]["aic"] is None
    equation = pooled_regression(analysis.model, design, stack)
    assert list(equation.coefficients.values()) == pytest.approx(expected["estimate"], rel=1e-6)


def test_an_estimate_with_no_valid_error_gains_none_by_pooling():
    assert math.isnan(pool(np.array([1.0, 2.0, 3.0]), 4.0, math.nan).df)


def test_rubins_rules_by_hand():
    pooled = pool(np.array([1.0, 2.0, 3.0]), np.array([3.0, 4.0, 5.0]), math.inf)
    assert (pooled.estimate, pooled.variance, pooled.df) == pytest.approx((2, 4 + 4 / 3, 2 / 0.25**2))
    assert pooled.record()["monte_carlo_se"] == pytest.approx(math.sqrt(1 / 3))


@pytest.mark.parametrize("count", [2, 3, 20])
@pytest.mark.parametrize("df", [2, 5, 30, 1000])
def test_a_test_never_has_more_degrees_of_freedom_than_complete_data(count, df):
    estimates = np.random.default_rng(count).normal(1, 0.7, size=(count, 2))
    assert 0 < pooled_test(estimates, np.eye(2), df).df_residual < df


def test_a_singular_covariance_gives_no_test():
    assert pooled_test(np.eye(2), np.ones((2, 2)), math.inf).p is None


def test_completed_data_sets_keep_the_rows_order_and_weights():
    rows = AnalysisData.of({"x": [1, np.nan, 3, np.nan, 5]}).take(np.arange(5), np.array([1.0, 2, 3, 1, 1]))
    stack = empty_stack(rows, np.array([1, 3]), 3)
    stack["x"][3:] = [10, 11, 20, 21, 30, 31]
    assert [each["x"].tolist() for each in completed(stack)] == [[1, k, 3, k + 1, 5] for k in (10, 20, 30)]
    assert all(each.weights.tolist() == [1, 2, 3, 1, 1] for each in completed(stack))
    fold = stack.take(stack[SUBJECT] != 1)
    assert [each["x"].tolist() for each in completed(fold)] == [[1, 3, k, 5] for k in (11, 21, 31)]


def test_the_shares_of_an_imputed_row_are_not_tied_events():
    context = context_of(generated("cox", 40), "cox")
    stack, model = empty_stack(context.rows, np.arange(40), 49), context.analysis.model
    stacked, plain = (likelihood_of(model, rows).evaluate(np.empty(0), rows["x"]) for rows in (stack, context.rows))
    assert stacked.loglik == pytest.approx(plain.loglik)


def test_an_imputation_that_cannot_be_fitted_fails_the_analysis():
    context = context_of(with_gaps(generated("logistic"), "x"), "logistic")
    stack = empty_stack(context.rows, np.arange(200), 3)
    stack["x"][:] = np.random.default_rng(1).normal(size=600)
    stack["x"][200:400] = stack["y"][200:400]
    with pytest.raises(FitFailure, match="Imputation 2 of 3 gave no estimate") as failure:
        estimate_pooled(context.analysis, Design.of(["x"], context.variables, {}), stack)
    assert failure.value.cause == "separation"
