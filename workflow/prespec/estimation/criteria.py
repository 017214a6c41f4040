"""AIC and BIC as R gives them: a linear model's variance counts, and a Cox model's n is its number of events."""

from math import log

from prespec.families.cox.likelihood import Cox
from prespec.families.likelihood import Likelihood
from prespec.families.linear.likelihood import Linear


def charge(criterion: str, family: Likelihood) -> float:
    """For one parameter."""
    size = family.events if isinstance(family, Cox) else family.n
    return log(size or 1) if criterion == "bic" else 2.0


def information_criterion(criterion: str, family: Likelihood, deviance: float, slopes: int) -> float:
    return deviance + charge(criterion, family) * (slopes + len(family.own_names) + isinstance(family, Linear))
