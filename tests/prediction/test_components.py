import numpy as np
import pytest
from pytest import approx

from prespec.errors import FitFailure
from prespec.prediction.components import fit_scores
from support import reference

TUMOUR = ["age", "meno", "size", "grade", "nodes", "pgr", "er"]
COX = {"family": "cox", "outcome": "status", "time": "rfstime", "terms": ["c1", "c2", "hormon"]}


def scored(study, method="principal", **sections):
    return study("gbsg", model=COX, components={"c": {"method": method, "variables": TUMOUR, "keep": 2}}, **sections)


@pytest.mark.parametrize("method", ["principal", "factor"])
def test_loadings_and_scores_equal_rs_but_for_sign(method, study):
    fitted, expected = scored(study, method).fit([]), reference("prediction")[method]
    loadings = np.array(list(fitted.details.components["c"].loadings.values()))
    sign = np.sign((loadings * expected["loadings"]).sum(axis=0))
    assert loadings * sign == approx(np.array(expected["loadings"]), abs=1e-4)
    assert np.array([fitted.rows["c1"], fitted.rows["c2"]]).T[:5] * sign == approx(
        np.array(expected["scores"]), abs=1e-3
    )
    assert (loadings.max(axis=0) == np.abs(loadings).max(axis=0)).all()


@pytest.mark.parametrize("method", ["principal", "factor"])
def test_weights_are_copies(method, study):
    context = scored(study, method)
    rows, components = context.rows, context.analysis.components["c"]
    counts = np.random.default_rng(1).integers(1, 4, len(rows))
    weighted, _ = fit_scores("c", components, rows.take(np.arange(len(rows)), counts * 1.0), None)
    copied, _ = fit_scores("c", components, rows.take(np.repeat(np.arange(len(rows)), counts)), None)
    assert weighted.of(rows)["c2"] == approx(copied.of(rows)["c2"], abs=1e-5)


@pytest.mark.parametrize(
    "sections",
    [
        {"selection": {"method": "backward", "criterion": "aic"}},
        {"penalty": {"lambda": 0.01}},
        {"shrinkage": {"resamples": 3}},
        {"averaging": {"candidates": [{"id": "a", "method": "regression"}, {"id": "b", "method": "additive"}]}},
    ],
)
def test_new_rows_are_scored_by_what_was_learnt_and_not_by_each_other(sections, study):
    context = scored(study, **sections)
    fitted = context.fit()
    for model in (fitted, *fitted.members.values()):
        whole = model.predict(context.rows, 1000).expected
        assert model.predict(context.rows.take(np.arange(3)), 1000).expected == approx(whole[:3])


def test_variables_that_determine_each_other_have_no_factors(study):
    components = {"f": {"method": "factor", "variables": ["age", "lwt", "kg"]}}
    with pytest.raises(FitFailure, match="have 2 dimensions"):
        study("birthwt", model={"family": "linear", "outcome": "bwt", "terms": ["f1"]}, components=components).fit()
