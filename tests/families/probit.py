"""Probit regression: a whole family in one file, which test_new_family.py puts in a copy of the package."""

import numpy as np
from scipy.special import ndtr, ndtri

from prespec.families.glm import Binomial, Link, with_intercept
from prespec.families.model_type import ModelType, Words
from prespec.families.responses import BINARY
from prespec.families.second_fit import SecondEstimates

MODEL_TYPE = ModelType(
    name="probit",
    response=BINARY,
    likelihood=f"{__name__}:Probit",
    words=Words(
        label="probit",
        effect="difference in probits",
        coefficient="difference in probits",
        prediction="The predicted probability is Φ(LP).",
    ),
)


class Probit(Binomial):
    link = Link(ndtri, ndtr, lambda linear: np.exp(-(linear**2) / 2) / np.sqrt(2 * np.pi))

    def second_fit(self, nuisance, slopes, X):
        from statsmodels.genmod import families, generalized_linear_model

        family = families.Binomial(families.links.Probit())
        result = generalized_linear_model.GLM(self.y, with_intercept(X), family).fit(np.append(nuisance, slopes))
        return SecondEstimates(result.params, result.bse)
