import numpy as np
import pytest
from scipy.special import expit

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.clustered.quadrature import MarginalLikelihood
from prespec.estimation.newton import maximise
from prespec.plan.schema.model import Model


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_a_random_intercept_converges_where_large_clusters_do_not_differ(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(1000, 1))
    rows = AnalysisData.of({"y": 1.0 * (rng.random(1000) < expit(-1 + 0.5 * x[:, 0]))})
    likelihood = MarginalLikelihood(Model(family="logistic", outcome="y"), rows, rng.integers(10, size=1000))
    found = maximise(likelihood, x)
    assert abs(found.nuisance[-1]) < 0.2
    assert found.loglik >= maximise(likelihood.family, x).loglik - 1e-6
