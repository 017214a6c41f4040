import numpy as np
import pytest
from pytest import approx
from scipy.optimize import nnls

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.plan.schema.model import Model
from prespec.prediction.forest import grow_forest
from prespec.prediction.weights import stacking_weights
from prespec.sampling.draws import bootstrap
from support import reference

LOGISTIC = {"family": "logistic", "outcome": "low", "terms": ["age", "lwt", "race", "smoke"]}
NESTED = {
    "linear": ("birthwt", {"outcome": "bwt", "terms": ["lwt", "race", "smoke"]}),
    "cox": ("gbsg", {"outcome": "status", "time": "rfstime", "terms": ["age", "size", "hormon"]}),
}


def candidates(*methods, **options):
    return [{"id": method, "method": method} | options.get(method, {}) for method in methods]


@pytest.mark.parametrize("rule", ["aic", "bic"])
@pytest.mark.parametrize("family", NESTED)
def test_criteria_equal_rs_and_give_the_logged_weights(family, rule, study):
    (data, model), log = NESTED[family], []
    models = [{"id": "one", "method": "regression", "terms": model["terms"][:1]}, *candidates("regression", "additive")]
    fitted = study(data, model=model | {"family": family}, averaging={"weights": rule, "candidates": models}).fit(log)
    expected = np.array(reference("prediction")[family][rule])
    support = np.exp(-(expected - expected.mean()) / 2)
    assert [each[rule] for each in log[-1].candidates] == approx(expected)
    assert [each["weight"] for each in log[-1].candidates] == approx(support / support.sum(), rel=1e-5)
    parts = [member.predict(fitted.rows, None).linear_predictor for member in fitted.members.values()]
    assert fitted.predict(fitted.rows, 500).linear_predictor == approx(support / support.sum() @ parts, abs=1e-4)


def test_probabilities_are_averaged_and_discriminant_analysis_equals_masss(study):
    fitted = study("birthwt", model=LOGISTIC, averaging={"candidates": candidates("discriminant", "penalised")}).fit()
    first, second = (member.predict(fitted.rows, None).expected for member in fitted.members.values())
    assert first[:5] == approx(reference("prediction")["discriminant"])
    assert fitted.predict(fitted.rows, None).expected == approx((first + second) / 2)


def test_stacking_a_linear_model_is_constrained_least_squares():
    rng = np.random.default_rng(1)
    held_out = rng.normal(size=(4, 80)) * [[1], [1], [1], [1e3]]
    y = np.array([0.8, 0.5, -0.4, 0]) @ held_out + rng.normal(size=80)
    expected = nnls(np.vstack([held_out.T, np.full(4, 1e7)]), np.append(y, 1e7))[0]
    weights, alone = stacking_weights(Model(family="linear", outcome="y"), AnalysisData.of({"y": y}), held_out)
    assert weights == approx(expected, abs=1e-5)
    assert alone == approx(((y - held_out) ** 2).mean(axis=1))


@pytest.mark.parametrize("family", ["logistic", "poisson", "cox"])
def test_stacking_finds_the_mixture_that_made_the_data(family):
    rng = np.random.default_rng(1)
    held_out = rng.uniform(0.01, 0.99, size=(3, 20_000))
    truth = np.array([0.7, 0.3, 0]) @ held_out
    y = {"logistic": rng.uniform(size=20_000) < truth, "poisson": rng.poisson(truth), "cox": np.ones(20_000)}[family]
    rows = AnalysisData.of({"y": y, "time": rng.exponential(np.exp(-truth))})
    model = Model(family=family, outcome="y", time="time" if family == "cox" else None)
    assert stacking_weights(model, rows, held_out)[0] == approx([0.7, 0.3, 0], abs=0.05)


def test_a_forest_that_memorises_copies_gains_nothing_in_stacking(study):
    models = candidates("regression", "forest", forest={"trees": 15, "leaf": 1})
    context = study("birthwt", model=LOGISTIC, averaging={"weights": "stacking", "folds": 4, "candidates": models})
    rng = np.random.default_rng(1)
    resample = bootstrap(context.rows.replace({"low": rng.permutation(context.rows["low"])}), None, rng)
    found = context.strategy(resample, rng, []).details.averaging.candidates
    assert found["forest"].deviance > found["regression"].deviance


def forest(rows, family="logistic", time=None):
    model = Model(family=family, outcome="y", terms=("x",), time=time)
    return grow_forest(model, Design.of(["x"], {}, {}), rows, 10, 3, np.random.default_rng(1))


def test_a_forest_treats_counts_as_copies_and_is_never_certain():
    x, counts = np.arange(40.0), np.random.default_rng(1).integers(1, 4, 40)
    rows = AnalysisData.of({"x": 1e9 + x, "y": (x > 15) & (x != 30)})
    weighted = forest(rows.take(np.arange(40), counts * 1.0)).predict(rows)
    assert weighted.expected == approx(forest(rows.take(np.repeat(np.arange(40), counts))).predict(rows).expected)
    assert 0 < weighted.expected[0] < 0.1 and 0.9 < weighted.expected[-1] < 1
    assert np.isfinite(weighted.linear_predictor).all()


def test_a_forest_of_counts_predicts_in_proportion_to_time():
    time = np.arange(1.0, 41)
    rows = AnalysisData.of({"x": time % 5, "y": 3 * time, "time": time})
    assert forest(rows, "poisson", "time").predict(rows).expected == approx(3 * time)


def test_a_term_with_few_values_stays_straight_and_says_so(study):
    log, model = [], LOGISTIC | {"terms": ["lwt", "ptl"]}
    fitted = study("birthwt", model=model, averaging={"candidates": candidates("regression", "additive")}).fit(log)
    assert fitted.members["additive"].regression.design.names == ("lwt", "lwt'", "lwt''", "ptl")
    assert ("knots, candidate additive", "ptl stays a straight line") in [(each.topic, each.choice) for each in log]


def test_a_candidate_that_fails_is_named(study):
    averaging = {"candidates": candidates("penalised", "regression")}
    with pytest.raises(FitFailure, match=r"candidate regression gave no estimate\. Separation"):
        study("birthwt", model=LOGISTIC | {"terms": ["bwt", "age"]}, averaging=averaging).fit()
