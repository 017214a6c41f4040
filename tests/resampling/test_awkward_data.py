"""However few, tied or extreme the rows, a result is a number or a stated reason: never a crash or a warning."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prespec.errors import FitFailure
from prespec.files import plain
from prespec.resampling.apparent import assess_frozen
from prespec.resampling.cross_validation import CrossValidationScheme
from prespec.resampling.metrics.cohort import Cohort
from prespec.resampling.optimism import BootstrapScheme
from prespec.resampling.split import SplitScheme

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def context(studies, study):
    return studies.context(study, "bootstrap: 2, cross_validation: {folds: 3}, split: 0.2")


def assert_accounted_for(context, record):
    for name in context.analysis.validation.metrics(context.analysis.model.family):
        estimate = record[name].get("corrected", record[name].get("estimate"))
        assert (estimate is None) == ("undefined" in record[name]), name


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), size=st.sampled_from([1, 2, 3, 5, 12]), stretch=st.sampled_from([0, 1, -50, 1e4]))
def test_a_frozen_model_in_any_rows(context, seed, size, stretch):
    rows = context.rows.take(np.random.default_rng(seed).choice(len(context.rows), size))
    rows = rows.replace({name: rows[name] * stretch for name in ("lwt", "nodes") if name in rows.position})
    assert_accounted_for(context, plain(assess_frozen(context, context.fit(), Cohort(context, rows), "test")))


@settings(max_examples=4)
@given(seed=st.integers(0, 10**6), size=st.sampled_from([12, 25]))
def test_every_scheme_in_few_rows(studies, context, seed, size):
    few = replace(context, rows=context.rows.take(np.random.default_rng(seed).choice(len(context.rows), size)))
    for scheme in (BootstrapScheme, CrossValidationScheme, SplitScheme):
        with contextlib.suppress(FitFailure):
            found = studies.run(scheme(few))
            if found["replicates"]["used"]:
                assert_accounted_for(context, found)
