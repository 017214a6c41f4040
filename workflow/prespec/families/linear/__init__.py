"""Linear regression, by least squares."""

from prespec.families.model_type import ModelType, Words
from prespec.families.responses import CONTINUOUS

MODEL_TYPE = ModelType(
    name="linear",
    response=CONTINUOUS,
    likelihood=f"{__name__}.likelihood:Linear",
    estimator=f"{__name__}.fitted:FittedLinear",
    other_outcome_types=("count",),
    options=("repeated",),
    measure="mean_difference",
    least_squares=True,
    canonical_link=True,
    penalisable=True,
    simulation="A linear outcome has normal errors.",
    takes_survey=True,
    words=Words(
        label="linear",
        effect="mean difference",
        coefficient="mean difference",
        prediction="The predicted mean is LP.",
        diagnostics="residual and normal Q-Q plots",
    ),
)
