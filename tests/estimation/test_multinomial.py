import numpy as np
import pytest

from prespec.estimation.multinomial import fit_multinomial


@pytest.mark.parametrize("slope", [-40.0, -8.0, 8.0, 40.0])
def test_a_distant_start_reaches_the_same_mode(slope):
    rng = np.random.default_rng(3)
    X = np.column_stack([np.ones(300), rng.random(300) < 0.03, rng.normal(size=300)])
    X[:, 1] *= 6
    indicators, precision = (rng.random((1, 300)) < 0.4) * 1.0, np.array([1e-4, 0.01, 0.01])
    near, far = (
        fit_multinomial(X, indicators, np.ones(300), 1e-12, precision, start)
        for start in (None, np.array([[0, slope, 0]]))
    )
    assert far.converged
    assert far.coefficients == pytest.approx(near.coefficients, abs=1e-6)
