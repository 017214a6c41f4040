"""Means and contrasts against emmeans, and marginal effects against an infinitesimal jackknife of R's fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

CURVED = "family: linear, outcome: bwt, shape: {age: {degree: 2}}, terms: [race, lwt, race:lwt, age, smoke, ui, smoke:ui, race:smoke]"  # noqa: E501
RISKS = "family: logistic, outcome: low, exposure: smoke, terms: [lwt, race, smoke:lwt]"
PROPENSITY = "exposure: smoke, terms: [age, race, lwt]"
COX = "family: cox, outcome: status, time: months, exposure: rx"
FEW = "population: [{keep: id <= 150}]\n"


def table(*groups):
    return [[each["estimate"], each["se"]] for group in groups for each in group.values()]


def everything(effects):
    return table(effects.get("means", {}), effects["contrasts"])


@pytest.mark.parametrize(
    ("case", "model", "section"),
    [
        ("curved", f"{CURVED}, exposure: race", "{}"),
        ("robust", f"{CURVED}, exposure: race, standard_errors: robust", "{}"),
        ("values", f"{CURVED}, exposure: age", "{contrasts: [[30, 20]]}"),
        ("logistic", "family: logistic, outcome: low, exposure: race, terms: [smoke, age]", "{}"),
        (
            "rate",
            "family: poisson, standard_errors: model, outcome: ftv, time: age, exposure: race, terms: [smoke]",
            "{}",
        ),
    ],
)
def test_least_squares_means_are_those_of_emmeans(births, r, case, model, section):
    effects, expected = births.effects(f"model: {{{model}}}\neffects: {section}"), r["conditional"][case]
    assert_allclose(everything(effects), expected["means"] + expected["contrasts"], rtol=1e-6)
    assert_allclose([each["p"] for each in effects["contrasts"].values()], expected["p"], rtol=1e-5)


def test_cox_and_ordinal_models_have_contrasts_but_no_means(births, colon, r):
    cox = colon.effects(f"model: {{{COX}, terms: [age, sex, rx:age]}}\neffects: {{}}")
    ordinal = births.effects("model: {family: ordinal, outcome: visits, exposure: race, terms: [age]}\neffects: {}")
    assert "means" not in cox and "means" not in ordinal
    assert list(cox["contrasts"]) == ["Lev - Obs", "Lev+5FU - Obs"]
    assert_allclose(everything(cox), r["conditional"]["cox"]["contrasts"], rtol=1e-6)
    assert_allclose(everything(ordinal), r["conditional"]["ordinal"]["contrasts"], rtol=1e-4)


@pytest.mark.parametrize(
    ("method", "case", "model"),
    [
        ("standardised", "logistic", RISKS),
        ("standardised", "clustered", f"{RISKS}, cluster: centre, cluster_errors: sandwich"),
        ("standardised", "linear", RISKS.replace("logistic, outcome: low", "linear, outcome: bwt")),
        ("standardised", "poisson", "family: poisson, outcome: ftv, time: age, exposure: smoke, terms: [lwt]"),
        ("standardised", "negative_binomial", "family: negative_binomial, outcome: ftv, exposure: smoke, terms: [lwt]"),
        ("weighted", "linear", f"family: linear, outcome: bwt, {PROPENSITY}"),
        ("weighted", "linear", "family: linear, outcome: bwt, exposure: smoke, terms: [age, race, lwt, smoke:age]"),
        (
            "weighted",
            "clustered",
            f"family: logistic, outcome: low, {PROPENSITY}, cluster: centre, cluster_errors: sandwich",
        ),
        ("weighted", "rate", f"family: poisson, outcome: ftv, time: age, {PROPENSITY}"),
        (
            "weighted",
            "ordinal",
            f"family: ordinal, outcome: visits, {PROPENSITY}, cluster: centre, cluster_errors: sandwich",
        ),
    ],
)
def test_marginal_effects_and_their_errors(births, r, method, case, model):
    effects = births.effects(f"model: {{{model}}}\neffects: {{method: {method}, interval: wald}}")
    ratios = table(*effects["other_measures"].values()) if "logistic" in model else []
    assert list(effects["contrasts"]) == ["1 - 0"]
    assert_allclose(everything(effects) + ratios, r[method][case], rtol=1e-3 if case == "ordinal" else 1e-5)


@pytest.mark.parametrize(
    ("method", "case", "model", "horizon"),
    [
        ("standardised", "breslow", "terms: [age], strata: [sex], ties: breslow", 60),
        ("standardised", "efron", "terms: [age], strata: [sex]", 60),
        ("weighted", "hazard", "terms: [age, node4]", "null"),
        ("weighted", "risks", "terms: [age, node4]", 60),
    ],
)
def test_marginal_survival_in_three_arms(colon, r, method, case, model, horizon):
    section = f"effects: {{method: {method}, horizon: {horizon}, interval: wald}}"
    effects = colon.effects(f"{FEW}model: {{{COX}, {model}}}\n{section}")
    assert_allclose(everything(effects), r[method][case], rtol=1e-5)


def test_crude_effects_have_neither_terms_nor_strata(colon, r):
    model = f"model: {{{COX}, terms: [age], strata: [sex]}}\n"
    assert_allclose(everything(colon.effects(model + "effects: {}")["crude"]), r["crude"]["hazard"], rtol=1e-6)
    risks = colon.effects(model + "effects: {method: standardised, horizon: 60}")["crude"]["means"]
    assert_allclose([each["estimate"] for each in risks.values()], r["crude"]["risks"])


def test_weight_and_balance_diagnostics(births, r):
    effects = births.effects(f"model: {{family: linear, outcome: bwt, {PROPENSITY}}}\neffects: {{method: weighted}}")
    found, expected = effects["weighting"], r["weighted"]
    assert_allclose([arm["effective_n"] for arm in found["weights"].values()], expected["effective_n"])
    assert_allclose(max(arm["greatest"] for arm in found["weights"].values()), expected["greatest"])
    assert_allclose(list(found["balance"]["lwt"].values()), expected["lwt_balance"])
    assert list(found["balance"]) == ["age", "race[black]", "race[other]", "race[white]", "lwt"]
    assert [sum(counts) for counts in found["overlap"]["1"].values()] == [115, 74]


def test_conditional_subgroups_and_their_interaction_tests(colon, r):
    effects = colon.effects(f"model: {{{COX}, terms: [age], strata: [sex]}}\neffects: {{subgroups: [differ, sex]}}")
    added, stratum = effects["subgroups"].values()
    expected = r["subgroups"]["added"]
    assert added["missing"] == 23 and sum(level["n"] for level in added["levels"].values()) == 906
    assert_allclose(
        table(*(level["contrasts"] for level in added["levels"].values())), expected["contrasts"], rtol=1e-5
    )
    assert_allclose([test["statistic"] for test in added["interaction"].values()], expected["statistic"], rtol=1e-5)
    assert [test["df"] for test in added["interaction"].values()] == [2, 2]
    assert_allclose([test["p"] for test in stratum["interaction"].values()], r["subgroups"]["stratum"], rtol=1e-5)


def test_standardised_subgroups_from_a_shared_model(births, r):
    model = "model: {family: logistic, outcome: low, exposure: smoke, terms: [lwt]}\n"
    section = "effects: {method: standardised, subgroups: [ui], subgroup_models: shared, interval: wald}"
    found = births.effects(model + section)["subgroups"]["ui"]
    *levels, (gap, se) = r["standardised"]["subgroups"]
    assert_allclose(table(*(level["contrasts"] for level in found["levels"].values())), levels, rtol=1e-5)
    assert_allclose(np.sqrt(found["interaction"]["1 - 0"]["statistic"]), abs(gap / se), rtol=1e-5)


def test_one_sided_tests_and_a_margin(births, r):
    plan = "model: {family: linear, outcome: bwt, exposure: smoke, terms: [age]}\neffects: {}\ninference: "
    margin = "{value: -500, measure: mean_difference, contrast: [1, 0]}"
    less = births.effects(plan + "{alpha: 0.025, sides: less}")["contrasts"]["1 - 0"]
    greater = births.effects(plan + f"{{alpha: 0.025, sides: greater, margin: {margin}}}")["contrasts"]["1 - 0"]
    assert_allclose([less["p"], greater["p"]], [r["one_sided"]["less"], 1 - r["one_sided"]["less"]])
    assert_allclose([less["ci_low"], less["ci_high"]], r["one_sided"]["limits"])
    assert_allclose(greater["non_inferiority"]["p"], r["one_sided"]["margin"])
    assert less["rejected"] and not greater["rejected"]
