"""The corrected errors of standardised and weighted effects, against what they must reduce to."""

import numpy as np
import pytest
from scipy import stats

from prespec.effects.methods import estimate_arms
from prespec.errors import FitFailure

LINEAR = "model: {family: linear, outcome: bwt, exposure: %s}\neffects: {method: %s}"


@pytest.mark.parametrize("method", ["standardised", "weighted"])
def test_with_no_terms_a_mean_difference_has_welchs_error(births, method):
    effect = births.effects(LINEAR % ("ht", method))["contrasts"]["1 - 0"]
    rows = births.fit(LINEAR % ("ht", method))[1].fit.rows
    arms = [rows["bwt"][rows["ht"] == arm] for arm in (1, 0)]
    n = np.array([len(arm) for arm in arms])
    assert effect["statistic"] == pytest.approx(stats.ttest_ind(*arms, equal_var=False).statistic)
    assert effect["df"] == pytest.approx(np.sum(1 / n) ** 2 / np.sum(1 / (n**2 * (n - 1))))


@pytest.mark.parametrize(("terms", "method"), [("[age]", "conditional"), ("[age]", "standardised"), ("[]", "weighted")])
def test_a_clustered_contrast_has_the_error_and_df_of_its_coefficient(births, terms, method):
    text = LINEAR % (f"smoke, terms: {terms}, cluster: centre", method)
    effect, coefficient = (
        births.effects(text)["contrasts"]["1 - 0"],
        births.fit(text)[1].coefficient_table["smoke"].to_json(),
    )
    assert [effect[key] for key in ("se", "df", "p")] == pytest.approx([coefficient[key] for key in ("se", "df", "p")])


def test_an_interaction_within_clusters_has_the_test_of_its_product(births):
    model = "smoke, terms: [race, smoke:race], cluster: centre"
    text = LINEAR % (model, "conditional, subgroups: [race]")
    test = births.effects(text)["subgroups"]["race"]["interaction"]["1 - 0"]
    assert test["p"] == pytest.approx(births.fit(text)[1].test(["smoke:race"]).p)


def test_a_weighted_risk_has_nearly_the_jackknifes_error(births):
    text = "model: {family: logistic, outcome: low, exposure: smoke, terms: [lwt, race]}\neffects: {method: weighted%s}"
    analysis, estimate = births.fit(text % "")
    rows, design = estimate.fit.rows, estimate.fit.design
    without = (rows.take(np.arange(len(rows)) != row) for row in range(len(rows)))
    left_out = [np.diff(estimate_arms(analysis, design, each).values).item() for each in without]
    jackknife = np.std(left_out) * np.sqrt(len(rows) - 1)
    corrected, plain = (births.effects(text % key)["contrasts"]["1 - 0"]["se"] for key in ("", ", interval: wald"))
    assert corrected == pytest.approx(jackknife, rel=0.02) and plain < 0.96 * jackknife


@pytest.mark.parametrize("method", ["standardised", "weighted"])
def test_an_arm_within_one_cluster_is_refused(births, method):
    with pytest.raises(FitFailure, match="single cluster of centre"):
        births.effects(
            LINEAR % ("smoke, cluster: centre", method), lambda rows: rows.replace({"smoke": rows["centre"] == 7})
        )


def test_a_subgroup_whose_arm_lies_within_one_cluster_says_so(births):
    def confined(rows):
        return rows.replace({"centre": np.where((rows["race"] == 1) & (rows["smoke"] == 1), 7, rows["centre"])})

    text = LINEAR % ("smoke, cluster: centre", "conditional, subgroups: [race]")
    first, second, _ = births.effects(text, confined)["subgroups"]["race"]["levels"].values()
    assert "single cluster of centre" in second["failure"]["message"] and second["contrasts"]["1 - 0"]["se"] is None
    assert first["contrasts"]["1 - 0"]["se"] and not first.get("failure")
