"""A fitted negative binomial model: theta, and the test against Poisson's."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from prespec.estimation.diagnostics.dispersion import SATURATED, TITLE, describe_ratio, pearson_test
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.newton import maximise
from prespec.estimation.wald import chi_squared_test, inverse_root
from prespec.families.poisson.likelihood import Poisson
from prespec.response import Weights
from prespec.results.base import Check
from prespec.results.diagnostics import Diagnostics
from prespec.results.estimates import JointTest


class FittedNegativeBinomial(FittedRegression):
    def summaries(self) -> dict[str, float]:
        theta = math.inf if self.fit.is_on_boundary else math.exp(self.fit.nuisance[1])
        return {"theta": theta, "theta_se": theta * float(np.linalg.norm(inverse_root(self.fit.information)[1]))}

    def pool_summaries(self, each: Sequence[Mapping[str, float]]) -> dict[str, float | None]:
        return {"theta": float(np.median([found["theta"] for found in each])), "theta_se": None}  # some may be infinite

    def assumptions(self, plots: bool) -> Diagnostics:
        mean, theta = self.fit.expected, np.exp(self.fit.nuisance[1])
        test = pearson_test(self.fit, mean + mean**2 / theta).replace(against_poisson=self._against_poisson())
        if self.fit.is_on_boundary:
            message = "The counts vary no more than Poisson counts, so theta is infinite and the fit is Poisson’s."
            check = Check.of(TITLE, True, message)
        elif test.ratio is None:
            check = SATURATED
        else:
            message = f"The model allows for it, with theta = {theta:.3g}. {describe_ratio(test.ratio)}"
            check = Check.of(TITLE, False, message)
        return Diagnostics(dispersion=test, checks=[check])

    def _against_poisson(self) -> JointTest:
        """That model lies on the boundary, where half of all samples give a likelihood ratio of 0."""
        fit = self.fit
        poisson = maximise(Poisson(fit.likelihood.response, Weights(fit.likelihood.weights)), fit.basis.columns)
        test = chi_squared_test(2 * (fit.evaluation.loglik - poisson.loglik), 1)
        return test.replace(p=test.p and test.p / 2)
