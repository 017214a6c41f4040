"""Variable selection and its stability."""

from typing import Any, Literal

from pydantic import Field

from prespec.plan.schema.base import PlanSection, Resamples, Share
from prespec.plan.schema.model import Model, parts

LINEAR_CRITERIA = ("cp", "adj_r2", "predicted_r2")
# The most terms that best subsets may choose among. The work can double with each.
MAX_SUBSET_TERMS = {"least_squares": 40, "predicted_r2": 15, "other": 20}

# The options that each method takes, with their defaults; the first three take these only when they select by p.
DEFAULTS: dict[str, dict[str, Any]] = {
    "forward": {"test": "lr", "enter": 0.15},
    "backward": {"test": "lr", "stay": 0.15},
    "stepwise": {"test": "lr", "enter": 0.15, "stay": 0.15},
    "two_round": {"test": "lr", "stay": 0.15},
    "purposeful": {"test": "lr", "screen": 0.25, "stay": 0.10, "change": 0.15, "enter": 0.15},
    "change_in_estimate": {"test": "lr", "stay": 0.20, "change": 0.10},
    "best_subsets": {"best": 2},
}
STEPWISE = ("forward", "backward", "stepwise")


class Selection(PlanSection):
    method: Literal["forward", "backward", "stepwise", "two_round", "purposeful", "change_in_estimate", "best_subsets"]
    """The rule that chooses among the model's terms."""
    criterion: Literal["aic", "bic", "p", "cp", "adj_r2", "predicted_r2"] | None = None
    """Defaults to aic, or to p where a test or a level is stated. The last three are for linear best subsets."""
    test: Literal["lr", "wald", "score_wald"] | None = None
    """Likelihood ratio (default), Wald, or score to enter and Wald to leave. Linear models use F."""
    enter: Share | None = None
    """A term enters when its p-value is below this."""
    stay: Share | None = None
    """A term leaves when its p-value is above this."""
    force: tuple[str, ...] = ()
    """Terms that are in every model."""
    start: Literal["empty", "full"] | None = None
    """Where a stepwise search begins: with the forced terms alone (default), or with every term."""
    screen: Share | None = None
    """Purposeful selection begins with the terms whose own p-value is below this."""
    change: float | None = Field(None, gt=0, le=10)
    """The relative change in a coefficient that marks a confounder: 0.1 is 10%."""
    exposure: Literal["forced", "after"] | None = None
    """Whether the exposure is in every model (default), or is added once the others have been chosen without it."""
    probes: int | None = Field(None, ge=1, le=1000)
    """This many noise variables join the candidates, and the search stops when one would enter."""
    holdout: Share | None = None
    """The share of rows set aside from the selection, on which alone the chosen model is estimated and tested."""
    best: int | None = Field(None, ge=1, le=10)
    """How many models of each size best subsets shows."""

    def allows_for_clusters(self, model: Model) -> bool:
        """Whether terms are judged by cluster-robust tests, whatever `test` says."""
        return self.criterion == "p" and model.cluster_errors == "cr2"

    @property
    def needs_estimates(self) -> bool:
        return self.method in ("purposeful", "change_in_estimate") or self.test in ("wald", "score_wald")

    def criteria(self, model: Model) -> tuple[str, ...]:
        """Those that the method can use, the default first."""
        if self.method == "best_subsets":
            return ("aic", "bic", *(LINEAR_CRITERIA if model.type.least_squares else ()))
        if self.method not in STEPWISE:
            return ("p",)
        return ("p", "aic", "bic") if self.test or self.enter or self.stay else ("aic", "bic", "p")

    def options(self, model: Model) -> dict[str, Any]:
        """The options that apply, with their defaults."""
        criterion = self.criterion or self.criteria(model)[0]
        options = {"criterion": criterion, "force": (), "holdout": None}
        if self.method not in STEPWISE or criterion == "p":
            options |= DEFAULTS[self.method]
        if self.method == "stepwise":
            options["start"] = "empty"
        if self.method == "forward" or (self.method == "stepwise" and self.start != "full"):
            options["probes"] = None
        return options | ({"exposure": "forced"} if model.exposure else {})

    def forced_terms(self, model: Model) -> tuple[str, ...]:
        return tuple(dict.fromkeys(spelt_term(term, model) or term for term in self.force))


def spelt_term(term: str, model: Model) -> str | None:
    """The model's own spelling of a term, since a:b and b:a are one product."""
    return next((own for own in model.all_terms if set(parts(own)) == set(parts(term))), None)


class Stability(PlanSection):
    resamples: Resamples = 200
    """The whole selection is repeated in this many bootstrap resamples, and in as many half-samples."""
