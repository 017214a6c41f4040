"""Each subgroup is adjusted for its own confounding."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

MODEL = "model: {family: linear, outcome: bwt, exposure: smoke, terms: [lwt, age]%s}\n"


def within(effects, level):
    return effects["subgroups"]["ui"]["levels"][str(level)]["contrasts"]["1 - 0"]


@pytest.mark.parametrize("method", ["standardised", "weighted"])
@pytest.mark.parametrize("cluster", ["", ", cluster: centre"])
def test_a_subgroups_effect_is_that_of_the_analysis_of_its_rows_alone(births, method, cluster):
    effects = births.effects(MODEL % cluster + f"effects: {{method: {method}, subgroups: [ui]}}")
    for level in (0, 1):
        population = f"population: [{{keep: ui == {level}}}]\n"
        alone = births.effects(population + MODEL % cluster + f"effects: {{method: {method}}}")
        assert within(effects, level) == pytest.approx(alone["contrasts"]["1 - 0"])


def test_the_interaction_of_two_separate_fits_is_welchs_test(births):
    effects = births.effects(MODEL % "" + "effects: {method: weighted, subgroups: [ui]}")
    estimate, se, df = (np.array([within(effects, level)[key] for level in (0, 1)]) for key in ("estimate", "se", "df"))
    t, welch = np.diff(estimate).item() / np.hypot(*se), np.sum(se**2) ** 2 / np.sum(se**4 / df)
    assert effects["subgroups"]["ui"]["interaction"]["1 - 0"]["p"] == pytest.approx(2 * stats.t.sf(abs(t), welch))


def confounded(exposure_slopes, outcome_slopes):
    """No effect, with a confounder whose slopes may differ between the subgroups."""

    def simulate(rows):
        rng, rows = np.random.default_rng(1), rows.take(np.arange(4000) % len(rows))
        x, group = rng.normal(size=len(rows)), rng.integers(2, size=len(rows))
        smoke = rng.random(len(rows)) < expit(np.take(exposure_slopes, group) * x)
        outcome = np.take(outcome_slopes, group) * x + rng.normal(size=len(rows))
        return rows.replace({"lwt": x, "ui": group, "smoke": smoke, "bwt": outcome})

    return simulate


@pytest.mark.parametrize(
    ("section", "study"),
    [
        ("method: weighted", confounded([1, -1], [1, 1])),
        ("method: standardised", confounded([1, 1], [1, -1])),
        ("subgroup_models: separate", confounded([1, 1], [1, -1])),
    ],
)
def test_confounding_that_differs_by_subgroup_is_no_interaction(births, section, study):
    effects = births.effects(MODEL % "" + f"effects: {{{section}, subgroups: [ui]}}", study)
    assert all(abs(within(effects, level)["estimate"]) < 0.15 for level in (0, 1))
    assert effects["subgroups"]["ui"]["interaction"]["1 - 0"]["p"] > 0.01


@pytest.mark.parametrize(("slopes", "warned"), [([1, -1], True), ([1, 1], False)])
def test_shared_slopes_raise_a_caution_where_they_decide_the_effects(births, slopes, warned):
    effects = births.effects(MODEL % "" + "effects: {subgroups: [ui]}", confounded([1, 1], slopes))
    assert any(each["check"] == "Slopes within subgroups" for each in effects["checks"]) == warned


def test_positivity_that_fails_in_one_level_spares_the_other(births):
    def lacking(rows):
        return rows.replace({"smoke": np.where((rows["ui"] == 1) & (rows["race"] == 0), 0, rows["smoke"])})

    effects = births.effects(
        MODEL.replace("age", "race") % "" + "effects: {method: weighted, subgroups: [ui]}", lacking
    )
    levels = effects["subgroups"]["ui"]["levels"]
    assert levels["1"]["failure"]["cause"] == "positivity" and within(effects, 0)["p"] is not None
    assert levels["0"]["balance"]["after"] < levels["0"]["balance"]["before"]
