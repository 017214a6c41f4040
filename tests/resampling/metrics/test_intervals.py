"""The intervals' formulas, and the inputs that once gave a wrong number. Coverage is measured in tests/calibration."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest, t

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure, Refusal
from prespec.estimation.kaplan_meier import kaplan_meier
from prespec.estimation.regression import Prediction
from prespec.resampling.apparent import apparent_performance, assess_frozen
from prespec.resampling.cross_validation import CrossValidationScheme
from prespec.resampling.leave_out import LeaveOutScheme
from prespec.resampling.metrics.cohort import Cohort
from prespec.resampling.metrics.intervals import scale_of, with_interval
from prespec.resampling.metrics.sample import FOLD
from prespec.resampling.metrics.scorer import StandardError
from prespec.resampling.metrics.standard_errors import jackknife
from prespec.resampling.optimism import BootstrapScheme
from prespec.strategy.context import Context

FOREST = "averaging: {candidates: [{id: plain, method: regression}, {id: trees, method: forest}]}"


def simulated(studies, columns, sections):
    """A logistic model of y on every column named x..."""
    terms = [name for name in columns if name.startswith("x")]
    variables = ", ".join(f"{name}: {{type: continuous}}" for name in terms)
    study = f"""
data: {{study: {{path: study.csv}}}}
variables: {{y: {{type: binary}}, site: {{type: count}}, {variables}}}
model: {{family: logistic, outcome: y, terms: [{", ".join(terms)}]}}"""
    plan = studies.plan(study, sections)
    return Context(plan, plan.top_level, AnalysisData.of(columns, {"y": ("0", "1")}))


@given(
    name=st.sampled_from(["c_index", "brier", "r2", "rmse", "observed_expected", "net_benefit[0.5]"]),
    estimate=st.floats(0, 1),
    error=st.builds(StandardError, st.floats(1e-6, 50), st.floats(1, 500), st.floats(-1, 1)),
    wald=st.booleans(),
)
def test_limits_hold_the_estimate_and_stay_in_the_range(name, estimate, error, wald):
    found, scale = with_interval(name, estimate, error, 0.95, wald), scale_of(name)
    assert scale.least <= found.ci_low <= estimate <= found.ci_high <= scale.most


def test_the_skewed_interval_of_a_rare_proportion_is_wilsons():
    y = np.arange(100_000) < 7
    found = with_interval("observed_expected", y.mean(), StandardError.of((y - y.mean()) / len(y), skewed=True), 0.95)
    assert (found.ci_low, found.ci_high) == pytest.approx(binomtest(7, len(y)).proportion_ci(method="wilson"), 1e-3)


def test_the_jackknife_of_a_mean_over_equal_clusters_is_the_t_interval_of_their_means(studies):
    context = studies.context("linear")
    scorer, group = Cohort(context, context.rows).assess(context.fit()), np.arange(189) % 7
    error = jackknife(scorer, group, ["calibration_intercept"])["calibration_intercept"]
    means = np.bincount(group, scorer.residual) / 27
    found = with_interval("calibration_intercept", 0.0, error, 0.95)
    assert found.ci_high == pytest.approx(t.ppf(0.975, 6) * means.std(ddof=1) / 7**0.5)


def test_observed_expected_has_about_greenwoods_error_where_few_are_at_risk(studies):
    rng, context = np.random.default_rng(1), studies.context("cox")
    event, censoring = rng.exponential(150, 300), rng.exponential(17, 300)
    time, status = np.minimum(event, censoring), 1.0 * (event < censoring)
    cohort = Cohort(context, AnalysisData.of({"months": time, "status": status}))
    scorer = cohort.assess_prediction(Prediction(np.zeros(300), np.full(300, 0.25)))
    at_risk = (time >= time[(status == 1) & (time <= 48.5), None]).sum(axis=1)
    greenwood = kaplan_meier(time, status).at(48.5) * np.sqrt((1 / (at_risk * (at_risk - 1))).sum())
    error = jackknife(scorer, np.arange(300), ["observed_expected"])["observed_expected"]
    assert error.se == pytest.approx(greenwood / 0.25, rel=0.06)


def test_small_centres_count_by_size_even_with_no_events(studies):
    rng = np.random.default_rng(1)
    x, site = rng.normal(size=800), np.arange(800) % 40
    y = rng.random(800) < expit(x - 3)
    found = studies.run(
        LeaveOutScheme(simulated(studies, {"y": y, "x": x, "site": site}, "validation: {leave_out: site}"))
    )
    assert sum(centre["events"] == 0 for centre in found["centres"]) > 5
    assert found["observed_expected"]["centres"] == 40
    assert found["observed_expected"]["estimate"] == pytest.approx(1, abs=0.02)
    pairs = (site[:, None] == site) & (y[:, None] > y)
    assert found["c_index"]["estimate"] == pytest.approx((x[:, None] > x)[pairs].mean())
    assert found["r2"]["ci_high"] < 1


def test_observed_expected_of_a_few_unlike_centres_has_a_t_interval_on_the_log_scale(studies):
    rng = np.random.default_rng(1)
    x, site = rng.normal(size=2000), np.arange(2000) % 4
    columns = {"y": rng.random(2000) < expit(x - 1 + (site == 0)), "x": x, "site": site}
    found = studies.run(LeaveOutScheme(simulated(studies, columns, "validation: {leave_out: site}")))
    ratio = found["observed_expected"]
    margin = t.ppf(0.975, 3) * ratio["se"] / ratio["estimate"]
    assert np.log([ratio["ci_low"], ratio["ci_high"]]) == pytest.approx([-margin, margin], abs=0.02)


def test_a_plan_can_name_random_effects(studies):
    found = studies.run(LeaveOutScheme(studies.context("linear", "leave_out: race, pooling: random_effects")))
    assert found["c_index"]["scale"] == "logit" and found["r2"]["prediction_high"] < 1


def test_a_forest_is_cross_validated_by_default_and_never_bootstrapped(studies):
    validation = studies.plan("logistic", FOREST).top_level.validation
    assert validation.bootstrap is None and validation.cross_validation.folds == 10
    with pytest.raises(Refusal, match=r"forest remembers its rows.*cross_validation"):
        studies.plan("logistic", f"{FOREST}\nvalidation: {{bootstrap: 200}}")


def test_the_bootstrap_refuses_any_model_that_learns_its_rows_by_heart(studies):
    rng = np.random.default_rng(1)
    noise = {f"x{at}": rng.normal(size=40) for at in range(60)} | {"y": np.arange(40) % 2}
    context = simulated(studies, noise, "penalty: {mix: 0, lambda: 0.1}\nvalidation: {bootstrap: 20}")
    with pytest.raises(FitFailure, match=r"C is 1\.00 in them, and 0\.[3-6]\d in those.*cross_validation"):
        studies.run(BootstrapScheme(context))


def test_the_cross_validated_slope_is_raised_but_not_past_the_apparent_one(studies):
    plain, adjusted = (
        studies.run(CrossValidationScheme(studies.context("logistic", f"cross_validation: {{}}, intervals: {kind}")))
        for kind in ("wald", "adjusted")
    )
    assert plain["calibration_slope"]["estimate"] + 0.05 < adjusted["calibration_slope"]["estimate"] <= 1
    assert plain["c_index"]["estimate"] == adjusted["c_index"]["estimate"]
    assert plain["brier"]["estimate"] == adjusted["brier"]["estimate"]


def test_folds_do_not_change_the_scale_of_a_cox_models_r2(studies):
    context = studies.context("cox")
    rare = replace(
        context, rows=context.rows.replace({"status": context.rows["status"] * (context.rows["months"] < 12)})
    )
    cohort = Cohort(rare, rare.rows.replace({FOLD: np.arange(len(rare.rows)) % 4}))
    whole = Cohort(rare, rare.rows).assess(rare.fit()).r2()
    assert cohort.assess(rare.fit()).r2() == pytest.approx(whole, rel=0.12)


AT_HORIZON = ("uno_c", "auc", "brier", "calibration_intercept", "observed_expected", "ici", "net_benefit[0.4]")


@pytest.mark.parametrize(("units", "cause"), [(365, "no event by the horizon"), (1 / 12, "horizon beyond follow-up")])
def test_a_horizon_in_other_units_than_either_data_set_gives_no_risks(studies, units, cause):
    context = studies.context("cox", "bootstrap: 2, cross_validation: {folds: 2}")
    # Everyone has the event, so Kaplan and Meier's risk is known at any horizon, however wrong.
    rows = context.rows.replace({"months": context.rows["months"] * units, "status": 1})
    developed = replace(context, rows=rows)
    external = assess_frozen(context, context.fit(), Cohort(context, rows, "other"), "external").to_json()
    assert "in ‘other’" in external["checks"][0]["message"] and external["checks"][0]["outcome"] == "caution"
    internal = (studies.run(scheme(developed)) for scheme in (BootstrapScheme, CrossValidationScheme))
    for found in (external, apparent_performance(developed).to_json(), *internal):
        assert {found[name]["undefined"] for name in AT_HORIZON} == {cause}
        assert "undefined" not in found["c_index"] and not found.get("curves")


def test_a_stratum_whose_follow_up_ends_before_the_horizon_gives_no_risks(studies):
    context = studies.context("stratified_cox", "bootstrap: 2")
    rows = context.rows
    context = replace(context, rows=rows.take((rows["hormon"] == 0) | (rows["months"] < 24)))
    apparent = apparent_performance(context).to_json()
    assert "in 1 of the 2 strata" in apparent["checks"][0]["message"]
    for found in (apparent, studies.run(BootstrapScheme(context))):
        assert {found[name]["undefined"] for name in AT_HORIZON} == {"horizon beyond follow-up"}
        assert "undefined" not in found["c_index"]


def test_walds_interval_for_a_corrected_c_allows_for_few_resamples(studies):
    c = studies.run(BootstrapScheme(studies.context("logistic", "bootstrap: 5, intervals: wald")))["c_index"]
    assert c["corrected"] - c["ci_low"] == pytest.approx(t.ppf(0.975, 4) * c["se"])
