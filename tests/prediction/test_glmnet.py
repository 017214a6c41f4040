"""Paths, cross-validation and estimates against glmnet 4.1-6."""

from itertools import combinations

import pytest
from pytest import approx

from support import reference

MOTHER = ["age", "lwt", "race", "smoke", "ptl", "ht", "ui", "ftv"]
MAIN = ["age", "lwt", "race", "smoke", "ptl", "ui", "ftv"]
PRODUCTS = [*MAIN, *map(":".join, combinations(MAIN, 2))]
LINEAR = {"family": "linear", "outcome": "bwt", "terms": MOTHER}
LOGISTIC = {"family": "logistic", "outcome": "low", "terms": MOTHER}
POISSON = {"family": "poisson", "outcome": "claims", "time": "holders", "terms": ["district", "age"]}
TUMOUR = ["age", "size", "grade", "nodes", "pgr", "er", "hormon"]
COX = {"family": "cox", "outcome": "status", "time": "rfstime", "terms": TUMOUR}
SPLINE = {"terms": ["lwt", "age", "smoke"], "shape": {"lwt": {"spline": [90, 110, 120, 140, 190]}}}
CASES = {
    "linear": ("birthwt", LINEAR, {"mix": 0.5}),
    "linear_ridge": ("birthwt", LINEAR, {"mix": 0}),
    "linear_forced": ("birthwt", LINEAR, {"mix": 0.3, "force": ["smoke", "age"]}),
    "linear_spline": ("birthwt", LINEAR | SPLINE, {}),
    "linear_wide": ("birthwt", LINEAR | {"terms": PRODUCTS}, {"mix": 0.5}),
    "logistic": ("birthwt", LOGISTIC, {}),
    "logistic_ridge": ("birthwt", LOGISTIC, {"mix": 0, "force": ["smoke"]}),
    "logistic_wide": ("birthwt", LOGISTIC | {"terms": PRODUCTS}, {"mix": 0.5}),
    "poisson": ("insurance", POISSON, {"mix": 0.5}),
    "cox": ("gbsg", COX, {"mix": 0.5}),
    "cox_forced": ("gbsg", COX, {"force": ["hormon"]}),
    "cox_ridge": ("gbsg", COX, {"mix": 0, "force": ["nodes"]}),
}


@pytest.mark.parametrize("case", CASES)
def test_tuning_and_estimates_equal_glmnets(case, study, with_folds):
    (data, model, penalty), expected = CASES[case], reference("penalty")[case]
    path = with_folds(data, 5 if case == "logistic_wide" else 10, few="wide" in case)
    folds = {"fold": {"type": "count"}}
    fitted = study(data, path=path, variables=folds, model=model, penalty=penalty | {"folds": "fold"}).fit([])
    found = fitted.details.penalty
    lambdas = found.path.lambda_
    assert len(lambdas) == expected["steps"]
    assert [lambdas[0], lambdas[-1]] == approx(expected["lambda"], rel=1e-6)
    assert found.cross_validation.deviance == approx(expected["deviance"], rel=1e-3 if "wide" in case else 2e-4)
    assert found.cross_validation.se == approx(expected["se"], rel=2e-3)
    for rule in ("lambda_min", "lambda_1se"):
        assert getattr(found, rule) == approx(expected[rule], rel=1e-6)
    assert list(fitted.regression.coefficients.values()) == approx(expected["at_min"], rel=1e-4, abs=1e-8)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_stratified_ridge_equals_coxphs(ties, study):
    fitted = study("gbsg", model=COX | {"strata": ["meno"], "ties": ties}, penalty={"mix": 0, "lambda": 0.05}).fit()
    assert fitted.regression.slopes == approx(reference("penalty")["cox_strata"][ties], rel=1e-6)
