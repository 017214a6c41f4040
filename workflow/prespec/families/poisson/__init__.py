"""Poisson regression: of counts and rates, or with robust errors of a risk."""

from prespec.families.model_type import ModelType, Words
from prespec.families.responses import COUNT

MODEL_TYPE = ModelType(
    name="poisson",
    response=COUNT,
    likelihood=f"{__name__}.likelihood:Poisson",
    estimator=f"{__name__}.fitted:FittedPoisson",
    other_outcome_types=("binary",),
    measure="rate_ratio",
    canonical_link=True,
    equidispersed=True,
    penalisable=True,
    takes_survey=True,
    words=Words(
        label="Poisson",
        effect="rate ratio",
        coefficient="log rate ratio",
        prediction="The predicted count is exp(LP).",
        description="{regression}, with a log link{offset}",
        diagnostics="residual plots and a check for overdispersion",
    ),
)
