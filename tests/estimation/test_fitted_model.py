"""A model with no likelihood by rows gets intervals, tests, curves and pooling from the interface alone."""

from functools import cached_property

import numpy as np
from pytest import approx

from model_cases import BIRTHS, estimated, numbers, prepared
from prespec.estimation.diagnostics.diagnose import diagnose
from prespec.estimation.fitted import FittedModel
from prespec.estimation.regression import Regression
from prespec.estimation.wald import FixedDf
from prespec.imputation.pooled import PooledFit
from prespec.results.diagnostics import Diagnostics

MODEL = {"family": "linear", "outcome": "bwt", "exposure": "lwt", "terms": ["group"], "shape": {"lwt": {"degree": 2}}}


class NormalEquations(FittedModel):
    @cached_property
    def X(self):
        return np.column_stack([np.ones(len(self.rows)), self.design.matrix(self.rows)])

    @cached_property
    def regression(self):
        intercept, *slopes = np.linalg.lstsq(self.X, self.rows["bwt"])[0]
        return Regression(self.model, self.design, {"intercept": intercept}, np.array(slopes))

    @property
    def reference(self):
        return FixedDf(len(self.rows) - len(self.names))

    @property
    def covariance_root(self):
        residuals = self.rows["bwt"] - self.predict(self.rows).expected
        return np.linalg.pinv(self.X) * np.sqrt(residuals @ residuals / self.reference.value)

    def statistics(self, overall):
        raise NotImplementedError

    def diagnostics(self, plots):
        return Diagnostics(checks=())


def test_it_agrees_with_least_squares_alone_and_pooled():
    analysis, design, rows = prepared(BIRTHS, **MODEL)
    found, expected = NormalEquations(analysis.model, design, rows, analysis.inference), estimated(BIRTHS, **MODEL)
    for name, coefficient in expected.coefficient_table.items():
        assert numbers(found.coefficient_table[name]) == approx(numbers(coefficient))
    assert found.test(["group", "lwt"]).p == approx(expected.test(["group", "lwt"]).p)
    assert found.exposure_effect().comparisons[0].se == approx(expected.exposure_effect().comparisons[0].se)
    assert diagnose(analysis, found).curves["lwt"].high == approx(diagnose(analysis, expected).curves["lwt"].high)
    assert PooledFit(found, [found]).covariance == approx(expected.covariance)
