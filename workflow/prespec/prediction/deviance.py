"""The deviance of held-out predictions, as glmnet measures it."""

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.families.glm import GLM, Binomial
from prespec.families.likelihood import Likelihood

LEAST_PROBABILITY = 1e-5  # so that one confident mistake cannot decide a cross-validation
NO_PARAMETERS = np.empty(0)  # a family that can be penalised has none in its variance or deviance


def moderated(likelihood: Likelihood, mean: Floats) -> Floats:
    return np.clip(mean, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY) if isinstance(likelihood, Binomial) else mean


def row_deviance(likelihood: GLM, y: Floats, mean: Floats) -> Floats:
    return likelihood.unit_deviance(y, moderated(likelihood, mean), NO_PARAMETERS)
