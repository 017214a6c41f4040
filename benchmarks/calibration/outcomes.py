"""How each kind of outcome follows from a linear predictor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import expit, logit, ndtri

from prespec.data.analysis_data import Floats

HORIZON = 1.0
THETA = 2.0
CUTS = np.array([-1.0, 0.3, 1.5])


@dataclass(frozen=True)
class Outcome:
    family: str
    variable: dict[str, object]
    quantile: Callable[[Floats, Floats], Floats]
    """The outcome at a uniform draw and a linear predictor. Dependent draws leave each row's own model true."""
    mean: Callable[[Floats], Floats] | None
    """The mean, rate, or risk by the horizon."""
    intercept: float = 0.0
    rare_intercept: float | None = None
    """Gives about one event in twenty rows."""
    strength: float = 1.0
    """Scales every slope."""
    has_time: bool = False


BINARY = {"type": "binary"}
COUNT = {"type": "count"}

OUTCOMES = {
    "linear": Outcome("linear", {"type": "continuous"}, lambda u, eta: eta + ndtri(u), lambda eta: eta),
    "logistic": Outcome("logistic", BINARY, lambda u, eta: logit(u) > -eta, expit, -0.7, -3.4),
    "poisson": Outcome(
        "poisson", COUNT, lambda u, eta: stats.poisson.ppf(u, np.exp(eta)), np.exp, 0.0, -3.3, 0.7, has_time=True
    ),
    # Weak slopes keep nearly every risk below 1, where the log link holds.
    "poisson, binary": Outcome("poisson", BINARY, lambda u, eta: 1 - u < np.exp(eta), np.exp, -1.4, -3.1, 0.45),
    "negative binomial": Outcome(
        "negative_binomial",
        COUNT,
        lambda u, eta: stats.nbinom.ppf(u, THETA, THETA / (THETA + np.exp(eta))),
        np.exp,
        0.5,
        -3.0,
        0.7,
        has_time=True,
    ),
    "ordinal": Outcome(
        "ordinal",
        {"type": "categorical", "levels": [0, 1, 2, 3]},
        lambda u, eta: np.searchsorted(CUTS, eta + logit(u)),
        None,
    ),
    "cox": Outcome(
        "cox",
        BINARY,
        lambda u, eta: -np.log(u) / np.exp(eta),
        lambda eta: -np.expm1(-HORIZON * np.exp(eta)),
        -0.7,
        -3.9,
        has_time=True,
    ),
}


def draw_outcome(outcome: Outcome, eta: Floats, uniform: Floats, rng: np.random.Generator) -> dict[str, Floats]:
    """The column y, and the column time where the model has one."""
    if outcome.family == "cox":
        event, censoring = outcome.quantile(uniform, eta), np.minimum(rng.exponential(3, len(eta)), 3)
        return {"y": 1.0 * (event < censoring), "time": np.minimum(event, censoring)}
    if outcome.has_time:
        time = rng.uniform(0.5, 1.5, len(eta))
        return {"y": outcome.quantile(uniform, eta + np.log(time)), "time": time}
    return {"y": 1.0 * outcome.quantile(uniform, eta)}
