"""The compiled information, beside NumPy's."""

import numpy as np
import pytest
from pytest import approx

from prespec.models.families.bind import bind_family
from prespec.sampling.draws import bootstrap
from selection.studies import context_of, generated


@pytest.mark.parametrize("width", [0, 1, 4, 7])
@pytest.mark.parametrize(
    ("family", "options"), [("logistic", {}), ("cox", {}), ("cox", {"strata": ["group"], "ties": "breslow"})]
)
def test_compiling_changes_no_number(family, options, width):
    rng = np.random.default_rng(width)
    rows, model = generated(family, seed=1, n=1000)
    model = context_of(rows, model | {"terms": ["a"], "shape": {}} | options).analysis.model
    rows = bootstrap(rows, None, rng)
    X = rng.normal(size=(width, len(rows))).T
    found = []
    for compiled in (False, True):
        bound = bind_family(model, rows)
        bound.compiled = compiled
        there = bound.evaluate(bound.start(), 0.3 * X.sum(axis=1))
        found.append(np.concatenate([[there.loglik], there.eta_score, there.information(X, ()).ravel()]))
    assert found[1] == approx(found[0], rel=1e-10, abs=1e-10)
