"""Imputed values recover what complete data would have shown."""

import csv

import numpy as np
import pytest

from imputation.incomplete import FAMILIES, context_of, generated, with_gaps
from prespec.errors import FitFailure
from prespec.imputation.linear import draw_linear
from prespec.imputation.matching import Donors
from prespec.imputation.multinomial import draw_levels
from prespec.imputation.pooled import estimate_pooled
from prespec.imputation.stack import completed
from support import data_file, reference


def slopes(study, *arguments, **options):
    return context_of(study, *arguments, **options).fit().regression.coefficients


def test_a_cox_model_agrees_with_mice():
    with data_file("pbc").open() as file:
        read = list(csv.DictReader(file))
    study = {name: [float(row[name].replace("NA", "") or "nan") for row in read] for name in read[0]}
    terms = ["age", "logbili", "albumin", "copper", "ascites", "protime"]
    variables = {name: {"type": "binary" if name == "ascites" else "continuous"} for name in terms}
    context = context_of(
        study | {"y": study["dead"]},
        "cox",
        terms,
        variables,
        missing={"imputations": 60, "iterations": 4, "predictors": "matching"},
    )
    fitted, expected = context.fit(), reference("imputation")["liver"]
    found = estimate_pooled(context.analysis, fitted.regression.design, fitted.rows).coefficient_table.values()
    for each, estimate, se in zip(found, expected["estimate"], expected["se"], strict=True):
        assert abs(each.estimate - estimate) < 0.3 * se and each.se == pytest.approx(se, rel=0.12)


def test_imputation_removes_the_bias_of_complete_cases():
    def signal(study):
        return study["x"] + study["arm"] + 1.5 * (study["group"] == 2)

    whole, terms = generated(n=10_000, signal=signal), ["x", "arm", "group"]
    gapped = with_gaps(whole, *terms, cause="y")
    kept = ~np.isnan([gapped[name] for name in terms]).any(axis=0)
    truth = slopes(whole, terms=terms)
    assert slopes(gapped, terms=terms, missing={"iterations": 8}) == pytest.approx(truth, abs=0.08)
    assert slopes({name: column[kept] for name, column in whole.items()}, terms=terms)["x"] < truth["x"] - 0.1


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("lacking", ["x", "arm"])
def test_a_product_is_not_flattened(family, lacking):
    whole = generated(family, 2500, lambda study: study["x"] * (1.2 * study["arm"] - 0.6))
    options = {"terms": ["x", "arm", "x:arm"], "missing": {"imputations": 2, "iterations": 6}}
    found, truth = (
        slopes(study, family, **options)["x:arm"] for study in (with_gaps(whole, lacking, share=0.4), whole)
    )
    assert found == pytest.approx(truth, rel=0.17)  # ignoring it would lose about 40%


@pytest.mark.parametrize("lacking", ["x", "arm", "y"])
def test_a_rate_ratio_is_not_flattened(lacking):
    rng, whole = np.random.default_rng(2), generated(n=2500)
    whole["time"] = rng.lognormal(-whole["arm"])
    whole["y"] = rng.poisson(whole["time"] * np.exp(0.5 * whole["x"] + 0.5 * whole["arm"])) * 1.0
    options = {"terms": ["x", "arm"], "model": {"time": "time"}, "missing": {"imputations": 2, "iterations": 10}}
    found = slopes(with_gaps(whole, lacking, share=0.4, cause="time"), "poisson", **options)
    assert found == pytest.approx(slopes(whole, "poisson", **options), abs=0.04)  # linear matching loses about 0.1


def test_missing_person_time_is_imputed_from_the_counts():
    rng, whole = np.random.default_rng(3), generated(n=2500)
    whole["time"] = rng.lognormal(0.3 * whole["x"], 0.7)
    whole["y"] = rng.poisson(whole["time"] * np.exp(0.6 * whole["x"] + 0.4 * whole["z"])) * 1.0
    gapped = with_gaps(whole, "time")
    context = context_of(gapped, "poisson", model={"time": "time"}, missing={"imputations": 2, "iterations": 10})
    draws = context.final_strategy.impute(context.rows, rng, None).draws["time"]
    # A count of y fixes its log time to about 1 / sqrt(y), and a draw adds as much again.
    y, error = whole["y"][draws.at], np.log(draws.values / whole["time"][draws.at])
    assert np.sqrt(np.mean((error**2 * y / 2)[:, y >= 8])) == pytest.approx(1, abs=0.2)


def test_overdispersed_counts_are_imputed_alike_whichever_family_analyses_them():
    study, terms = with_gaps(generated("negative_binomial"), "x", "y"), ["x", "arm", "x:arm"]
    poisson, wider = (context_of(study, family, terms).fit().rows for family in ("poisson", "negative_binomial"))
    assert np.array_equal(poisson.values, wider.values)


def test_a_risk_ratio_is_imputed_for_with_the_likelihood_of_a_binary_outcome():
    study, options = with_gaps(generated("logistic"), "x"), {"variables": {"y": {"type": "binary"}}}
    poisson, logistic = (
        context_of(study, family, ["x", "arm", "x:arm"], **options).fit().rows for family in ("poisson", "logistic")
    )
    assert np.array_equal(poisson.values, logistic.values)


def test_an_outlying_predictor_gives_no_vast_count():
    study = with_gaps(generated("poisson"), "y")
    study["x"][np.isnan(study["y"]).argmax()] = 100
    context = context_of(study, "poisson", ["z"], missing={"auxiliary": ["x"]})
    assert context.fit().rows["y"].max() < 40 * np.nanmax(study["y"])


def test_a_curve_is_not_flattened_and_has_the_observed_knots():
    whole = generated(n=2000, signal=lambda study: study["x"] ** 2, seed=2)
    gapped, options = with_gaps(whole, "x", share=0.4), {"missing": {"iterations": 8}}
    assert slopes(gapped, model={"shape": {"x": {"degree": 2}}}, **options)["x^2"] == pytest.approx(1, abs=0.06)
    design = context_of(gapped, model={"shape": {"x": {"spline": 3}}}).fit().regression.design
    assert design.knots["x"] == pytest.approx(np.nanquantile(gapped["x"], [0.1, 0.5, 0.9]))


def test_a_subgroups_effect_survives_a_missing_outcome():
    whole = generated(n=2000, signal=lambda study: 3 * study["arm"] * (study["group"] == 1))
    options = {"model": {"exposure": "arm"}, "effects": {"subgroups": ["group"]}}
    rows = context_of(with_gaps(whole, "y", share=0.5), **options).fit().rows
    treated = rows.take((rows["arm"] == 1) & (rows["group"] == 1))
    assert np.average(treated["y"], weights=treated.weights) == pytest.approx(3, abs=0.25)


def test_matching_fills_only_gaps_and_only_with_values_that_occur():
    study = with_gaps(generated(), "x", "group", "y", "noise")
    missing = {"auxiliary": ["noise"], "outcome": "matching", "predictors": "matching"}
    for rows in completed(context_of(study, terms=["x", "group"], missing=missing).fit().rows):
        for name in ("x", "group", "y"):
            seen = ~np.isnan(study[name])
            assert (rows[name][seen] == study[name][seen]).all() and np.isin(rows[name], study[name]).all()
        assert np.array_equal(rows["noise"], study["noise"], equal_nan=True)


def test_a_derived_variable_follows_its_imputed_source():
    study = with_gaps(generated(), "x")
    study["high"] = np.where(np.isnan(study["x"]), np.nan, study["x"] > 0.4)
    variables = {
        "doubled": {"type": "continuous", "from": "2 * x"},
        "high": {"type": "binary", "from": "doubled > 0.8"},
    }
    fitted = context_of(study, terms=["x", "high"], variables=variables).fit([])
    assert (fitted.rows["high"] == (fitted.rows["x"] > 0.4)).all()
    assert fitted.details.imputation.variables["high"].method == "recomputed"


def test_a_derivation_with_no_value_is_reported():
    study = generated()
    study = with_gaps(study, "x") | {"z": study["x"] + np.abs(study["noise"]) / 100}
    study["gap"] = np.log(study["z"] - study["x"])
    with pytest.raises(FitFailure, match="gap has no value for some imputed values of x, z"):
        context_of(
            study, terms=["x", "z", "gap"], variables={"gap": {"type": "continuous", "from": "log(z - x)"}}
        ).fit()


@pytest.mark.parametrize(
    ("change", "n", "lacking", "safeguard"),
    [
        (lambda study: {"noise": 2 * study["z"]}, 200, "x", "determined by the others"),
        (lambda study: {"arm": (study["noise"] > 0) * 1.0}, 200, "arm", "separated"),
        (lambda study: {}, 10, "x", "too few observed values"),
    ],
)
def test_safeguards_are_logged(change, n, lacking, safeguard):
    study, log = generated(n=n), []
    study = with_gaps(study | change(study), lacking)
    fitted = context_of(study, terms=["x", "z", "arm"], missing={"auxiliary": ["noise"]}).fit(log)
    assert [each.details["variable"] for each in log if safeguard in each.choice] == [lacking]
    assert fitted.details.checks[-1].check == "Imputation models" and fitted.details.checks[-1].is_caution
    assert np.isfinite(fitted.regression.slopes).all()


def test_chains_that_have_not_settled_raise_a_caution():
    study = generated(n=400)
    study["z"] = study["x"] + 0.1 * study["noise"]
    # Each mostly copies the other's random start, so the outcome pulls them into place only slowly.
    gaps = study["y"] > 0
    study |= {name: np.where(gaps, np.nan, study[name]) for name in ("x", "z")}
    check = context_of(study, missing={"imputations": 20, "iterations": 6}).fit([]).details.checks[0]
    assert check.outcome == "caution" and "Raise missing.iterations" in check.message
    assert context_of(with_gaps(generated(), "x", "z")).fit([]).details.checks[0].outcome == "passed"


def test_variables_that_are_never_seen_together_raise_a_caution():
    study = generated()
    study["x"][::2] = study["z"][1::2] = np.nan
    assert any("No row has both x and z" in each.message for each in context_of(study).fit([]).details.checks)


def test_a_variable_that_is_never_observed_cannot_be_imputed():
    with pytest.raises(FitFailure, match="x is missing in every row"):
        context_of(generated() | {"x": np.full(200, np.nan)}).fit()


def test_donors_are_the_nearest_by_brute_force():
    rng = np.random.default_rng(1)
    predicted, targets = rng.normal(size=60), rng.normal(0, 2, size=30)
    drawn = Donors(predicted, None, 5, rng).draw(targets, rng, 200)
    for target, donors in zip(targets, drawn.T, strict=True):
        assert set(donors) == set(np.argsort(np.abs(predicted - target))[:5])


def test_equal_donors_are_all_used_in_proportion_to_their_counts():
    rng, counts = np.random.default_rng(1), np.array([1.0, 3.0] * 20)
    drawn = np.concatenate([Donors(np.zeros(40), counts, 5, rng).draw(np.zeros(50), rng)[0] for _ in range(100)])
    assert len(set(drawn)) == 40 and np.mean(drawn % 2) == pytest.approx(0.75, abs=0.03)


def test_parameter_draws_have_the_estimates_covariance_and_count_weights_as_copies():
    rng = np.random.default_rng(1)
    X, counts = np.column_stack([np.ones(300), rng.normal(size=300)]), rng.integers(1, 4, size=300)
    y, copies = X[:, 1] + rng.normal(size=300), np.repeat(np.arange(300), counts)
    draws = np.array([draw_linear(X, np.arange(2), y, counts * 1.0, rng).drawn for _ in range(600)])
    estimate, (error,), *_ = np.linalg.lstsq(X[copies], y[copies])
    variances = np.linalg.inv(X[copies].T @ X[copies]).diagonal() * error / (len(copies) - 2)
    assert draws.mean(axis=0) == pytest.approx(estimate, abs=0.01)
    assert draws.var(axis=0) == pytest.approx(variances, rel=0.2)


def test_a_multinomial_draw_has_the_known_mean_and_variance_of_log_odds():
    rng, counts = np.random.default_rng(1), np.tile([50.0, 100, 25], 4)
    indicators, flat = np.tile(np.eye(3)[1:], 4), np.array([1e-9])
    draws = np.array(
        [draw_levels(np.ones((12, 1)), indicators, counts, flat, None, rng).drawn[:, 0] for _ in range(600)]
    )
    assert draws.mean(axis=0) == pytest.approx(np.log([2, 0.5]), abs=0.02)
    assert np.cov(draws.T) == pytest.approx(1 / 200 + np.diag([1 / 400, 1 / 100]), rel=0.25)
