"""The kinds of response, with the traits and words that all models of one kind share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Measure = Literal[
    "mean_difference",
    "risk_difference",
    "risk_ratio",
    "odds_ratio",
    "rate_difference",
    "rate_ratio",
    "hazard_ratio",
    "common_odds_ratio",
    "location_shift",
    "rmst_difference",
]
RISK_MEASURES: tuple[Measure, ...] = ("risk_difference", "risk_ratio", "odds_ratio")
RATE_MEASURES: tuple[Measure, ...] = ("rate_difference", "rate_ratio")

NO_COMPETING_EVENT = (
    "The plan names no competing event, so risks assume that whoever is censored could still have the event. If "
    "another event can rule it out, they overstate it."
)

_CALIBRATION = ("calibration_slope", "calibration_intercept", "observed_expected", "ici")
_NOISY_ICI = {"ici": "noise in the smooth curve only ever adds to it"}
_NAGELKERKE = {"r2": "Nagelkerke’s R²"}


@dataclass(frozen=True, kw_only=True, eq=False)
class ResponseType:
    outcome_type: str
    """The type of variable that holds it."""
    time: Literal["person_time", "follow_up"] | None = None
    """What `model.time` is. Follow-up is required, and is part of the response; person-time is an optional offset."""
    predicts: Literal["mean", "risk", "distribution", "relative_odds"]
    has_events: bool
    marginal_measures: tuple[Measure, ...]
    """The contrasts of its average over rows, the default first."""
    direct_measures: tuple[Measure, ...] = ()
    """Those by which arms can be compared with no regression, the default first."""
    metrics: tuple[str, ...]
    """Of predictive performance, in the order shown."""
    without_interval: Mapping[str, str] = field(default_factory=_NOISY_ICI.copy)
    """Metrics for which no interval holds its level, each with the reason."""
    metrics_in_units: tuple[str, ...] = ()
    """Those on the outcome's own scale."""
    sample_size_keys: tuple[str, ...] = ()
    """What Riley's criteria need besides R², where they cover it."""
    event_share: float | None = None
    """The default in a simulation."""

    metric_labels: Mapping[str, str] = field(default_factory=dict)
    """Where a metric has a more exact name than its usual one."""
    statement: str = "{outcome} is modelled by {method}."
    """For the methods. It may also hold {levels}, {order} and {time}."""
    predictand: str = "{outcome}"
    """Follows "the predicted" in figures. It may also hold {middle}, a level, and {horizon}."""
    prediction: str = "The prediction is the mean of {outcome}{over_time}."
    """What `prespec predict` writes. It may also hold {levels}, {time} and {horizon}."""
    averaged: str
    """What an average of models averages."""

    @property
    def is_censored(self) -> bool:
        return self.time == "follow_up"

    @property
    def has_mean(self) -> bool:
        """Whether each row has one expected value, which the link ties to the linear predictor."""
        return self.predicts in ("mean", "risk") and not self.is_censored

    @property
    def predicts_probabilities(self) -> bool:
        return self.predicts in ("risk", "distribution")

    @property
    def headline_metric(self) -> str:
        return self.metrics[0]


CONTINUOUS = ResponseType(
    outcome_type="continuous",
    predicts="mean",
    has_events=False,
    marginal_measures=("mean_difference",),
    direct_measures=("location_shift",),
    metrics=("r2", "rmse", "c_index", "calibration_slope", "calibration_intercept", "ici"),
    metrics_in_units=("rmse", "ici", "calibration_intercept"),
    sample_size_keys=("intercept", "sd"),
    averaged="predicted means",
)
BINARY = ResponseType(
    outcome_type="binary",
    predicts="risk",
    has_events=True,
    marginal_measures=RISK_MEASURES,
    direct_measures=RISK_MEASURES,
    metrics=("c_index", "auc", "r2", "brier", *_CALIBRATION),
    sample_size_keys=("prevalence",),
    event_share=0.5,
    metric_labels=_NAGELKERKE | {"c_index": "C statistic (AUC)"},
    statement="{outcome} is modelled by {method}, with ‘{levels[1]}’ as the event.",
    predictand="risk of {outcome}",
    prediction="The prediction is the probability that {outcome} is {levels[1]}.",
    averaged="predicted probabilities",
)
COUNT = ResponseType(
    outcome_type="count",
    time="person_time",
    predicts="mean",
    has_events=True,
    marginal_measures=RATE_MEASURES,
    direct_measures=("location_shift",),
    metrics=("c_index", "r2", "rmse", *_CALIBRATION),
    without_interval=_NOISY_ICI | {"rmse": "that of a count rests on extremes that a sample seldom holds"},
    metrics_in_units=("rmse", "ici"),
    averaged="predicted counts",
)
ORDERED = ResponseType(
    outcome_type="categorical",
    predicts="distribution",
    has_events=False,
    marginal_measures=(),
    metrics=("c_index", "r2", "brier", "calibration_slope", "calibration_intercept", "ici"),
    metric_labels=_NAGELKERKE,
    statement="{outcome} ({order}) is modelled by {method}.",
    predictand="probability that {outcome} is {middle} or above",
    prediction="There is a probability for each level of {outcome}.",
    averaged="predicted probabilities",
)
TIME_TO_EVENT = ResponseType(
    outcome_type="binary",
    time="follow_up",
    predicts="risk",
    has_events=True,
    marginal_measures=RISK_MEASURES,
    direct_measures=("risk_difference", "rmst_difference"),
    metrics=("c_index", "uno_c", "auc", "r2", "brier", *_CALIBRATION),
    sample_size_keys=("rate", "timepoint", "mean_follow_up"),
    event_share=0.7,
    metric_labels=_NAGELKERKE | {"c_index": "Harrell’s C", "auc": "Time-dependent AUC"},
    statement="Time to the event is modelled by {method}. The time is {time}; it ends in the event where {outcome} is "
    "‘{levels[1]}’, and is censored where it is ‘{levels[0]}’.",
    predictand="risk of {outcome} by {horizon}",
    prediction="The prediction is the risk of {outcome} by {time} = {horizon:g}.",
    averaged="log hazard ratios, for which a baseline hazard is then estimated",
)
MATCHED = ResponseType(
    outcome_type="binary",
    predicts="relative_odds",
    has_events=True,
    marginal_measures=(),
    metrics=(),
    without_interval={},
    statement="{outcome} is modelled by {method}. The cases are those with ‘{levels[1]}’.",
    averaged="log odds ratios",
)
RESPONSES = (CONTINUOUS, BINARY, COUNT, ORDERED, TIME_TO_EVENT, MATCHED)
