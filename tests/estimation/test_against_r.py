"""Every family's estimates, errors, tests and diagnostics, against R's."""

from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from pytest import approx

from model_cases import BIRTHS, CASES, GBSG, case, prepared
from prespec.data.analysis_data import AnalysisData
from prespec.estimation.collinearity import inflation_factors
from prespec.estimation.diagnostics.survival_curves import event_curves
from prespec.estimation.kaplan_meier import kaplan_meier
from prespec.estimation.splines import place_knots
from prespec.plan.load import parse_plan
from support import reference

R = reference("fits")
WITH_TABLES = ["linear", "logistic", "poisson", "efron", "breslow"]


def column(results, key):
    return [getattr(each, key) for each in results.values()]


@pytest.mark.parametrize("name", WITH_TABLES)
def test_coefficients_and_term_tests(name):
    result = case(name).result()
    for key in ("estimate", "se", "ci_low", "p"):
        assert column(result.coefficients, key) == approx(R[name][key], rel=1e-5)
    assert column(result.tests, "p") == approx(R[name]["term_p"], rel=1e-5)
    assert (result.fit.loglik, result.fit.aic) == approx((R[name]["loglik"], R[name]["aic"]))


@pytest.mark.parametrize("name", [*WITH_TABLES, "negative_binomial"])
def test_robust_errors(name):
    assert column(case(name, standard_errors="robust").coefficient_table, "se") == approx(R[name]["robust"], rel=1e-5)


@pytest.mark.parametrize("name", WITH_TABLES)
def test_cluster_robust_errors(name):
    plain = case(name, cluster="age", cluster_errors="sandwich")
    assert column(plain.coefficient_table, "se") == approx(R[name]["cluster"], rel=1e-5)


def test_negative_binomial_estimates_its_dispersion():
    result, expected = case("negative_binomial").result(), R["negative_binomial"]
    assert column(result.coefficients, "estimate") == approx(expected["estimate"], rel=1e-5)
    assert (result.fit.theta, result.fit.loglik) == approx((expected["theta"], expected["loglik"]))


def test_ordinal():
    estimate, robust = case("ordinal"), case("ordinal", standard_errors="robust")
    assert estimate.coefficients == approx(R["ordinal"]["estimate"], abs=1e-5)
    assert np.sqrt(estimate.covariance.diagonal()) == approx(R["ordinal"]["se"], rel=1e-3)
    assert np.sqrt(robust.covariance.diagonal()) == approx(R["ordinal"]["robust"], rel=1e-3)


@pytest.mark.parametrize("name", ["linear", "logistic", "poisson"])
def test_influence(name):
    influence = case(name).influence
    assert influence.cooks_distance().max() == approx(R[name]["cooks"], rel=1e-5)
    assert influence.leverage.max() == approx(R[name]["leverage"], rel=1e-5)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox_diagnostics_and_baseline(ties):
    estimate, expected = case(ties), R[ties]
    found = estimate.assumptions(plots=True).proportional_hazards
    assert [*column(found.terms, "statistic"), found.overall.statistic] == approx(expected["zph"], rel=1e-5)
    assert [max(plot.private.y) for plot in found.plots.values()] == approx(expected["schoenfeld"], rel=1e-5)
    for kind, values in estimate.residuals().items():
        assert [values.min(), values.max()] == approx(expected[kind], rel=1e-5)
    patient = AnalysisData.of({"hormon": [0], "nodes": [3], "grade": [1], "meno": [1]})
    assert estimate.predict(patient, 36).expected[0] == approx(expected["risk"])


def test_kaplan_meier():
    curve, expected = kaplan_meier(GBSG["months"], GBSG["status"]), R["kaplan_meier"]
    steps, (low, high) = np.searchsorted(curve.times, [12, 60], side="right") - 1, curve.limits(0.95)
    assert curve.at([12, 60]) == approx(expected["survival"])
    assert [*low[steps], *high[steps]] == approx(expected["low"] + expected["high"])
    median = event_curves(case("efron").fit.model, GBSG, 0.95).kaplan_meier.curves["All"].median
    assert [median.estimate, median.ci_low] == expected["median"]


def test_variance_inflation():
    _, design, rows = prepared(BIRTHS, **CASES["linear"][1])
    assert column(inflation_factors(design, rows), "gvif") == approx(R["gvif"])


@pytest.mark.parametrize("name", R["knots"])
def test_knots_are_those_of_rms(name):
    weight = BIRTHS["lwt"]
    samples = {"plain": weight, "small": weight[:40], "ties": GBSG["nodes"], "heap": GBSG["pgr"], "few": BIRTHS["ftv"]}
    samples["half_tied"] = np.maximum(weight, 125) - 4 * (weight == 130)
    for count, expected in zip((3, 4, 5), R["knots"][name], strict=True):
        assert place_knots(samples[name], np.ones(len(samples[name]), int), count) == approx(expected)


@pytest.mark.parametrize(
    ("kind", "stated", "errors"),
    [("binary", "", "robust"), ("binary", ", standard_errors: model", "model"), ("count", "", "by_dispersion")],
)
def test_a_poisson_model_of_a_binary_outcome_has_robust_errors_by_default(kind, stated, errors):
    text = f"""
        prespec: 1
        id: risks
        title: Risks
        intent: explanation
        data: {{study: {{path: births.csv}}}}
        variables: {{low: {{type: {kind}}}, smoke: {{type: binary}}}}
        model: {{family: poisson, outcome: low, exposure: smoke{stated}}}
    """
    assert parse_plan(dedent(text), Path("plan.yaml")).plan.top_level.model.standard_errors == errors
