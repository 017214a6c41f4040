"""Awkward input gives a result or a stated reason."""

import numpy as np
import pytest
from pytest import approx

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.selection.full_model import full_model
from prespec.selection.select import run_search
from selection.refitting import Refitting
from selection.studies import FAMILIES, context_of, generated, selection_of

BINARY = ("0", "1")


def noise(n, count, seed=0):
    return {f"x{number}": x for number, x in enumerate(np.random.default_rng(seed).normal(size=(count, n)))}


def study(columns, y, selection, labels=None, **model):
    labels = (labels or {}) | ({"y": BINARY} if y.dtype == bool else {})
    model = {"family": "logistic" if y.dtype == bool else "linear", "outcome": "y", "terms": list(columns)} | model
    return context_of(AnalysisData.of(columns | {"y": y}, labels), model, selection=selection)


def notes(found, term):
    return {each.get("note") for step in found["decisions"] for each in step["candidates"] if each["term"] == term}


@pytest.mark.parametrize("method", ["backward", "forward", "best_subsets"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_empty_model_is_a_result(family, method):
    rows, model = generated(family, seed=3, n=200, strength=0)
    model |= {"terms": ["a", "group"], "shape": {}}
    context = context_of(rows, model, selection={"method": method, "criterion": "bic"})
    assert selection_of(context)["selected"] == []
    assert np.ptp(context.fit().predict(rows, None).linear_predictor) == 0


@pytest.mark.parametrize("binary", [False, True])
def test_with_more_candidates_than_rows_forward_works_and_backward_says_why_not(binary):
    columns = noise(30, 40)
    y = columns["x7"] + noise(30, 1, seed=1)["x0"]
    context = study(columns, y > 0 if binary else y, {"method": "forward", "enter": 0.01})
    search = run_search(context.analysis, context.strategy.design, context.rows, None, logged=False)
    assert search.moves == Refitting(context, context.rows).run() != []
    assert full_model(context.analysis, context.strategy.design, context.rows).failure.cause == "too few rows"
    with pytest.raises(FitFailure, match=r"40 slopes, which 30 distinct rows cannot estimate\. Use forward"):
        study(columns, y, {"method": "backward"}).fit()


def test_a_search_that_fills_the_rows_stops_with_a_residual_degree_of_freedom():
    found = selection_of(study(noise(8, 20), noise(8, 1, seed=1)["x0"], {"method": "forward"}))
    left_out = next(term for term, verdict in found["verdicts"].items() if not verdict["included"])
    assert len(found["selected"]) == 6 and "there are too few rows to estimate it" in notes(found, left_out)


@pytest.mark.parametrize("binary", [False, True])
def test_a_copy_ties_in_the_plan_s_order_and_then_cannot_enter(binary):
    columns = noise(80, 2)
    columns |= {"copy": 3 * columns["x0"] + 1, "constant": np.full(80, 0.1)}
    y = columns["x0"] + noise(80, 1, seed=1)["x0"]
    context = study(columns, y > 0 if binary else y, {"method": "stepwise", "criterion": "bic"})
    found = selection_of(context)
    assert found["selected"] == list(context.fit().terms) == ["x0"]
    assert found["decisions"][1]["details"]["ties"] == [{"between": ["x0", "copy"], "to": "x0"}]
    for term in ("copy", "constant"):
        assert "it is constant, or determined by the terms in the model" in notes(found, term)
    with pytest.raises(FitFailure, match="copy is determined by x0"):
        study({key: columns[key] for key in ("x0", "copy")}, y, {"method": "backward"}).fit()


@pytest.mark.parametrize("test", ["lr", "wald", "score_wald"])
def test_a_factor_with_an_absent_level_is_tested_on_the_rest_and_fails_only_if_chosen(test):
    columns, labels = noise(80, 1) | {"group": np.arange(80.0) % 2}, {"group": ("a", "b", "c")}
    error, selection = noise(80, 1, seed=1)["x0"], {"method": "forward", "enter": 0.01, "test": test}
    found = selection_of(study(columns, columns["x0"] + error > 0, selection, labels))
    two_levels = selection_of(study(columns, columns["x0"] + error > 0, selection, {"group": BINARY}))
    partial, whole = (each["verdicts"]["group"]["tested"] for each in (found, two_levels))
    assert partial["p"] == approx(whole["p"], rel=1e-4) and "only 1 of its 2" in partial["note"]
    with pytest.raises(FitFailure) as failure:
        study(columns, 2 * columns["group"] + error > 1, selection, labels).fit()
    assert failure.value.cause == "absent level"


def separated(cases, selection, **model):
    columns = noise(100, 1)
    y = columns["x0"] + noise(100, 1, seed=1)["x0"] > 0
    rare = np.zeros(100)
    rare[sorted(np.flatnonzero(y), key=lambda row: -columns["x0"][row])[:cases]] = 1
    return study(columns | {"rare": rare}, y, selection, {"rare": BINARY}, **model)


def test_a_separating_term_is_judged_at_the_likelihood_s_limit():
    found = selection_of(separated(1, {"method": "backward"}))
    assert found["moves"] == ["-rare"] and "separated" in notes(found, "rare").pop()
    for selection in ({"method": "backward"}, {"method": "backward", "test": "wald"}):
        with pytest.raises(FitFailure, match=r"Separation.*rare"):
            separated(30, selection).fit()


def test_firth_s_method_fits_a_chosen_model_that_is_separated():
    context, log = separated(30, {"method": "backward"}, on_separation="firth"), []
    reported, resampled = context.fit(log).regression, context.fit().regression
    assert "rare" in reported.design.terms and np.abs(reported.slopes).max() < 10
    assert resampled.slopes == approx(reported.slopes)
    assert [decision.topic for decision in log] == ["fallback"]


def test_p_values_that_underflow_are_still_ranked():
    columns = noise(3000, 2)
    columns["x1"] = columns["x0"] + 0.05 * columns["x1"]
    found = selection_of(
        study(columns, columns["x1"] + 0.1 * noise(3000, 1, 1)["x0"], {"method": "forward", "enter": 0.01})
    )
    assert [each["p"] for each in found["decisions"][1]["candidates"]] == [0, 0]
    assert found["moves"][0] == "+x1"


def test_a_cycle_ends_with_the_drop_that_closes_it():
    columns = noise(50, 1)
    found = selection_of(study(columns, noise(50, 1, 1)["x0"], {"method": "stepwise", "enter": 0.99, "stay": 0.001}))
    assert (found["moves"], found["ended"]) == (["+x0", "-x0"], "a drop recreated an earlier model")


@pytest.mark.parametrize("method", ["backward", "stepwise", "best_subsets"])
@pytest.mark.parametrize("binary", [False, True])
def test_nearly_collinear_columns_and_high_powers_lose_no_accuracy(binary, method):
    columns = noise(150, 5)
    y = columns["x1"] + columns["x2"] ** 2 + noise(150, 1, seed=1)["x0"]
    columns |= {"x1": columns["x0"] + 1e-6 * columns["x1"], "x2": 50 + columns["x2"], "x3": 1e9 * columns["x3"]}
    context = study(columns, y > 1 if binary else y, {"method": method}, shape={"x2": {"degree": 4}})
    reference, found = Refitting(context, context.rows), selection_of(context)
    if method == "best_subsets":
        reference.model = min(reference.subsets(), key=reference.criterion)
    else:
        assert found["moves"] == reference.run()
    slopes = context.fit().regression.coefficients
    assert {name: slopes[name] for name in list(slopes)[1:]} == approx(reference.slopes(reference.model), rel=1e-4)


@pytest.mark.parametrize("method", ["backward", "forward", "best_subsets"])
def test_an_exact_fit_keeps_only_the_terms_that_make_it(method):
    columns = noise(40, 4)
    context = study(columns, 2 * columns["x1"] - columns["x3"], {"method": method})
    assert selection_of(context)["selected"] == list(context.fit().terms) == ["x1", "x3"]


def test_a_term_that_the_strata_absorb_never_enters():
    rows, model = generated("cox", seed=5, n=150)
    rows = rows.replace({"b": 0.3 * rows["group"]})
    model |= {"terms": ["a", "b", "c"], "shape": {}, "strata": ["group"]}
    for selection in ({}, {"test": "score_wald", "enter": 0.9}, {"test": "wald", "enter": 0.9}):
        context = context_of(rows, model, selection={"method": "forward"} | selection)
        assert "b" not in selection_of(context)["selected"] + list(context.fit().terms)


def test_every_term_may_be_forced():
    context = study(noise(40, 1), noise(40, 1, 1)["x0"], {"method": "stepwise", "force": ["x0"]})
    assert context.fit().terms == ("x0",)
    assert selection_of(context)["ended"] == "no term can move"
