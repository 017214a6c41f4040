"""The handling of missing values, and departures from missing at random."""

from operator import not_
from typing import Literal, get_args

from pydantic import Field

from prespec.plan.schema.base import PlanSection, Text

DEFAULTS = {"imputations": 50, "iterations": 10, "resample_imputations": 5}
OF_CHAINS = (
    "iterations",
    "resample_imputations",
    "auxiliary",
    "predictors",
    "outcome",
    "new_rows",
    "variance",
    "tuning",
)
ACROSS_VISITS = ("assumption", "reference", "after_event")

Assumption = Literal["mar", "jump_to_reference", "copy_reference", "copy_increments", "last_mean"]
ASSUMPTIONS: tuple[Assumption, ...] = get_args(Assumption)
WITH_REFERENCE = ("jump_to_reference", "copy_reference", "copy_increments")


class Departure(PlanSection):
    """Which imputed values are moved away from what missing at random implies."""

    variable: Text | None = None
    """The continuous or binary variable whose imputed values are shifted. The default is the outcome."""
    arm: Text | None = None
    """The label of the level of the exposure whose rows are shifted. The default is every arm."""


class Shift(Departure):
    by: float
    """Added to each imputed value; for a binary variable, to the log odds of its second level."""


class OtherArm(PlanSection):
    arm: Text
    """The label of a second level of the exposure."""
    to: float
    """The largest shift to try in it, with its sign."""


class TippingPoint(Departure):
    to: float
    """The largest shift to try, with its sign: in the variable's unit, or for a binary variable in log odds."""
    steps: int = Field(10, ge=2, le=50)
    """The number of equal steps from no shift to the largest."""
    other: OtherArm | None = Field(None, exclude_if=not_)
    """A second arm to shift, which makes a grid of every pair of shifts."""


class Missing(PlanSection):
    method: Literal["complete_case", "impute", "conditional_mean"] = "complete_case"
    """Leave out incomplete rows, or keep them by multiple imputation. With model.repeated the mixed model imputes: by
    draws and Rubin's rules, or by conditional means and the jackknife."""
    assumption: Assumption | None = Field(None, exclude_if=not_)
    """With model.repeated: what holds after a participant's first intercurrent event, or with none after their last
    outcome. The default is mar."""
    reference: Text | None = Field(None, exclude_if=not_)
    """The label of the arm from which a reference-based assumption borrows."""
    after_event: dict[str, Assumption] = Field(default_factory=dict, exclude_if=not_)
    """By the name of one of the estimand's intercurrent events, an assumption of its own."""
    imputations: int | None = Field(None, ge=2, le=1000)
    """The number of completed data sets. The default is 50."""
    iterations: int | None = Field(None, ge=1, le=200)
    """How often each chain cycles through the incomplete variables. The default is 10."""
    resample_imputations: int | None = Field(None, ge=2, le=1000)
    """The number of completed data sets within each resample or fold. The default is 5."""
    auxiliary: tuple[str, ...] = Field((), max_length=500)
    """Variables outside the model that help to predict the missing values."""
    predictors: Literal["compatible", "matching"] | None = None
    """Plain terms are imputed by the model's likelihood, or by matching, as in mice. The default is compatible."""
    outcome: Literal["residuals", "matching"] | None = None
    """A continuous outcome is imputed as its prediction plus a residual, or by matching, as in mice. The default is
    residuals."""
    new_rows: Literal["equations", "donors"] | None = None
    """Rows to be scored are imputed from equations, which are exported; or from development rows, which are not. The
    default is equations."""
    variance: Literal["corrected", "rubin"] | None = Field(None, exclude_if=not_)
    """Of weighted and doubly robust effects: Rubin's variance less its known excess, or as it is, as in mice. The
    default is corrected."""
    tuning: Literal["charged", "stacked"] | None = Field(None, exclude_if=not_)
    """The cross-validation that chooses a penalty or stacking weights is charged for the missing information, or takes
    the stacked data sets as if they were observed. The default is charged."""
    shift: Shift | None = None
    """Moves one variable's imputed values by a fixed amount (a delta adjustment)."""

    @property
    def assumptions(self) -> set[Assumption]:
        return {self.assumption or "mar", *self.after_event.values()}

    def variables_used(self) -> tuple[str, ...]:
        return self.auxiliary
