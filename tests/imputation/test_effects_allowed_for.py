"""What the effects allow for, though the model does not state it, survives imputation."""

import numpy as np
import pytest
from pytest import approx

from imputation.incomplete import context_of, generated, with_gaps
from prespec.effects.analyse import estimate_effects
from prespec.effects.pooled import effects_result
from prespec.imputation.stack import completed

CONTRAST = "active - control"


def context(study, family, effects, imputations=2, terms=("x",)):
    missing = {"imputations": imputations}
    numbers = {name: {"type": "continuous"} for name in terms if name != "group"}
    return context_of(study, family, terms, numbers, {"exposure": "arm"}, missing, effects=effects)


def effects_of(study, family, effects, **options):
    found = context(study, family, effects, **options)
    fitted = found.fit()
    each = [estimate_effects(found.analysis, fitted.regression.design, rows) for rows in completed(fitted.rows)]
    return effects_result(found.analysis, each)


def crossing(n=4000):
    """The active arm's hazard is higher until 0.5, and lower after."""
    rng, study = np.random.default_rng(2), generated(n=n)
    study["arm"] = 1.0 * (study["x"] > rng.logistic(size=n))
    early, late = (rng.exponential(2 * np.exp(-study["x"] - each * study["arm"])) for each in (2, -2))
    time = np.where(early < 0.5, early, 0.5 + late)
    return study | {"time": np.minimum(time, 3), "y": 1.0 * (time < 3)}


def test_a_weighted_effect_keeps_its_dependence_on_a_term():
    whole = generated(n=4000, signal=lambda study: 2 * study["arm"] * study["x"])
    before, after = (
        effects_of(study, "linear", {"method": "weighted"}).contrasts[CONTRAST].estimate
        for study in (whole, with_gaps(whole, "y", share=0.4, cause="x"))
    )
    assert after == approx(before, abs=0.08)


@pytest.mark.parametrize(("n", "count"), [(150, 12), (2000, 130)])
def test_an_effect_keeps_its_dependence_on_many_terms(n, count):
    terms = {f"x{at}": each for at, each in enumerate(np.random.default_rng(2).normal(size=(count, n)))}
    whole = generated(n=n) | terms | {"sum": sum(terms.values()) / count**0.5}
    whole["y"] = 2 * whole["arm"] * whole["sum"] + 0.1 * whole["noise"]
    before, after = (
        effects_of(study, "linear", {"method": "weighted"}, terms=list(terms)).contrasts[CONTRAST].estimate
        for study in (whole, with_gaps(whole, "y", share=0.4, cause="sum"))
    )
    assert after == approx(before, abs=0.05)


def test_a_rare_level_does_not_cost_the_other_levels_their_own_effects():
    whole = generated(n=600)
    whole["group"] = np.where(np.arange(600) < 12, 2.0, whole["x"] > 0)
    whole["y"] = 2 * whole["arm"] * (whole["group"] == 1) + 0.1 * whole["noise"]
    gapped = with_gaps(whole, "y", share=0.4, cause="group")
    found = effects_of(gapped, "linear", {"method": "weighted"}, terms=["group"]).contrasts[CONTRAST]
    assert found.estimate == approx(2 * np.mean(whole["group"] == 1), abs=0.04)


def test_many_slopes_do_not_raise_an_imputed_risk():
    terms = {f"x{at}": each for at, each in enumerate(np.random.default_rng(2).normal(size=(20, 1000)))}
    gapped = with_gaps(generated("logistic", 1000, lambda study: -3) | terms, "y", share=0.4)
    stack, gaps = context(gapped, "logistic", {}, 40, list(terms)).fit().rows, np.isnan(gapped["y"])
    assert np.mean([rows["y"][gaps] for rows in completed(stack)]) == approx(np.nanmean(gapped["y"]), rel=0.2)


def test_an_imputed_exposure_keeps_hazards_that_cross():
    before, after = (
        effects_of(study, "cox", {"method": "weighted", "horizon": 0.5}).contrasts[CONTRAST].estimate
        for study in (crossing(), with_gaps(crossing(), "arm", share=0.4))
    )
    assert after == approx(before, abs=0.04)


@pytest.mark.parametrize("family", ["cox", "fine_gray"])
def test_so_it_does_for_a_competing_event(family):
    whole = crossing(3000)
    own = np.random.default_rng(3).exponential(2, 3000)
    whole |= {"y": own < whole["time"], "other": whole["y"] * (whole["time"] < own)}
    whole["time"] = np.minimum(own, whole["time"])
    model = {"exposure": "arm", "time": "time", "competing": "other"}
    variables = {name: {"type": "binary"} for name in ("y", "other")}
    gapped = with_gaps(whole, "arm", share=0.4)
    found = context_of(gapped, family, ["x"], variables, model, effects={"method": "weighted", "horizon": 0.5})
    imputed = np.mean([rows["arm"] for rows in completed(found.fit().rows)], axis=0)
    late = np.isnan(gapped["arm"]) & (whole["other"] == 1) & (whole["time"] > 0.6)
    assert imputed[late].mean() == approx(whole["arm"][late].mean(), abs=0.06)


def test_separate_subgroups_keep_their_own_slopes():
    rng, whole = np.random.default_rng(2), generated(n=4000)
    whole["arm"] = 1.0 * (whole["x"] > rng.logistic(size=4000))
    whole["y"] = whole["x"] * whole["group"] + 0.2 * whole["noise"]
    effects = {"method": "standardised", "subgroups": ["group"]}
    levels = effects_of(with_gaps(whole, "y", share=0.5), "linear", effects).subgroups["group"].levels
    assert [each.contrasts[CONTRAST].estimate for each in levels.values()] == approx([0, 0, 0], abs=0.15)


def test_an_imputed_exposure_keeps_its_ratio_in_each_period():
    levels = effects_of(with_gaps(crossing(), "arm", share=0.4), "cox", {"periods": [0.5]}).periods.levels
    assert [each.contrasts[CONTRAST].estimate for each in levels.values()] == approx([2, -2], abs=0.25)


def test_weighted_risks_are_not_imputed_from_proportional_hazards():
    whole, effects = crossing(), {"method": "weighted", "horizon": 0.5}
    gapped = with_gaps(whole, "x", share=0.5)
    imputed, gaps = next(completed(context(gapped, "cox", effects).fit().rows)), np.isnan(gapped["x"])
    early = gaps & (whole["arm"] == 0) & (whole["time"] < 0.5)
    assert imputed["x"][early].mean() == approx(whole["x"][early].mean(), abs=0.15)


def test_separate_subgroups_keep_their_own_baseline_hazards():
    whole = generated("cox", 4000, lambda study: 1.5 * study["x"])
    whole["time"] **= 1 + 4 * (whole["group"] == 0)
    gapped, effects = with_gaps(whole, "x", share=0.5), {"method": "standardised", "horizon": 1, "subgroups": ["group"]}
    stack = context(gapped, "cox", effects, imputations=20).fit().rows  # one imputation's mean varies by 0.1
    imputed = np.mean([rows["x"] for rows in completed(stack)], axis=0)
    early = np.isnan(gapped["x"]) & (whole["group"] > 0) & (whole["time"] < 0.1) & (whole["y"] == 1)
    assert imputed[early].mean() == approx(whole["x"][early].mean(), abs=0.12)


def test_with_loss_weights_censoring_tells_of_a_missing_term():
    whole = generated("cox", 3000, lambda study: 0 * study["x"])
    loss = np.random.default_rng(2).exponential(np.exp(-1.5 * whole["x"]))
    whole |= {"y": whole["y"] * (whole["time"] < loss), "time": np.minimum(whole["time"], loss)}
    gapped, effects = with_gaps(whole, "x", share=0.5), {"method": "weighted", "horizon": 1, "loss_weights": True}
    imputed = next(completed(context(gapped, "cox", effects).fit().rows))
    early = np.isnan(gapped["x"]) & (whole["y"] == 0) & (whole["time"] < 0.1)
    assert whole["x"][early].mean() > 0.8
    assert imputed["x"][early].mean() == approx(whole["x"][early].mean(), abs=0.2)


def test_products_that_few_outcomes_cannot_support_are_logged():
    for n, verdict in ((25, "Left out"), (200, "Held")):
        log = []
        context(with_gaps(generated(n=n), "x"), "linear", {"method": "weighted"}).fit(log)
        assert f"{verdict}: arm:x" in [each.choice for each in log]
