"""Cluster-robust errors, against clubSandwich and algebra."""

import numpy as np
import pytest
from pytest import approx

from model_cases import BIRTHS, CASES, case, estimated, prepared
from prespec.errors import FitFailure
from prespec.estimation import clusters
from prespec.estimation.design import Design
from prespec.estimation.estimators import estimate_model
from prespec.plan.schema.variables import Variable
from support import reference

R = reference("clusters")
LINEAR = CASES["linear"][1]


def column(result, key):
    return [getattr(each, key) for each in result.coefficients.values()]


@pytest.mark.parametrize(
    ("name", "family", "cluster"),
    [
        *((family, family, BIRTHS["age"]) for family in ("linear", "logistic", "poisson")),
        ("few", "linear", BIRTHS["age"] % 5),
        ("by_row", "linear", np.arange(len(BIRTHS))),
    ],
)
def test_errors_degrees_of_freedom_and_joint_tests_are_clubsandwichs(name, family, cluster):
    result = estimated(BIRTHS.replace({"site": cluster}), **CASES[family][1], cluster="site").result()
    for key in ("se", "df", "p"):
        assert column(result, key) == approx(R[name][key], rel=1e-5)
    assert {key: getattr(result.tests["group"], key) for key in R[name]["group"]} == approx(R[name]["group"], rel=1e-5)
    overall, expected = result.fit.overall, R[name]["overall"]
    if expected["df_residual"] > 0:
        assert {key: getattr(overall, key) for key in expected} == approx(expected, rel=1e-5)
    else:
        assert overall.p is None
    if family != "linear":
        assert column(result, "se") == approx(R[name]["glm_se"], rel=0.02)


def test_the_clusters_own_effects_have_no_errors_but_other_terms_do():
    analysis, design, rows = prepared(BIRTHS.replace({"site": BIRTHS["age"] % 6}), **LINEAR, cluster="site")
    variables = design.variables | {"site": Variable(type="categorical", levels=list("012345"))}
    result = estimate_model(analysis, Design.of([*design.terms, "site"], variables, {}), rows).result()
    for key in ("se", "df"):
        assert column(result, key)[1:5] == approx(R["with_effects"][key][1:5], rel=1e-5)
        assert set(column(result, key)[5:]) == {None}
    assert result.tests["site"].p is None


def test_equal_clusters_in_equal_arms_give_the_t_test_of_their_means():
    from scipy.stats import ttest_ind

    site = np.arange(180) // 30
    rows = BIRTHS.take(np.arange(180)).replace({"site": site, "smoke": site % 2})
    found = estimated(rows, family="linear", outcome="lwt", exposure="smoke", cluster="site").coefficient_table["smoke"]
    means = rows["lwt"].reshape(6, 30).mean(axis=1)
    assert (found.df, found.p) == approx((4, ttest_ind(means[1::2], means[::2]).pvalue))


def test_an_ordinal_outcome_of_two_levels_is_corrected_as_a_logistic_one():
    logistic, ordinal = (case("logistic", family=family, cluster="age").result() for family in ("logistic", "ordinal"))
    for key in ("se", "df"):
        assert column(ordinal, key) == approx(column(logistic, key)[1:], rel=1e-6)


@pytest.mark.parametrize("name", ["efron", "negative_binomial", "ordinal"])
def test_many_clusters_need_little_correction(name):
    rows, model = CASES[name]
    rows = rows.replace({"site": np.arange(len(rows)) // 2})
    corrected, plain = (estimated(rows, **model, cluster="site", cluster_errors=each) for each in ("cr2", "sandwich"))
    ratio = np.divide(column(corrected.result(), "se"), column(plain.result(), "se"))
    assert ratio.min() > 1 and np.median(ratio) < 1.05


@pytest.mark.parametrize("name", CASES)
def test_an_arm_of_one_cluster_is_refused(name):
    rows, model = CASES[name]
    site = np.arange(len(rows)) % 12
    rows = rows.replace({"site": site, "arm": site == 0})
    with pytest.raises(FitFailure, match="no valid standard error for arm"):
        estimated(rows, **model | {"terms": []}, exposure="arm", cluster="site").result()


def test_a_joint_test_that_is_too_large_to_compute_exactly_is_close(monkeypatch):
    monkeypatch.setattr(clusters, "LARGEST_EXACT_TEST", 0)
    found = case("linear", cluster="age").result().tests["group"]
    assert found.df_residual == approx(R["linear"]["group"]["df_residual"], rel=0.15)
