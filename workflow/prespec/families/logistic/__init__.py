"""Logistic regression."""

import math

from prespec.families.model_type import ModelType, Words
from prespec.families.responses import BINARY

MODEL_TYPE = ModelType(
    name="logistic",
    response=BINARY,
    likelihood=f"{__name__}.likelihood:Logistic",
    options=("on_separation",),
    within_sets="conditional_logistic",
    measure="odds_ratio",
    canonical_link=True,
    latent_variance=math.pi**2 / 3,
    penalisable=True,
    simulation="A binary outcome follows the logistic model, with the intercept that gives the share of events.",
    takes_survey=True,
    words=Words(
        label="logistic",
        effect="odds ratio",
        coefficient="log odds ratio",
        prediction="The predicted probability is 1 / (1 + exp(−LP)).",
    ),
)
