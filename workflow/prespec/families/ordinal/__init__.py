"""The proportional-odds model."""

from prespec.families.model_type import ModelType, Words
from prespec.families.responses import ORDERED

MODEL_TYPE = ModelType(
    name="ordinal",
    response=ORDERED,
    likelihood=f"{__name__}.likelihood:Ordinal",
    estimator=f"{__name__}.fitted:FittedOrdinal",
    measure="common_odds_ratio",
    few_rows=(0, 10),
    takes_survey=True,
    words=Words(
        label="proportional-odds",
        effect="common odds ratio",
        coefficient="log odds ratio",
        prediction="The probability of being at or below a cut-point c is 1 / (1 + exp(LP − c)).",
        description="{regression}; an odds ratio above 1 favours the higher levels",
        diagnostics="a check of proportional odds",
        sandwich="the uncorrected",
        own_parameters="cut-points are",
    ),
)
