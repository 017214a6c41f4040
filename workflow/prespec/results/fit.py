"""A regression with intervals and tests."""

from typing import Literal

from prespec.results.base import Number, Result
from prespec.results.estimates import Coefficient, JointTest
from prespec.results.repeated import RepeatedFit

StandardErrors = Literal["model", "robust", "cluster", "survey"]
Setting = str | float
"""A level's label, or a number."""


class SecondFit(Result):
    """The confirmation of a fit by other code."""

    program: str
    method: Literal["refit", "likelihood"]
    differences: dict[str, Number]
    """The largest found in the estimates, standard errors and equation, in standard errors."""
    tolerance: Number


class WorkingPair(Result):
    """An unstructured working correlation's estimate for two visits."""

    first: str
    second: str
    value: Number


class FitStatistics(Result):
    """Of the model as a whole. After imputation, those that belong to one data set's likelihood are null."""

    loglik: Number
    aic: Number
    bic: Number
    parameters: int
    df: Number
    """Residual degrees of freedom; null where tests are z and chi-squared."""
    standard_errors: StandardErrors
    clusters: int | None
    firth: bool
    overall: JointTest | None
    """Of all the terms together."""
    second_fit: SecondFit | None
    r2: Number = None
    adj_r2: Number = None
    predicted_r2: Number = None
    sigma: Number = None
    """The residual standard deviation."""
    theta: Number = None
    """A negative binomial's; null where it is infinite."""
    theta_se: Number = None
    cluster_sd: Number = None
    """Of the random intercepts, on the link scale. A linear model's `loglik` is then the restricted one."""
    icc: Number = None
    """The intraclass correlation given the terms, on the outcome's own scale."""
    icc_low: Number = None
    """With `icc_high`, the exact interval of a linear model with a random intercept, where nothing is imputed."""
    icc_high: Number = None
    latent_icc: Number = None
    autocorrelation: Number = None
    """Of neighbouring rows, under an autoregressive working correlation."""
    working_correlations: tuple[WorkingPair, ...] | None = None
    repeated: RepeatedFit | None = None
    """With it, `loglik` is the restricted one, and each estimate has its own degrees of freedom."""


class FittedDesign(Result):
    terms: dict[str, tuple[str, ...]]
    """The names of each term's coefficients."""
    knots: dict[str, tuple[float, ...]]


class ExposureComparison(Coefficient):
    value: Setting
    versus: Setting
    at: dict[str, Setting]
    """Where the variables that multiply the exposure are held."""


class ExposureEffect(Result):
    """Of an exposure that no one coefficient describes, because it is a curve or part of a product."""

    terms: tuple[str, ...]
    test: JointTest
    comparisons: tuple[ExposureComparison, ...]


class RegressionResult(Result):
    coefficients: dict[str, Coefficient]
    tests: dict[str, JointTest]
    """Of each term, given the others."""
    fit: FitStatistics
    design: FittedDesign
