"""Separation, singular designs, exact fits and other data that must not give a wrong number."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog
from scipy.special import expit

from model_cases import BIRTHS, case, estimated, prepared
from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.checks import check_model
from prespec.estimation.diagnostics.diagnose import diagnose
from prespec.estimation.estimators import estimate_model
from prespec.estimation.fitting import fit_regression
from prespec.families.ordinal.proportional_odds import proportional_odds

TABLE = AnalysisData.of(
    {"smoke": [0] * 10 + [1] * 4, "y": [1] * 3 + [0] * 11, "t": range(1, 15)}, {"smoke": ("No", "Yes")}
)


def cautions(rows, **model):
    analysis, design, _ = prepared(rows, **model)
    estimate = estimate_model(analysis, design, rows)
    estimate.result()
    return [each.check for each in diagnose(analysis, estimate).checks if each.outcome == "caution"]


@pytest.mark.parametrize("family", ["logistic", "poisson", "negative_binomial", "cox"])
def test_separation_names_the_level(family):
    with pytest.raises(FitFailure, match="all 4 with smoke = Yes have y = 0"):
        estimated(TABLE, family=family, outcome="y", terms=["smoke"], time="t" if family == "cox" else None)


def test_separation_is_found_exactly_when_a_linear_programme_finds_it():
    rng, verdicts = np.random.default_rng(3), []
    for _ in range(150):
        X = np.column_stack([np.ones(20), rng.normal(size=20), rng.lognormal(0, 2, 20), np.arange(20) < 4])
        y = 1.0 * (rng.random(20) < expit(2 * X[:, 1]))
        signed = X * (2 * y - 1)[:, None]
        separated = linprog(-signed.sum(axis=0), -signed, np.zeros(20), bounds=(-1, 1)).fun < -1e-7
        rows = AnalysisData.of({"y": y, "a": X[:, 1], "b": X[:, 2], "c": X[:, 3]})
        try:
            cause = not estimated(rows, family="logistic", outcome="y", terms=["a", "b", "c"]).result()
        except FitFailure as failure:
            cause = failure.cause == "separation"
        verdicts.append(separated)
        assert cause == separated
    assert 20 < sum(verdicts) < 130


def test_ordinal_separation_is_found_exactly_when_a_linear_programme_finds_it():
    rng, level, verdicts = np.random.default_rng(4), np.arange(12) // 4, []
    for _ in range(80):
        X = np.column_stack([level + rng.normal(0, 0.6, 12), rng.permutation(12) < 3])
        # Along a direction that separates, no row moves towards either of its cut-points.
        gaps = [np.column_stack([np.tile(np.eye(2)[cut], (12, 1)), -X]) for cut in range(2)]
        signed = np.vstack([gaps[0][level == 0], -gaps[0][level == 1], gaps[1][level == 1], -gaps[1][level == 2]])
        verdicts.append(linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), bounds=(-1, 1)).fun < -1e-7)
        rows = AnalysisData.of({"y": level, "a": X[:, 0], "b": X[:, 1]}, {"y": ("low", "middle", "high")})
        if verdicts[-1]:
            with pytest.raises(FitFailure, match=r"^Separation.*Merge sparse levels or remove the term\.$"):
                estimated(rows, family="ordinal", outcome="y", terms=["a", "b"])
        else:
            assert estimated(rows, family="ordinal", outcome="y", terms=["a", "b"]).result().fit.second_fit
    assert 10 < sum(verdicts) < 70


def test_proportional_odds_agrees_with_sas_on_the_cheese_tasting_data():
    """McCullagh and Nelder's table, which is the ordinal example of PROC LOGISTIC's manual."""
    table = [
        [0, 0, 1, 7, 8, 8, 19, 8, 1],
        [6, 9, 12, 11, 7, 6, 1, 0, 0],
        [1, 1, 6, 8, 23, 7, 5, 1, 0],
        [0, 0, 0, 1, 3, 7, 14, 16, 11],
    ]
    additive, rating = np.divmod(np.repeat(np.arange(36), np.ravel(table)), 9)
    columns = {"y": rating, "a": additive == 0, "b": additive == 1, "c": additive == 2}
    fit = estimated(
        AnalysisData.of(columns, {"y": tuple("123456789")}), family="ordinal", outcome="y", terms=list("abc")
    ).fit
    assert proportional_odds(fit).overall.to_json() == approx({"statistic": 17.2866, "df": 21, "p": 0.6936}, abs=5e-4)


def test_a_vanishing_count_raises_no_false_alarm_in_the_second_fit():
    rows = AnalysisData.of({"y": [0, 0, 3, 0, 1, 9, 2, 30], "x": [-80, 0, 0, 1, 1, 2, 2, 3]})
    estimate = estimated(rows, family="negative_binomial", outcome="y", terms=["x"])
    assert estimate.fit.expected[0] < 1e-20
    assert estimate.result().fit.second_fit.differences["estimates"] < 1e-4


def test_firth_adds_a_half_to_each_cell_of_a_table_and_is_logged():
    analysis, design, rows = prepared(TABLE, family="logistic", outcome="y", terms=["smoke"], on_separation="firth")
    log = []
    assert fit_regression(analysis.model, design, rows, log).slopes[0] == approx(np.log(0.5 / 4.5 * 7.5 / 3.5))
    assert [decision.topic for decision in log] == ["fallback"]

    def profile(slope):
        first = np.linspace(-6, 4, 20001)
        p, q = expit(first), expit(first + slope)
        return np.max(3.5 * np.log(p) + 7.5 * np.log1p(-p) + 0.5 * np.log(q) + 4.5 * np.log1p(-q))

    result = estimate_model(analysis, design, rows).result()
    found = result.coefficients["smoke"]
    deviances = [2 * (profile(found.estimate) - profile(at)) for at in (found.ci_low, found.ci_high, 0)]
    assert deviances == approx([3.841459, 3.841459, result.tests["smoke"].statistic], abs=1e-4)


def test_a_singular_design_is_refused_but_can_be_checked():
    inputs = prepared(BIRTHS.replace({"kg": BIRTHS["lwt"] / 2.2}), family="linear", outcome="bwt", terms=["lwt", "kg"])
    with pytest.raises(FitFailure, match="kg is determined by lwt"):
        estimate_model(*inputs)
    assert check_model(*inputs)[-1].outcome == "caution"


@pytest.mark.parametrize(("exposed_clusters", "outcome"), [(1, "caution"), (2, "passed")])
def test_a_level_within_one_cluster_raises_a_caution_however_many_clusters_there_are(exposed_clusters, outcome):
    ward = np.arange(len(BIRTHS)) % 40
    rows = BIRTHS.replace({"ward": ward, "smoke": ward < exposed_clusters})
    check = check_model(*prepared(rows, family="linear", outcome="bwt", terms=["smoke"], cluster="ward"))[-1]
    assert (check.check, check.outcome) == ("Clusters", outcome)


def test_an_exact_polynomial_is_recovered_with_a_caution():
    x = np.arange(21.0)
    rows = AnalysisData.of({"x": x, "y": sum(x**power for power in range(6))})
    model = {"family": "linear", "outcome": "y", "terms": ["x"], "shape": {"x": {"degree": 5}}}
    assert estimated(rows, **model).coefficients == approx(np.ones(6), rel=1e-7)
    assert cautions(rows, **model) == ["Exact fit"]


def test_counts_with_too_little_or_too_much_dispersion():
    rng = np.random.default_rng(4)
    rows = AnalysisData.of(
        {"x": rng.normal(size=300), "tight": rng.binomial(6, 0.5, 300), "wide": rng.geometric(0.2, 300)}
    )
    assert cautions(rows, family="negative_binomial", outcome="tight", terms=["x"]) == ["Overdispersion"]
    assert "Overdispersion" in cautions(rows, family="poisson", outcome="wide", terms=["x"])
    assert cautions(rows, family="poisson", outcome="tight", terms=["x"]) == []


def test_a_modified_exposure_is_given_at_each_quartile():
    estimate = case("logistic", exposure="smoke", terms=["age", "age:smoke"])
    slopes, comparisons = estimate.coefficient_table, estimate.exposure_effect().comparisons
    assert [each.at for each in comparisons] == [{"age": 19}, {"age": 23}, {"age": 26}]
    assert comparisons[1].estimate == approx(slopes["smoke"].estimate + 23 * slopes["age:smoke"].estimate)
    assert estimate.exposure_effect().test.df == 2
