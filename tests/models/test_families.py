"""The contract that every family keeps."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from model_cases import CASES, case, estimated, prepared
from prespec.disclosure.private import OWN
from prespec.estimation import second_fit
from prespec.estimation.diagnostics.diagnose import diagnose
from prespec.files import plain

pytestmark = pytest.mark.parametrize("name", CASES)


@pytest.mark.parametrize("errors", ["model", "robust"])
def test_weights_equal_repeated_rows_in_any_order(name, errors):
    (rows, model), rng = CASES[name], np.random.default_rng(1)
    counts = rng.integers(1, 4, len(rows))
    weighted = estimated(replace(rows, frequency=1.0 * counts), **model, standard_errors=errors)
    copies = rng.permutation(np.repeat(np.arange(len(rows)), counts))
    repeated = estimated(rows.take(copies), **model, standard_errors=errors)
    assert weighted.coefficients == approx(repeated.coefficients, rel=1e-6)
    assert weighted.covariance == approx(repeated.covariance, rel=1e-5, abs=1e-10)


def test_row_scores_sum_to_the_numerical_derivative(name):
    fit = case(name).fit
    X, slopes = fit.basis.columns, fit.coordinates / 2
    up, down = (
        [fit.family.evaluate(fit.own, X @ (slopes + h * e)).loglik for e in np.eye(len(slopes))] for h in (1e-3, -1e-3)
    )
    scores = fit.family.row_scores(fit.own, X @ slopes, X).sum(axis=1)[len(fit.own) :]
    assert scores == approx(np.subtract(up, down) / 2e-3, rel=1e-4, abs=1e-8)


def test_the_second_fit_confirms_a_right_fit_and_stops_a_wrong_one(name):
    fit = case(name).fit
    assert max(second_fit.confirm(fit)["differences"].values()) < 1e-4
    with pytest.raises(second_fit.Disagreement):
        second_fit.confirm(replace(fit, coordinates=fit.coordinates * 1.01))


def test_a_large_sample_is_confirmed_without_statsmodels_cox(name, monkeypatch):
    monkeypatch.setattr(second_fit, "MAX_COX_ROWS", 10)
    found = second_fit.confirm(case(name).fit)
    assert (found["program"] == "statsmodels") == (name not in ("efron", "breslow"))


def test_diagnostics_are_repeatable_and_thinned(name):
    analysis, _, rows = prepared(CASES[name][0], **CASES[name][1])
    first, second = (plain(diagnose(analysis, case(name), rows)) for _ in range(2))
    qq = first["residuals"]["qq"][OWN]
    assert first == second
    assert len(qq["x"]) <= 1000 and qq["y"] == sorted(qq["y"]) and abs(np.median(qq["y"])) < 0.3


def test_a_model_with_no_terms(name):
    analysis, _, rows = prepared(CASES[name][0], **CASES[name][1] | {"terms": []})
    estimate = case(name, terms=[])
    assert estimate.record()["tests"] == {}
    assert "influence" not in diagnose(analysis, estimate, rows)
