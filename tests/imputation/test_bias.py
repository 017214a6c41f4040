"""Where features meet, one large study with gaps gives what it gave before any value was deleted."""

import numpy as np
import pytest

from imputation.incomplete import context_of, generated, with_gaps
from prespec.analysis.fit import fit_analysis
from prespec.strategy.context import Context

PRODUCT = ["x", "arm", "x:arm"]
SETTLED = {"imputations": 3, "iterations": 8}


def errors(whole, gapped, *arguments, missing=None, **options):
    before, after = (
        context_of(study, *arguments, missing=SETTLED | (missing or {}), **options).fit().regression.coefficients
        for study in (whole, gapped)
    )
    return {name: after[name] - before[name] for name in before}


def modified(study):
    return 0.3 * study["x"] + 0.5 * study["arm"] + 0.6 * study["x"] * study["arm"]


@pytest.mark.parametrize("kind", ["continuous", "categorical"])
def test_an_early_outcome_as_auxiliary_does_not_flatten_a_product(kind):
    whole = generated(n=8000, signal=modified)
    early = whole["y"] + 0.5 * whole["noise"]
    name = "noise" if kind == "continuous" else "group"
    whole[name] = early if kind == "continuous" else np.digitize(early, [0, 1]) * 1.0
    found = errors(whole, with_gaps(whole, "x", share=0.4), "linear", PRODUCT, missing={"auxiliary": [name]})
    assert abs(found["x:arm"]) < 0.045  # without the auxiliary's likelihood, 0.1 is lost


def test_an_outcome_that_is_cut_from_a_score_keeps_its_product():
    whole = generated(n=8000, signal=modified)
    whole |= {"score": whole["y"], "y": (whole["y"] > 0.5) * 1.0}
    gapped = with_gaps(whole, "x", "score", share=0.35)
    gapped["y"] = np.where(np.isnan(gapped["score"]), np.nan, whole["y"])
    variables = {"score": {"type": "continuous"}, "y": {"type": "binary", "from": "score > 0.5"}}
    found = errors(whole, gapped, "logistic", PRODUCT, variables, missing={"auxiliary": ["score"]})
    assert abs(found["x:arm"]) < 0.14 and abs(found["x"]) < 0.07


def test_a_change_from_an_imputed_baseline_keeps_its_product():
    whole = generated(n=6000, signal=modified)
    whole["end"] = whole["y"] + whole["x"]
    gapped = with_gaps(whole, "x", cause="end")
    gapped["y"] = gapped["end"] - gapped["x"]
    variables = {"end": {"type": "continuous"}, "y": {"type": "continuous", "from": "end - x"}}
    assert abs(errors(whole, gapped, "linear", PRODUCT, variables, missing={"auxiliary": ["end"]})["x:arm"]) < 0.04


@pytest.mark.parametrize("includes_early", [False, True])
def test_a_count_is_imputed_in_proportion_to_an_earlier_count(includes_early):
    rng, whole = np.random.default_rng(1), generated(n=10_000)
    rate = rng.exponential(size=10_000) * np.exp(0.5 * whole["x"] - 0.4 * whole["arm"])
    whole["early"] = rng.poisson(rate) * 1.0
    whole["y"] = rng.poisson(rate) + includes_early * whole["early"]
    gapped, missing = with_gaps(whole, "y", cause="early"), {"auxiliary": ["early"], "iterations": 1}
    found = errors(whole, gapped, "negative_binomial", ["x", "arm"], {"early": {"type": "count"}}, missing=missing)
    assert abs(found["x"]) < 0.035


def test_a_hazard_ratio_is_flattened_only_by_matching():
    whole = generated("cox", 6000, lambda study: 0.8 * study["x"] + 0.4 * study["z"])
    gapped = with_gaps(whole, "x", share=0.4, cause="y")
    assert abs(errors(whole, gapped, "cox")["x"]) < 0.04
    assert errors(whole, gapped, "cox", missing={"predictors": "matching"})["x"] < -0.07


def test_outcomes_beyond_those_observed_are_flattened_only_by_matching():
    whole = generated(n=3000, signal=lambda study: 2 * study["x"])
    gapped = whole | {"y": np.where(whole["x"] > 0.5, np.nan, whole["y"])}
    assert abs(errors(whole, gapped)["x"]) < 0.08
    assert errors(whole, gapped, missing={"outcome": "matching"})["x"] < -0.2


@pytest.mark.parametrize(
    ("change", "declared", "low", "high"),
    [
        (lambda y: np.clip(y, -20, 2), {"range": [-20, 2]}, -20, 2),
        (lambda y: np.round(np.clip(y, -1, 2)), {}, -1, 2),
        (np.exp, {}, 0, np.inf),
    ],
)
def test_imputed_outcomes_respect_a_range_a_ceiling_and_a_sign(change, declared, low, high):
    study = generated(n=500)
    study = with_gaps(study | {"y": change(study["y"])}, "y", cause="x")
    y = context_of(study, variables={"y": {"type": "continuous"} | declared}).fit().rows["y"]
    assert low <= y.min() and y.max() <= high


@pytest.mark.parametrize("derived", [True, False])
def test_subgroups_use_the_imputed_values(derived):
    whole = generated(n=3000, signal=lambda study: study["arm"] * (1 + (study["x"] > 0)) + 0.3 * study["x"])
    whole["high"] = (whole["x"] > 0) * 1.0
    gapped = with_gaps(whole, "x", share=0.4, cause="y")
    gapped["high"] = np.where(np.isnan(gapped["x"]), np.nan, whole["high"])
    options = {"model": {"exposure": "arm"}, "effects": {"subgroups": ["high"]}, "missing": SETTLED}
    options["variables"] = {"high": {"type": "binary"} | ({"from": "x > 0"} if derived else {})}
    before, after = (
        fit_analysis(context_of(study, terms=["x" if derived else "z"], **options)).effects.subgroups["high"].to_json()
        for study in (whole, gapped)
    )
    assert after["missing"] == 0
    for level, found in after["levels"].items():
        expected = before["levels"][level]["contrasts"]["active - control"]["estimate"]
        assert found["contrasts"]["active - control"]["estimate"] == pytest.approx(expected, abs=0.1)


def test_shrinkage_scales_the_pooled_slopes_and_allows_for_the_missing_information():
    noise = {f"v{at}": column for at, column in enumerate(np.random.default_rng(7).normal(size=(8, 200)))}
    whole, terms = generated() | noise, ["x", "z", *noise]
    options = {"terms": terms, "variables": {name: {"type": "continuous"} for name in noise}}
    options["missing"] = {"imputations": 20}
    gapped = with_gaps(whole, "y", share=0.5)
    complete, fitted = (context_of(study, shrinkage={}, **options).fit([]) for study in (whole, gapped))
    found, pooled = fitted.details.shrinkage, context_of(gapped, **options).fit().regression
    assert found.unshrunk == pytest.approx(pooled.coefficients) and found.replicates.used == 200
    assert fitted.regression.slopes == pytest.approx(found.factor * pooled.slopes)
    assert found.factor < complete.details.shrinkage.factor
    # The rows that lack only the outcome say nothing, so those that have it should need the same shrinkage.
    seen = {name: column[~np.isnan(gapped["y"])] for name, column in whole.items()}
    alone = context_of(seen, shrinkage={}, **options).fit([]).details.shrinkage.factor
    assert found.factor == pytest.approx(alone, abs=0.04)


def test_an_ordinal_level_that_nobody_has_changes_no_imputation():
    study = with_gaps(generated("ordinal", signal=modified), "x")
    wider = {"y": {"type": "categorical", "levels": ["0", "1", "2", "3"]}}
    spaced = context_of(study | {"y": study["y"] + (study["y"] > 0)}, "ordinal", PRODUCT, wider)
    found = Context.of(spaced.plan, spaced.analysis, spaced.rows).fit().regression.slopes
    assert found == pytest.approx(context_of(study, "ordinal", PRODUCT).fit().regression.slopes)


@pytest.mark.parametrize(
    "outcome",
    [
        lambda signal, rng: signal + rng.exponential(size=len(signal)),
        lambda signal, rng: signal + rng.normal(size=len(signal)) * np.linspace(0.5, 1.5, len(signal)),
        lambda signal, rng: 1.4 * np.exp((signal + rng.normal(size=len(signal))) / 2),
    ],
    ids=["skewed", "unequal spreads", "multiplicative"],
)
def test_an_outcome_that_is_not_normal_does_not_bias_an_imputed_slope(outcome):
    whole = generated(n=10_000)
    whole["y"] = outcome(0.5 * whole["x"] + 0.5 * whole["z"], np.random.default_rng(2))
    assert abs(errors(whole, with_gaps(whole, "x", cause="y"), "linear", [*PRODUCT, "z"])["x"]) < 0.035


def test_extra_zeros_do_not_flatten_an_imputed_slope():
    whole = generated("poisson", 8000, lambda study: 0.3 * study["x"] + 0.3 * study["z"] + 0.5)
    whole["y"] *= np.random.default_rng(2).random(8000) < 0.6
    assert abs(errors(whole, with_gaps(whole, "x", cause="y"), "poisson")["x"]) < 0.04  # 0.1 is lost without them


def test_an_auxiliary_that_follows_a_predictors_logarithm_does_not_inflate_its_slope():
    rng, whole = np.random.default_rng(2), generated(n=10_000)
    whole["noise"], whole["x"] = 0.7 * whole["x"] + 0.3 * whole["noise"], np.exp(0.7 * whole["x"])
    whole["y"] = 0.5 * whole["x"] + 0.5 * whole["z"] + rng.normal(size=10_000)
    assert abs(errors(whole, with_gaps(whole, "x", cause="noise"), missing={"auxiliary": ["noise"]})["x"]) < 0.035


def test_a_skewed_auxiliary_does_not_inflate_the_slopes_of_an_imputed_outcome():
    whole = generated(n=10_000)
    whole["noise"] = np.exp(0.6 * whole["y"] + 0.3 * whole["noise"])
    assert abs(errors(whole, with_gaps(whole, "y", cause="noise"), missing={"auxiliary": ["noise"]})["x"]) < 0.025


def test_a_measurement_does_not_raise_an_imputed_count_exponentially():
    whole = generated("negative_binomial", 8000, lambda study: 0.35 * study["x"] + 0.3 * study["z"])
    whole["noise"] += whole["y"] / whole["y"].std()
    gapped = with_gaps(whole | {"cause": whole["noise"].clip(-2, 3)}, "y", cause="cause")
    assert abs(errors(whole, gapped, "poisson", missing={"auxiliary": ["noise"]})["x"]) < 0.025


def test_a_skewed_predictor_is_given_no_absurd_value():
    study = generated("cox", 100, lambda study: 0.5 * study["z"])
    study = with_gaps(study | {"x": np.exp(study["x"])}, "x", share=0.5)
    imputed = context_of(study, "cox", missing={"imputations": 30, "iterations": 4}).fit().rows["x"]
    low, high = np.nanmin(study["x"]), np.nanmax(study["x"])
    assert high < imputed.max() <= high * (high / low) ** (1 / 3)
