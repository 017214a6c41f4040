"""Imputation with effects, selection, penalties, components, averaging and resampling."""

import numpy as np
import pytest

from imputation.incomplete import FAMILIES, context_of, generated, with_gaps
from prespec.analysis.fit import fit_analysis
from prespec.effects.analyse import estimate_effects
from prespec.effects.estimates import Key
from prespec.effects.pooled import effects_result
from prespec.estimation.design import Design
from prespec.estimation.estimators import estimate_model
from prespec.imputation.rubin import pool
from prespec.imputation.stack import SUBJECT, completed, count_completed
from prespec.prediction import penalised
from prespec.resampling.null_benchmark import NullBenchmarkScheme
from prespec.resampling.optimism import BootstrapScheme
from prespec.resampling.stability import StabilityScheme
from prespec.sampling.draws import bootstrap
from prespec.selection.pooled import PooledEvaluator
from schemes import run_scheme
from support import effects_json

COMPLETE_CASE = {"method": "complete_case", "imputations": None, "iterations": None}
CONTRAST = "active - control"
TERMS = ["x", "z", "noise", "group"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_pooled_fit_has_a_plain_ones_keys_and_its_complete_cases(family):
    study = with_gaps(generated(family), "x", "group")
    kept = ~np.isnan(study["x"] + study["group"])
    pooled = fit_analysis(context_of(study, family, TERMS)).to_json()
    plain = fit_analysis(
        context_of({name: study[name][kept] for name in study}, family, TERMS, missing=COMPLETE_CASE)
    ).to_json()
    assert pooled.keys() - plain.keys() == {"imputation"} and pooled["n"] == 200
    assert all(pooled[key].keys() == plain[key].keys() for key in ("fit", "coefficients", "tests", "diagnostics"))
    assert pooled["imputation"]["complete_cases"]["coefficients"] == plain["coefficients"]


def test_complete_data_give_the_plain_intervals():
    pooled, plain = (
        fit_analysis(context_of(generated(), missing=missing)).to_json() for missing in ({}, COMPLETE_CASE)
    )
    for name, expected in plain["coefficients"].items():
        assert {key: pooled["coefficients"][name][key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("method", ["conditional", "standardised", "weighted"])
def test_effects_are_pooled_over_the_completed_data_sets(method):
    options = {"model": {"exposure": "arm"}, "effects": {"method": method, "subgroups": ["group"]}}
    options["missing"] = {"variance": "rubin"}
    context = context_of(with_gaps(generated("logistic", 400), "x", "y"), "logistic", **options)
    fitted, effects = context.fit(), fit_analysis(context).to_json()["effects"]
    fits = (estimate_model(context.analysis, fitted.regression.design, rows) for rows in completed(fitted.rows))
    each = [effects_json(context.analysis, fit)["contrasts"][CONTRAST] for fit in fits]
    estimates, errors = np.array([[one["estimate"], one["se"]] for one in each]).T
    pooled = effects["contrasts"][CONTRAST]
    assert pooled["estimate"] == pytest.approx(estimates.mean())
    assert pooled["se"] ** 2 == pytest.approx(np.mean(errors**2) + 1.25 * estimates.var(ddof=1))
    assert effects["subgroups"]["group"]["interaction"][CONTRAST]["test"] == "pooled_wald"


def test_a_subgroup_that_one_imputation_cannot_estimate_has_no_part_in_the_test_of_interaction():
    options = {"model": {"exposure": "arm"}, "effects": {"subgroups": ["group"]}}
    context = context_of(with_gaps(generated("logistic", 400), "y"), "logistic", **options)
    analysis, fitted = context.analysis, context.fit()
    sets = list(completed(fitted.rows))
    sets[1]["y"][(sets[1]["group"] == 0) & (sets[1]["arm"] == 1)] = 0
    each = [estimate_effects(analysis, fitted.regression.design, rows) for rows in sets]
    found = effects_result(analysis, each).to_json()["subgroups"]["group"]
    keys = [Key(analysis.effects.contrasts[0], analysis.effects.measure, level) for level in "bc"]
    values, covariances = zip(*(one.subgroups["group"].estimates.of(keys) for one in each), strict=True)
    gap = np.array([1, -1])
    variances = [gap @ one @ gap for one in covariances]
    expected = pool(np.array(values) @ gap, np.array(variances), np.inf)
    assert found["interaction"][CONTRAST]["statistic"] == pytest.approx(expected.estimate**2 / expected.variance)
    assert found["levels"]["a"]["failure"]["message"].startswith("Imputation 2 of 4 gave none. There is no event")


def test_the_null_benchmark_breaks_an_outcomes_link_to_the_score_that_it_is_derived_from():
    study = with_gaps(generated(signal=lambda study: 2 * study["x"]), "y", share=0.4)
    study |= {"noise": study["y"], "y": np.heaviside(study["y"], 0)}
    options = {"variables": {"y": {"type": "binary", "from": "noise > 0"}}, "missing": {"auxiliary": ["noise"]}}
    scheme = NullBenchmarkScheme(context_of(study, "logistic", null_benchmark={}, **options))
    assert 0 < scheme.run(range(30)).scores["r2"].values.mean() < 0.04


@pytest.mark.parametrize(
    "selection",
    [
        {"method": "stepwise", "criterion": "bic"},
        {"method": "backward", "stay": 0.01, "test": "wald"},
        {"method": "forward", "enter": 0.01, "test": "score_wald"},
        {"method": "two_round", "stay": 0.01},
        {"method": "purposeful", "stay": 0.01, "enter": 0.01, "change": 0.5},
    ],
)
def test_one_search_finds_the_real_terms_with_or_without_a_log(selection):
    context = context_of(with_gaps(generated("logistic", 400), "x", "noise"), "logistic", TERMS, selection=selection)
    fit = fit_analysis(context).to_json()
    assert fit["selection"]["selected"] == ["x", "z"] == list(context.fit().terms) and fit["selection"]["decisions"]
    assert fit["selection"]["full_model"]["tests"]["noise"]["test"] == "pooled_wald"


def test_a_search_weighs_evidence_as_rubins_rules_do():
    study = with_gaps(generated(n=500, signal=lambda study: 0.2 * study["x"], seed=2), "x", share=0.6)
    context = context_of(study, missing={"imputations": 40, "iterations": 1})
    stack, design = context.fit().rows, Design.of(["x", "z"], context.variables, {})
    full = PooledEvaluator(context.analysis.model, design, stack, "p").submodel(frozenset("xz"))
    wald = fit_analysis(context).to_json()["tests"]["x"]["statistic"]
    assert full.statistics(["x"], "lr")[0] == pytest.approx(wald, rel=0.15)
    assert full.stacked.statistics(["x"], "lr")[0] > 1.5 * wald


def test_a_pooled_criterion_belongs_to_the_model_so_that_a_search_cannot_cycle():
    context = context_of(with_gaps(generated("cox"), "x", "noise"), "cox", TERMS)
    evaluator = PooledEvaluator(
        context.analysis.model, Design.of(TERMS, context.variables, {}), context.fit().rows, "aic"
    )
    model = evaluator.submodel(frozenset(["x", "z"]))
    changes = [model.moved("x").deviance - model.deviance, model.deviance - model.moved("noise").deviance]
    assert model.statistics(["x", "noise"], "lr") == pytest.approx(changes, abs=1e-5)


def test_a_subjects_copies_stay_in_one_fold(monkeypatch):
    seen, cross_validate = [], penalised.cross_validate

    def watched(problem, fold, *others):
        seen.append(len(set(zip(problem.rows[SUBJECT], fold, strict=True))))
        return cross_validate(problem, fold, *others)

    monkeypatch.setattr(penalised, "cross_validate", watched)
    fitted = context_of(with_gaps(generated(), "x"), terms=TERMS, penalty={"mix": 1}).fit()
    assert seen == [200] and 0.4 < fitted.regression.coefficients["x"] < 0.8


@pytest.mark.parametrize(
    "sections",
    [
        {"terms": ["pc1", "group"], "components": {"pc": {"variables": ["x", "z"], "keep": 1}}},
        {"penalty": {"mix": 0.5}},
        {"averaging": {"candidates": [{"id": "a", "method": "regression"}, {"id": "b", "method": "additive"}]}},
    ],
)
def test_components_penalties_and_averages_give_one_exportable_model(sections):
    context = context_of(with_gaps(generated(), "x", "z"), intent="prediction", **sections)
    assert fit_analysis(context).to_json()["equation"]["equations"]
    assert np.corrcoef(context.fit().predict(context.rows, None).expected, context.rows["y"])[0, 1] > 0.4


def test_the_exported_equation_is_the_pooled_one():
    fit = fit_analysis(
        context_of(with_gaps(generated("cox"), "x"), "cox", intent="prediction", validation=None)
    ).to_json()
    pooled = {name: each["estimate"] for name, each in fit["coefficients"].items()}
    assert fit["equation"]["equations"][0]["coefficients"] == pytest.approx(pooled)


@pytest.mark.parametrize("family", ["logistic", "ordinal", "cox"])
def test_predictions_ignore_the_outcome_and_auxiliary_variables(family):
    context = context_of(
        with_gaps(generated(family), "x", "group"), family, ["x", "group"], missing={"auxiliary": ["z"]}
    )
    fitted, rows = context.fit(), context.rows
    unknown = rows.replace(dict.fromkeys({"y", "z", "time"}, np.nan))
    expected = fitted.predict(rows, 1.0).expected
    assert np.isfinite(expected).all() and np.array_equal(expected, fitted.predict(unknown, 1.0).expected)
    whole = rows.complete(["x", "group"])
    assert expected[whole] == pytest.approx(fitted.regression.predict(rows.take(whole), 1.0).expected)


def test_a_predictor_that_new_rows_lack_is_predicted_from_the_others():
    context = context_of(generated(n=3000))
    fitted = context.fit()
    predicted = fitted.predict(context.rows.replace({"x": np.nan}), None).expected
    slopes = fitted.regression.coefficients
    assert np.polyfit(context.rows["z"], predicted, 1)[0] == pytest.approx(slopes["z"] + 0.4 * slopes["x"], abs=0.03)


def test_validation_finds_no_signal_in_imputed_noise():
    study = with_gaps(generated("logistic", 150, lambda study: 0 * study["x"]), "x", "z", "noise", share=0.5)
    missing = {"resample_imputations": 2}
    scheme = BootstrapScheme(context_of(study, "logistic", TERMS, missing=missing, validation={"bootstrap": 25}))
    summary = run_scheme(scheme)["c_index"]
    assert summary["optimism"] > 0.02 and summary["corrected"] < 0.58


def test_resamples_are_imputed_afresh_and_fewer_times():
    options = {
        "missing": {"resample_imputations": 2},
        "selection": {"method": "backward"},
        "stability": {"resamples": 3},
    }
    context = context_of(with_gaps(generated(), "x"), terms=TERMS, **options)
    rng = context.generator("test")
    resample = context.strategy(bootstrap(context.rows, None, rng), rng, None).rows
    assert (count_completed(resample), count_completed(context.fit().rows)) == (2, 4)
    assert resample.weights.sum() == pytest.approx(200)
    scheme = StabilityScheme(context)
    scheme.count = 3
    summary = run_scheme(scheme)
    assert summary["inclusion"]["z"] == 1 and summary["coefficients"]["x"]["rmsd_ratio"] > 0
