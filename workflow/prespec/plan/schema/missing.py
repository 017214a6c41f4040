"""The handling of missing values, and departures from missing at random."""

from typing import Literal

from pydantic import Field

from prespec.plan.schema.base import PlanSection, Text

DEFAULTS = {"imputations": 50, "iterations": 10, "resample_imputations": 5}


class Departure(PlanSection):
    """Which imputed values are moved away from what missing at random implies."""

    variable: Text | None = None
    """A continuous or binary variable; the default is the outcome."""
    arm: Text | None = None
    """The label of one level of the exposure. By default, rows in every arm are shifted."""


class Shift(Departure):
    by: float
    """Added to each imputed value; for a binary variable, to the log odds of its second level."""


class TippingPoint(Departure):
    to: float
    """The largest shift to try, with its sign: in the variable's unit, or for a binary variable in log odds."""
    steps: int = Field(10, ge=2, le=50)
    """The number of equal steps from no shift to the largest."""


class Missing(PlanSection):
    method: Literal["complete_case", "impute"] = "complete_case"
    """Leave out incomplete rows, or keep them by multiple imputation with chained equations."""
    imputations: int | None = Field(None, ge=2, le=1000)
    """The number of completed data sets (50)."""
    iterations: int | None = Field(None, ge=1, le=200)
    """How often each chain cycles through the incomplete variables (10)."""
    resample_imputations: int | None = Field(None, ge=2, le=1000)
    """The number of completed data sets within each resample or fold (5)."""
    auxiliary: tuple[str, ...] = Field((), max_length=500)
    """Variables outside the model that help to predict the missing values."""
    predictors: Literal["compatible", "matching"] | None = None
    """Plain terms are imputed by the model's likelihood (compatible), or by matching, as in mice."""
    outcome: Literal["residuals", "matching"] | None = None
    """A continuous outcome is imputed as its prediction plus a residual, or by matching, as in mice."""
    shift: Shift | None = None
    """Moves one variable's imputed values by a fixed amount (a delta adjustment)."""

    def variables_used(self) -> tuple[str, ...]:
        return self.auxiliary
