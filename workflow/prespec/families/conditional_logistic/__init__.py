"""Logistic regression within matched sets, conditional on the number of cases in each."""

from prespec.families.model_type import ModelType, Words
from prespec.families.responses import MATCHED

MODEL_TYPE = ModelType(
    name="conditional_logistic",
    response=MATCHED,
    likelihood=f"{__name__}.likelihood:ConditionalLogistic",
    estimator=f"{__name__}.fitted:FittedConditionalLogistic",
    options=("strata",),
    measure="odds_ratio",
    partial_likelihood=True,
    penalisable=True,
    words=Words(
        label="conditional logistic",
        effect="odds ratio",
        coefficient="log odds ratio",
        prediction="Within a matched set, the odds are in proportion to exp(LP).",
        description="{regression}, with the exact conditional likelihood",
        diagnostics="a count of the matched sets that inform it",
        own_parameters="matched sets are",
    ),
)
