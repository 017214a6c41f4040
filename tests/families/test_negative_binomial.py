import numpy as np
import pytest

from prespec.families.negative_binomial.likelihood import NegativeBinomial
from prespec.response import Count, Weights


@pytest.mark.parametrize("seed", range(5))
def test_theta_is_held_at_its_limit_where_only_rounding_would_move_it(seed):
    """At this mean the score for theta vanishes: the squared residuals sum to the counts."""
    y = np.random.default_rng(seed).permutation(np.repeat([1.0, 0.0], [15 + seed, 685]))
    likelihood = NegativeBinomial(Count(y), Weights(np.ones(len(y))))
    for shift in np.linspace(-1e-6, 1e-6, 9):
        nuisance = np.array([np.log(2 * y.mean()) + shift, likelihood.log_theta_limit + 3])
        evaluation = likelihood.evaluate(nuisance, np.zeros(len(y)))
        assert evaluation.nuisance_score[1] == 0
        assert np.linalg.eigvalsh(evaluation.information(np.empty((len(y), 0)))).min() > 0
