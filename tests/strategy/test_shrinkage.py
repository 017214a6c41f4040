import numpy as np
import pytest
from pytest import approx

from prespec.estimation.likelihoods import likelihood_of
from support import reference

TERMS = ["age", "lwt", "race", "smoke", "ui"]
LOGISTIC = {"family": "logistic", "outcome": "low", "terms": TERMS}


def test_the_factor_agrees_with_rms(study):
    found = study("birthwt", model=LOGISTIC, shrinkage={"resamples": 400}).fit([]).details.shrinkage
    assert found.factor == approx(reference("prediction")["shrinkage"], abs=3.5 * found.monte_carlo_se)


def test_selection_is_repeated_and_resamples_with_no_terms_are_counted(study):
    model = LOGISTIC | {"terms": ["age", "lwt"]}
    selection, log = {"method": "backward", "criterion": "bic"}, []
    found = study("birthwt", model=model, selection=selection, shrinkage={"resamples": 30}).fit(log).details
    counts = found.shrinkage.replicates
    assert counts.used + counts.failures["no terms selected"] == 30
    assert (log[-1].topic, log[-1].details) == ("shrinkage", counts.to_json())


@pytest.mark.parametrize(
    ("family", "outcome"),
    [("linear", "bwt"), ("logistic", "low"), ("ordinal", "band"), ("negative_binomial", "visits")],
)
def test_slopes_are_multiplied_and_the_rest_is_estimated_again(family, outcome, study):
    model, visits = {"family": family, "outcome": outcome, "terms": TERMS}, {"visits": {"type": "count", "from": "ftv"}}
    context = study("birthwt", model=model, variables=visits, shrinkage={"resamples": 10})
    fitted = context.fit([])
    regression, found = fitted.regression, fitted.details.shrinkage
    assert regression.slopes == approx([found.factor * found.unshrunk[name] for name in regression.design.names])
    eta, own = regression.design.matrix(context.rows) @ regression.slopes, np.array(list(regression.nuisance.values()))
    assert likelihood_of(regression.model, context.rows).evaluate(own, eta).nuisance_score == approx(0, abs=1e-6)


def test_a_shrunken_cox_model_expects_as_many_events_as_there_were(study):
    model = {"family": "cox", "outcome": "status", "time": "rfstime", "terms": ["age", "size", "er"], "ties": "breslow"}
    context = study("gbsg", model=model, shrinkage={"resamples": 5})
    regression, rows = context.fit().regression, context.rows
    hazards = [regression.baselines[0].at(time) for time in rows["rfstime"]]
    assert hazards @ np.exp(regression.predict(rows).linear_predictor) == approx(rows["status"].sum())


def test_a_model_with_no_terms_is_left_as_it_is(study):
    selection = {"method": "backward", "criterion": "bic"}
    fitted = study("birthwt", model=LOGISTIC | {"terms": ["ftv"]}, selection=selection, shrinkage={}).fit([])
    assert fitted.details.shrinkage.factor is None
    assert fitted.predict(fitted.rows, None).expected == approx(59 / 189)
