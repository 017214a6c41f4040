"""Negative binomial regression, for overdispersed counts."""

from prespec.families.model_type import ModelType, Words
from prespec.families.responses import COUNT

MODEL_TYPE = ModelType(
    name="negative_binomial",
    response=COUNT,
    likelihood=f"{__name__}.likelihood:NegativeBinomial",
    estimator=f"{__name__}.fitted:FittedNegativeBinomial",
    measure="rate_ratio",
    few_rows=(37, 7),
    words=Words(
        label="negative binomial",
        effect="rate ratio",
        coefficient="log rate ratio",
        prediction="The predicted count is exp(LP).",
        description="{regression}, with a log link{offset}. The variance is μ + μ²/θ, with θ estimated from the data",
        diagnostics="residual plots and a check of the dispersion",
        own_parameters="intercept and θ are",
    ),
)
