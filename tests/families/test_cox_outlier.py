"""A row whose linear predictor is so far above the rest that its exponential overflows."""

import numpy as np
from pytest import approx

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.design import Design
from prespec.estimation.likelihoods import likelihood_of
from prespec.estimation.regression import Regression
from prespec.plan.schema.model import Model

MODEL = Model(family="cox", outcome="dead", time="time", terms=("x",), ties="efron")


def with_unit_slope(rows):
    return Regression.of(MODEL, Design.of(["x"], {}, {}), rows, likelihood_of(MODEL, rows), np.empty(0), np.ones(1))


def test_an_outlier_who_dies_first_leaves_the_risks_of_the_rest_as_they_were():
    rows = AnalysisData.of({"x": [900, 1, 0, 2, 1, 0], "time": [1, 2, 2, 3, 4, 5], "dead": [1, 1, 1, 0, 1, 0]})
    rest, regression = rows.take(np.arange(1, 6)), with_unit_slope(rows)
    assert regression.predict(rows, 4).expected == approx([1, *with_unit_slope(rest).predict(rest, 4).expected])
    assert regression.predict(rows, 0.5).expected.tolist() == [0] * 6
