"""Whether counts vary as much as their family says."""

import numpy as np

from prespec.estimation.checks import check
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.newton import maximise
from prespec.estimation.overdispersion import is_overdispersed
from prespec.estimation.wald import chi_squared_test
from prespec.families.poisson.likelihood import Poisson
from prespec.files import Record
from prespec.response import Weights


def dispersion(estimate: FittedRegression) -> Record:
    """Pearson's statistic; for a negative binomial, also the likelihood-ratio test against Poisson."""
    fit, family = estimate.fit, estimate.fit.family
    mean, df = np.maximum(fit.expected, 1e-300), round(family.n) - len(fit.coordinates) - 1
    variance = mean if fit.model.family == "poisson" else mean + mean**2 / np.exp(fit.own[1])
    pearson = float(family.weights @ ((family.y - mean) ** 2 / variance))
    record = chi_squared_test(pearson, df) | {"ratio": pearson / df if df > 0 else None}
    if fit.model.family == "negative_binomial":
        poisson = maximise(Poisson(family.response, Weights(family.weights)), fit.basis.columns)
        test = chi_squared_test(2 * (fit.evaluation.loglik - poisson.loglik), 1)
        # Poisson's model lies on the boundary, where half of all samples give a statistic of 0.
        record["against_poisson"] = test | {"p": test["p"] / 2}
    return record


def dispersion_check(estimate: FittedRegression, found: Record) -> Record:
    title, fit = "Overdispersion", estimate.fit
    if fit.theta_is_infinite:
        message = "The counts vary no more than Poisson counts, so theta is infinite and the fit is Poisson’s."
        return check(title, True, message)
    if found["ratio"] is None:
        return check(title, True, "The model has a parameter for every row, so dispersion cannot be judged.")
    message = f"Pearson’s statistic is {found['ratio']:.2f} times its degrees of freedom."
    if fit.model.family == "negative_binomial":
        return check(title, False, f"The model allows for it, with theta = {np.exp(fit.own[1]):.3g}. {message}")
    if estimate.standard_errors != "model":
        return check(title, False, f"{message} The robust standard errors do not assume Poisson variation.")
    if fit.model.outcome in fit.rows.labels:
        return check(title, True, "A binary outcome varies less than a Poisson count, so it needs robust errors.")
    over = is_overdispersed(estimate.alone.influence)
    advice = (
        " Poisson intervals are too narrow. A negative binomial model, or `standard_errors: robust`, allows for it."
    )
    return check(title, over, message + advice * over)
