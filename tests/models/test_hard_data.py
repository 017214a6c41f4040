"""Separation, singular designs, exact fits and other data that must not give a wrong number."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog
from scipy.special import expit

from model_cases import BIRTHS, case, estimated, prepared
from prespec.data.rows import Rows
from prespec.errors import FitFailure
from prespec.models.checks import check_model
from prespec.models.diagnostics.diagnose import diagnose
from prespec.models.diagnostics.proportional_odds import proportional_odds
from prespec.models.estimate import estimate_model
from prespec.models.fitting import fit_regression

TABLE = Rows.of({"smoke": [0] * 10 + [1] * 4, "y": [1] * 3 + [0] * 11, "t": range(1, 15)}, {"smoke": ("No", "Yes")})


def cautions(rows, **model):
    analysis, design, _ = prepared(rows, **model)
    estimate = estimate_model(analysis, design, rows)
    estimate.record()
    return [each["check"] for each in diagnose(analysis, estimate, rows)["checks"] if each["outcome"] == "caution"]


@pytest.mark.parametrize("family", ["logistic", "poisson", "negative_binomial", "cox"])
def test_separation_names_the_level(family):
    with pytest.raises(FitFailure, match="all 4 rows with smoke = Yes have y = 0"):
        estimated(TABLE, family=family, outcome="y", terms=["smoke"], time="t" if family == "cox" else None)


def test_separation_is_found_exactly_when_a_linear_programme_finds_it():
    rng, verdicts = np.random.default_rng(3), []
    for _ in range(150):
        X = np.column_stack([np.ones(20), rng.normal(size=20), rng.lognormal(0, 2, 20), np.arange(20) < 4])
        y = 1.0 * (rng.random(20) < expit(2 * X[:, 1]))
        signed = X * (2 * y - 1)[:, None]
        separated = linprog(-signed.sum(axis=0), -signed, np.zeros(20), bounds=(-1, 1)).fun < -1e-7
        rows = Rows.of({"y": y, "a": X[:, 1], "b": X[:, 2], "c": X[:, 3]})
        try:
            cause = not estimated(rows, family="logistic", outcome="y", terms=["a", "b", "c"]).record()
        except FitFailure as failure:
            cause = failure.cause == "separation"
        verdicts.append(separated)
        assert cause == separated
    assert 20 < sum(verdicts) < 130


def test_firth_adds_a_half_to_each_cell_of_a_table_and_is_logged():
    analysis, design, rows = prepared(TABLE, family="logistic", outcome="y", terms=["smoke"], on_separation="firth")
    log = []
    assert fit_regression(analysis.model, design, rows, log).slopes[0] == approx(np.log(0.5 / 4.5 * 7.5 / 3.5))
    assert [decision.topic for decision in log] == ["fallback"]

    def profile(slope):
        first = np.linspace(-6, 4, 20001)
        p, q = expit(first), expit(first + slope)
        return np.max(3.5 * np.log(p) + 7.5 * np.log1p(-p) + 0.5 * np.log(q) + 4.5 * np.log1p(-q))

    record = estimate_model(analysis, design, rows).record()
    found = record["coefficients"]["smoke"]
    deviances = [2 * (profile(found["estimate"]) - profile(at)) for at in (found["ci_low"], found["ci_high"], 0)]
    assert deviances == approx([3.841459, 3.841459, record["tests"]["smoke"]["statistic"]], abs=1e-4)


def test_a_singular_design_is_refused_but_can_be_checked():
    inputs = prepared(BIRTHS.replace({"kg": BIRTHS["lwt"] / 2.2}), family="linear", outcome="bwt", terms=["lwt", "kg"])
    with pytest.raises(FitFailure, match="kg is determined by lwt"):
        estimate_model(*inputs)
    assert check_model(*inputs)[-1]["outcome"] == "caution"


def test_an_exact_polynomial_is_recovered_with_a_caution():
    x = np.arange(21.0)
    rows = Rows.of({"x": x, "y": sum(x**power for power in range(6))})
    model = {"family": "linear", "outcome": "y", "terms": ["x"], "shape": {"x": {"degree": 5}}}
    assert estimated(rows, **model).parameters == approx(np.ones(6), rel=1e-7)
    assert cautions(rows, **model) == ["Exact fit"]


def test_counts_with_too_little_or_too_much_dispersion():
    rng = np.random.default_rng(4)
    rows = Rows.of({"x": rng.normal(size=300), "tight": rng.binomial(6, 0.5, 300), "wide": rng.geometric(0.2, 300)})
    assert cautions(rows, family="negative_binomial", outcome="tight", terms=["x"]) == ["Overdispersion"]
    assert "Overdispersion" in cautions(rows, family="poisson", outcome="wide", terms=["x"])
    assert cautions(rows, family="poisson", outcome="tight", terms=["x"]) == []


def test_proportional_odds_in_one_table_is_pearsons_lack_of_fit():
    fit = case("ordinal", terms=["smoke"]).fit
    observed = np.histogram2d(BIRTHS["smoke"], BIRTHS["band"], (2, 4))[0]
    expected = fit.regression.predict(Rows.of({"smoke": [0, 1]})).expected * observed.sum(axis=1)[:, None]
    found = proportional_odds(fit)["global"]
    assert (found["statistic"], found["df"]) == approx((np.sum((observed - expected) ** 2 / expected), 2))


def test_a_modified_exposure_is_given_at_each_quartile():
    record = case("logistic", exposure="smoke", terms=["age", "age:smoke"]).record()
    slopes, comparisons = record["coefficients"], record["exposure"]["comparisons"]
    assert [each["at"] for each in comparisons] == [{"age": 19}, {"age": 23}, {"age": 26}]
    assert comparisons[1]["estimate"] == approx(slopes["smoke"]["estimate"] + 23 * slopes["age:smoke"]["estimate"])
    assert record["exposure"]["test"]["df"] == 2
