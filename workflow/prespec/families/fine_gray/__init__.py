"""Fine and Gray's model of the subdistribution hazard, whose rise is that of the cumulative incidence."""

from prespec.families.model_type import ModelType, Words
from prespec.families.responses import TIME_TO_EVENT

MODEL_TYPE = ModelType(
    name="fine_gray",
    response=TIME_TO_EVENT,
    likelihood=f"{__name__}.likelihood:FineGray",
    estimator=f"{__name__}.fitted:FittedFineGray",
    options=("strata", "ties", "competing"),
    measure="hazard_ratio",
    partial_likelihood=True,
    subdistribution=True,
    penalisable=True,
    without_interval={"r2": "its scale for a Fine–Gray model depends on the number of rows"},
    words=Words(
        label="Fine–Gray",
        effect="subdistribution hazard ratio",
        coefficient="log subdistribution hazard ratio",
        prediction="The predicted cumulative incidence by time t is 1 − S(t)^exp(LP), where S(t) is the baseline.",
        description="{regression} of the subdistribution hazard",
        diagnostics="cumulative incidence curves, residual plots and a test of proportional subdistribution hazards",
        sandwich="Fine and Gray’s",
        own_parameters="baseline subdistribution hazard is",
    ),
)
