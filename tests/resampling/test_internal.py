from dataclasses import replace

import numpy as np
import pytest

from prespec.errors import FitFailure
from prespec.resampling.apparent import apparent_performance
from prespec.resampling.blocks import MetricValues
from prespec.resampling.cross_validation import CrossValidationScheme
from prespec.resampling.leave_out import LeaveOutScheme
from prespec.resampling.metrics.cohort import FINAL
from prespec.resampling.metrics.intervals import scale_of
from prespec.resampling.optimism import BootstrapScheme, ResampleScores
from prespec.resampling.split import SplitScheme
from prespec.sampling.draws import bootstrap
from support import reference

ORDERED_BIRTHS = """
data: {study: {path: analysis_plans/data/birthwt.csv}}
variables: {race: {type: categorical, levels: [white, black, other]}, lwt: {type: continuous}, smoke: {type: binary}}
model: {family: ordinal, outcome: race, terms: [lwt, smoke]}"""
AVERAGE = "averaging: {candidates: [{id: plain, method: regression}, {id: lda, method: discriminant}]}"


def watched(context, fail_when=lambda rows: False):
    """The context with a row number, and a list of the numbers that each call of its strategy sees."""
    strategy, seen = context.strategy, []

    def watching(rows, rng, log):
        seen.append(rows["row"].astype(int))
        if fail_when(rows):
            raise FitFailure("separation", "Separated.")
        return strategy(rows, rng, log)

    numbered = replace(context, rows=context.rows.replace({"row": np.arange(len(context.rows))}))
    numbered.__dict__["strategy"] = watching
    return numbered, seen


def clustered(context, cluster):
    model = context.analysis.model.model_copy(update={"cluster": "family"})
    analysis = context.analysis.model_copy(update={"model": model})
    return replace(context, analysis=analysis, rows=context.rows.replace({"family": cluster}))


def test_optimism_equals_the_obvious_loop(studies):
    context = studies.context("linear", "bootstrap: 20", "selection: {method: backward, criterion: bic}")

    def rmse(fitted, rows):
        return np.sqrt(np.average((rows["bwt"] - fitted.predict(rows, None).expected) ** 2, weights=rows.weights))

    optimism = []
    for index in range(20):
        rng = context.generator("optimism", index)
        resample = bootstrap(context.rows, None, rng)
        fitted = context.strategy(resample, rng, None)
        optimism.append(rmse(fitted, resample) - rmse(fitted, context.rows))
    found = studies.run(BootstrapScheme(context))["rmse"]
    assert found["corrected"] == pytest.approx(rmse(context.fit(), context.rows) - np.mean(optimism))


@pytest.mark.parametrize("family", ["logistic", "cox"])
def test_a_resamples_r2_is_that_of_rms(studies, monkeypatch, family):
    context = studies.context(family, "bootstrap: 2")
    counts = np.bincount(np.r_[:60, :60, 120:189], minlength=len(context.rows)) * 1.0
    monkeypatch.setattr("prespec.resampling.optimism.bootstrap_counts", lambda *_: counts)
    expected = reference("validation")["tested_r2"][family]
    assert BootstrapScheme(context).run(range(1)).models[FINAL].test["recalibrated_r2"].values[0] == pytest.approx(
        expected, abs=2e-5
    )


def test_corrected_values_are_near_those_of_rms(studies):
    found = studies.run(BootstrapScheme(studies.context("logistic", "bootstrap: 250")))
    for name, expected in reference("validation")["optimism"].items():
        assert found[name]["corrected"] == pytest.approx(expected, abs=4 * found[name]["se"] / 250**0.5)


@pytest.mark.parametrize("scheme", [BootstrapScheme, CrossValidationScheme, SplitScheme])
def test_every_family_gives_every_metric_however_the_work_is_divided(studies, study, scheme):
    context = studies.context(study, "bootstrap: 3, cross_validation: {folds: 3, repeats: 2}, split: 0.4")
    found = studies.run(scheme(context))
    assert found == studies.run(scheme(context), blocks=2)
    for name in context.analysis.validation.metrics(context.analysis.model.family):
        metric, scale = found[name], scale_of(name)
        if context.analysis.validation.has_interval(name, context.analysis.model.family):
            estimate = metric.get("corrected", metric.get("estimate"))
            assert scale.least <= metric["ci_low"] <= estimate <= metric["ci_high"] <= scale.most, name
        else:
            assert metric["ci_low"] is None and name in ("ici", "rmse", "r2")


def test_an_empty_model_in_a_resample_is_counted_against_the_slope_alone(studies):
    selection = "selection: {method: forward, criterion: p, enter: 0.02}"
    found = studies.run(BootstrapScheme(studies.context("logistic", "bootstrap: 40", selection)))
    empty = found["calibration_slope"]["undefined_in"]["constant predictions"]
    assert 0 < empty == 40 - found["calibration_slope"]["used"]
    assert found["c_index"]["used"] == 40


def test_empty_resamples_do_not_dilute_the_interval_of_a_model_with_terms():
    def scores(*values):
        return {"c_index": MetricValues.of(values)}

    resamples = ResampleScores.of([]).model_copy(
        update={"training": scores(0.5, 0.66, 0.5, 0.64), "test": scores(0.5, 0.6, 0.5, 0.6)}
    )
    assert resamples.optimism_with_terms("c_index") == pytest.approx([0.06, 0.04])


def test_instability_is_published_in_groups(studies):
    found = studies.run(BootstrapScheme(studies.context("logistic", "bootstrap: 20")))["instability"]
    original, low, high = (np.array(found["groups"][key]) for key in ("original", "low", "high"))
    assert 20 <= len(original) <= 25 and (np.diff(original) >= 0).all()
    assert ((low < original) & (original < high)).mean() > 0.9


def test_leaving_out_each_row_gives_the_prediction_sum_of_squares(studies):
    context = studies.context("linear", "cross_validation: {folds: 1000}")
    X, y = (
        np.column_stack([np.ones(189), *(context.rows[name] for name in ("lwt", "smoke", "ui"))]),
        context.rows["bwt"],
    )
    hat = X @ np.linalg.pinv(X)
    press = (((y - hat @ y) / (1 - hat.diagonal())) ** 2).sum()
    found = studies.run(CrossValidationScheme(context))
    assert found["r2"]["estimate"] == pytest.approx(1 - press / (189 * y.var()))
    assert (found["folds"]["planned"], found["within_folds"]) == (189, False)


def test_differences_between_folds_do_not_count_as_discrimination(studies):
    nothing_enters = "selection: {method: forward, criterion: p, enter: 1e-9}"
    found = studies.run(
        CrossValidationScheme(studies.context("logistic", "cross_validation: {folds: 40}", nothing_enters))
    )
    assert found["c_index"]["estimate"] == 0.5
    assert found["calibration_slope"] == {"estimate": None, "undefined": "constant predictions"}


@pytest.mark.parametrize("terms", ["lwt", "smoke"])
def test_leaving_out_each_row_keeps_the_order_and_ties_of_one_predictor(studies, terms):
    births = ORDERED_BIRTHS.split("variables")[0] + (
        "variables: {low: {type: binary}, lwt: {type: continuous}, smoke: {type: binary}}\n"
        f"model: {{family: logistic, outcome: low, terms: [{terms}]}}"
    )
    context = studies.context(births, "cross_validation: {folds: 1000}")
    x, low = context.rows[terms], context.rows["low"] == 1
    c = 0.5 + abs(np.sign(x[low, None] - x[~low]).mean()) / 2
    assert studies.run(CrossValidationScheme(context))["c_index"]["estimate"] == pytest.approx(c)


def test_folds_of_whole_clusters_compare_rows_of_different_clusters(studies):
    context, rng = studies.context("logistic", "cross_validation: {}"), np.random.default_rng(1)
    x = rng.normal(size=189) + 1.5 * context.rows["low"]
    context = clustered(replace(context, rows=context.rows.replace({"lwt": x})), x.argsort().argsort() // 19)
    apparent = apparent_performance(context).metrics["c_index"].estimate
    assert apparent - 0.04 < studies.run(CrossValidationScheme(context))["c_index"]["estimate"] < apparent


def test_small_folds_do_not_shrink_the_slope(studies):
    context, rng = studies.context("logistic", "cross_validation: {folds: 63}"), np.random.default_rng(1)
    strong = rng.normal(size=189) + 2.5 * context.rows["low"]
    found = studies.run(CrossValidationScheme(replace(context, rows=context.rows.replace({"lwt": strong}))))
    assert 0.8 < found["calibration_slope"]["estimate"] < 1


@pytest.mark.parametrize("folds", [10, 1000])
def test_an_ordinal_model_scores_the_same_wherever_a_predictor_has_its_zero(studies, folds):
    context = studies.context(ORDERED_BIRTHS, f"cross_validation: {{folds: {folds}}}")
    shifted = replace(context, rows=context.rows.replace({"lwt": context.rows["lwt"] + 2000}))
    near, far = (studies.run(CrossValidationScheme(each)) for each in (context, shifted))
    for name in ("c_index", "calibration_slope"):
        assert far[name]["estimate"] == pytest.approx(near[name]["estimate"], abs=1e-4)


def test_each_row_is_held_out_once_and_clusters_stay_whole(studies):
    context = studies.context("logistic", "cross_validation: {folds: 5}, split: 0.3, bootstrap: 2")
    context, seen = watched(clustered(context, np.arange(189) // 3))
    studies.run(CrossValidationScheme(context))
    assert (np.bincount(np.concatenate(seen)) == 4).all()
    studies.run(SplitScheme(context))
    studies.run(BootstrapScheme(context))
    assert all(set(np.bincount(rows // 3)) <= {0, 3} for rows in seen)


def test_a_fold_that_fails_is_counted_and_the_others_are_scored(studies):
    context, _ = watched(studies.context("logistic", "cross_validation: {folds: 9}"), lambda rows: 0 not in rows["row"])
    found = studies.run(CrossValidationScheme(context))
    assert found["folds"] == {"planned": 9, "used": 8, "failures": {"separation": 1}, "reliable": False}
    assert found["n"] == 168


def test_each_centre_is_scored_by_a_model_of_the_others(studies):
    context, seen = watched(studies.context("logistic", "leave_out: race"))
    found = studies.run(LeaveOutScheme(context), blocks=4)
    assert [(centre["centre"], centre["n"]) for centre in found["centres"]] == [
        ("white", 96),
        ("black", 26),
        ("other", 67),
    ]
    assert [set(context.rows["race"][rows]) for rows in seen] == [{1, 2}, {0, 2}, {0, 1}]
    own, pooled = [centre["c_index"]["estimate"] for centre in found["centres"]], found["c_index"]
    assert pooled["prediction_low"] < pooled["ci_low"] < min(own) < pooled["estimate"] < max(own)


def test_centres_must_hold_whole_clusters_and_not_be_individuals(studies):
    context = studies.context("logistic", "leave_out: race")
    with pytest.raises(FitFailure, match="more than one race"):
        LeaveOutScheme(clustered(context, np.arange(189) // 3))
    with pytest.raises(FitFailure, match="189 values in 189 rows"):
        LeaveOutScheme(replace(context, rows=context.rows.replace({"race": np.arange(189)})))


@pytest.mark.parametrize("scheme", [BootstrapScheme, CrossValidationScheme, SplitScheme, LeaveOutScheme])
def test_a_candidate_is_scored_as_it_would_be_alone(studies, scheme):
    validation = "bootstrap: 4, cross_validation: {folds: 3}, split: 0.3, leave_out: race"
    alone = studies.run(scheme(studies.context("logistic", validation)))
    averaged = studies.run(scheme(studies.context("logistic", validation, AVERAGE)))
    assert averaged["members"]["plain"]["brier"] == pytest.approx(alone["brier"])
    assert averaged["brier"] != alone["brier"]


def test_rows_with_no_outcome_are_counted_and_not_scored(studies):
    context = studies.context("logistic", "bootstrap: 2", "missing: {method: impute, imputations: 2}")
    gaps = {
        name: np.where(np.arange(189) % 21 == at, np.nan, context.rows[name]) for at, name in enumerate(("low", "lwt"))
    }
    context = replace(context, rows=context.rows.replace(gaps))
    found = apparent_performance(context)
    assert (found.n, found.unscored) == (180, 9)
    assert studies.run(BootstrapScheme(context))["brier"]["apparent"] == found.metrics["brier"].estimate
