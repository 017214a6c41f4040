"""Variable selection and its stability."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from prespec.plan.schema.base import PlanSection, Resamples, Share
from prespec.plan.schema.model import Model, parts
from prespec.plan.schema.selection_methods import SELECTION_METHODS, SelectionMethod

LINEAR_CRITERIA = ("cp", "adj_r2", "predicted_r2")
# The most terms that best subsets may choose among. The work can double with each.
MAX_SUBSET_TERMS = {"least_squares": 40, "predicted_r2": 15, "other": 20}
# Up to this design effect, AIC keeps a useless term at most 20% of the time, against 16% among independent rows.
MOST_DESIGN_EFFECT = 1.2

if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[*SELECTION_METHODS]


class Selection(PlanSection):
    method: MethodName
    """The rule that chooses among the model's terms."""
    criterion: Literal["aic", "bic", "p", "cp", "adj_r2", "predicted_r2"] | None = None
    """What decides each step. The last three are for linear best subsets. The default is aic; or p, where `test`,
    `enter` or `stay` is stated."""
    test: Literal["lr", "wald", "score_wald"] | None = None
    """Likelihood ratio, Wald, or score to enter and Wald to leave, as in SAS. Linear models use F. The default is
    lr."""
    enter: Share | None = None
    """A term enters when its p-value is below this. The default is set by the method."""
    stay: Share | None = None
    """A term leaves when its p-value is above this. The default is set by the method."""
    force: tuple[str, ...] = ()
    """Terms that are in every model. Forcing a product forces its parts."""
    start: Literal["empty", "full"] | None = None
    """Where a stepwise search begins: with the forced terms alone, or with every term. The default is empty."""
    screen: Share | None = None
    """Purposeful selection begins with the terms whose own p-value is below this. The default is 0.25."""
    change: float | None = Field(None, gt=0, le=10)
    """The relative change in a coefficient that marks a confounder: 0.1 is 10%. The default is set by the method."""
    exposure: Literal["forced", "after"] | None = None
    """Whether the exposure is in every model, or is added once the others have been chosen without it. The default is
    forced."""
    probes: int | None = Field(None, ge=1, le=1000)
    """This many standard normal variables join a forward or stepwise search, which stops when one would enter."""
    holdout: Share | None = None
    """The share of rows, or clusters, set aside from the selection. The chosen model is estimated and tested on it
    alone."""
    clustered_terms: Literal["robust", "ordinary"] | None = None
    """With `cluster`, and a criterion other than p: whether a chosen term that varies between clusters must also pass a
    cluster-robust test, or only R's ordinary criterion. The default is robust; with `cluster_errors: sandwich`,
    ordinary."""
    best: int | None = Field(None, ge=1, le=10)
    """How many models of each size best subsets shows. The default is 2."""

    @property
    def type(self) -> SelectionMethod:
        return SELECTION_METHODS[self.method]

    @property
    def starts_full(self) -> bool:
        return (self.type.start or self.start) == "full"

    def allows_for_clusters(self, model: Model) -> bool:
        """Whether terms are judged by cluster-robust tests, whatever `test` says."""
        return self.criterion == "p" and model.cluster_errors == "cr2"

    @property
    def needs_estimates(self) -> bool:
        return self.type.compares_estimates or self.test in ("wald", "score_wald")

    def criteria(self, model: Model) -> tuple[str, ...]:
        """Those that the method can use, the default first."""
        if self.type.all_subsets:
            return ("aic", "bic", *(LINEAR_CRITERIA if model.type.least_squares else ()))
        if not self.type.steps:
            return ("p",)
        return ("p", "aic", "bic") if self.test or self.enter or self.stay else ("aic", "bic", "p")

    def options(self, model: Model) -> dict[str, object]:
        """The options that apply, with their defaults."""
        criterion = self.criterion or self.criteria(model)[0]
        options: dict[str, object] = {"criterion": criterion, "force": (), "holdout": None}
        if not self.type.steps or criterion == "p":
            options |= self.type.defaults
        if model.cluster and criterion != "p":
            options["clustered_terms"] = "ordinary" if model.cluster_errors == "sandwich" else "robust"
        if not self.type.start:
            options["start"] = "empty"
        if "adds" in self.type.steps and not self.starts_full:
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
