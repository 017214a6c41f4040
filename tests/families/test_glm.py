"""A link, a variance and a deviance are enough for a likelihood, and agree with those that are worked out by hand."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from families.probit import Probit
from prespec.estimation.newton import maximise
from prespec.families.glm import GLM
from prespec.families.logistic.likelihood import Logistic
from prespec.families.negative_binomial.likelihood import NegativeBinomial
from prespec.families.poisson.likelihood import Poisson
from prespec.kernels.backend import NUMPY
from prespec.kernels.compiled import NUMBA
from prespec.response import Count, Response, Weights

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
COPIES = RNG.integers(1, 4, 200).astype(float)
BINARY = Response((X[:, 0] + RNG.normal(size=200) > 0.3) * 1.0)
COUNTS = Count(RNG.poisson(2, 200) * 1.0, person_time=RNG.uniform(1, 3, 200))


@pytest.mark.parametrize("backend", [NUMPY, NUMBA], ids=["numpy", "numba"])
def test_a_new_link_is_fitted_as_by_statsmodels(backend):
    family = sm.families.Binomial(sm.families.links.Probit())
    expected = sm.GLM(BINARY.y, sm.add_constant(X), family, freq_weights=COPIES).fit(tol=1e-13)
    found = maximise(Probit(BINARY, Weights(COPIES), backend), X)
    assert found.parameters == approx(expected.params, abs=1e-6)
    assert found.loglik == approx(expected.llf)
    assert np.linalg.inv(found.information) == approx(expected.cov_params(), rel=1e-4)


def test_separation_is_found_with_a_new_link():
    assert maximise(Probit(Response((X[:, 0] > 0) * 1.0), Weights(COPIES)), X).separated


@pytest.mark.parametrize(("likelihood", "response"), [(Logistic, BINARY), (Poisson, COUNTS)])
def test_the_derivatives_by_hand_are_those_of_the_link_variance_and_deviance(likelihood, response):
    family, eta = likelihood(response, Weights(COPIES)), X.sum(axis=1) / 2
    by_hand, general = family.evaluate(family.start(), eta), GLM.evaluate(family, family.start(), eta)
    assert by_hand.loglik == approx(general.loglik)
    assert by_hand.eta_score == approx(general.eta_score)
    assert by_hand.information(X) == approx(general.information(X))


def test_the_negative_binomial_variance_and_deviance():
    family, nuisance, mean = NegativeBinomial(COUNTS, Weights(COPIES)), np.log([1, 4]), np.exp(X[:, 0])
    expected = sm.families.NegativeBinomial(alpha=1 / 4)
    assert family.variance(mean, nuisance) == approx(expected.variance(mean))
    assert family.unit_deviance(COUNTS.y, mean, nuisance) == approx(expected.resid_dev(COUNTS.y, mean) ** 2)
