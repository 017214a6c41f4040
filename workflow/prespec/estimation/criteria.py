"""AIC and BIC as R gives them: a residual variance counts, and a partial likelihood's n is its events."""

from math import log

from prespec.families.likelihood import Likelihood


def charge(criterion: str, likelihood: Likelihood) -> float:
    """For one parameter."""
    return log(likelihood.effective_size or 1) if criterion == "bic" else 2.0


def information_criterion(criterion: str, likelihood: Likelihood, deviance: float, slopes: int) -> float:
    parameters = slopes + len(likelihood.nuisance_names) + likelihood.profiles_variance
    return deviance + charge(criterion, likelihood) * parameters
