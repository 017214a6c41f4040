"""Predictive performance. Metrics stand in the JSON beside the other keys, as "c_index" or "net_benefit[0.2]"."""

from typing import Annotated

from pydantic import ConfigDict

from prespec.results.base import (
    WRITTEN_IF_GIVEN,
    AllFailed,
    Check,
    Failed,
    Histogram,
    Number,
    Private,
    ReplicateCounts,
    Result,
    Vector,
)
from prespec.results.data import LevelCount, NumericSummary, RowCounts


class MetricInterval(Result):
    """Null for a metric that has no valid interval."""

    se: Number = None
    ci_low: Number = None
    ci_high: Number = None
    df: Number = None
    skew: Number = None
    """Of the rows' influence, where the interval allows for it."""


class Metric(MetricInterval):
    estimate: Number
    undefined: str | None = None
    """Why there is no estimate."""
    undefined_in: dict[str, int] = {}
    """The repeats in which it had no value, by cause."""
    between_repeats: Number = None
    """Its standard deviation between the repeats of a cross-validation."""
    resamples: int | None = None
    """Only in the results of 0.2.0: those that gave its standard error."""


class PooledMetric(Metric):
    """Over the centres that were left out in turn."""

    centres: int
    prediction_low: Number = None
    """With `prediction_high`, the interval for a new centre."""
    prediction_high: Number = None
    tau: Number = None
    """For random effects, the standard deviation between centres, on `scale`."""
    scale: str | None = None


class CorrectedMetric(MetricInterval):
    """The interval is for the corrected value."""

    apparent: Number = None
    optimism: Number = None
    corrected: Number
    used: int | None = None
    """The resamples in which it had a value."""
    undefined: str | None = None
    """Why there is no corrected value."""
    undefined_in: dict[str, int] = {}
    """The resamples in which it had no value, by cause."""


class Metrics(Result):
    """Give the metrics as keyword arguments."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Metric]

    @property
    def metrics(self) -> dict[str, Metric]:
        return self.__pydantic_extra__


class PooledMetrics(Result):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, PooledMetric]

    @property
    def metrics(self) -> dict[str, PooledMetric]:
        return self.__pydantic_extra__


class CorrectedMetrics(Result):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, CorrectedMetric]

    @property
    def metrics(self) -> dict[str, CorrectedMetric]:
        return self.__pydantic_extra__


class CalibrationGroup(Result):
    n: int
    predicted: Number
    observed: Number


class CalibrationCurve(Result):
    predicted: Vector
    observed: Vector | None
    """The smoothed outcome; null where it could not be found."""
    ci_low: Vector = ()
    ci_high: Vector = ()
    groups: tuple[CalibrationGroup, ...]
    histogram: Histogram


class RocCurve(Result):
    false_positive: Vector
    true_positive: Vector


class AtThreshold(Result):
    threshold: float
    treated: Number
    """The share of the rows at or above it."""
    sensitivity: Number
    specificity: Number
    treat_all: Number
    accuracy: dict[str, Metric] = {}
    """The sensitivity, specificity, ppv and npv, with their intervals."""


class DecisionCurve(Result):
    """Net benefit at each threshold."""

    thresholds: Vector
    model: Vector
    treat_all: Vector
    planned: tuple[AtThreshold, ...]


class PerformanceCurves(Result):
    calibration: CalibrationCurve | None = None
    roc: RocCurve | None = None
    decision: DecisionCurve | None = None


class Performance(Metrics):
    """Of fixed predictions in some rows."""

    n: int
    events: int | None
    curves: PerformanceCurves | None = None


class ModelPerformance(Performance):
    members: dict[str, Performance] = {}
    """The candidates of an average."""
    ended_at_horizon: Performance | None = None
    """With the events after the horizon censored."""
    unscored: int
    """The rows that lack an outcome."""
    checks: tuple[Check, ...]


class Reclassified(Result):
    threshold: float
    share: Number


class PredictionRanges(Result):
    """The final model's predictions, with the range of those by the resamples' models."""

    original: Vector
    low: Vector
    high: Vector


class InstabilityResult(Result):
    resamples: int
    mean_absolute_difference: Number
    reclassified: tuple[Reclassified, ...]
    groups: PredictionRanges
    private: Private[PredictionRanges] = None


class CorrectedCalibration(Result):
    predicted: Vector
    observed: Vector
    resamples: int


class CorrectedCurves(Result):
    calibration: CorrectedCalibration


class CorrectedLevel(CorrectedMetrics):
    level: str
    n: int
    events: int | None
    curves: CorrectedCurves | None = None


class CorrectedSubgroup(Result):
    variable: str
    missing: int
    levels: tuple[CorrectedLevel, ...]


class BootstrapResult(CorrectedMetrics):
    replicates: ReplicateCounts
    subgroups: tuple[CorrectedSubgroup, ...] = ()
    members: dict[str, CorrectedMetrics] = {}
    instability: InstabilityResult | None = None
    curves: CorrectedCurves | None = None


class RepeatedPerformance(Metrics):
    """Means over the repeats. The counts and curves are the first repeat's, and are absent if that failed."""

    n: int | None = None
    events: Annotated[int | None, WRITTEN_IF_GIVEN] = None
    curves: PerformanceCurves | None = None


class CrossValidationResult(RepeatedPerformance):
    replicates: ReplicateCounts
    members: dict[str, RepeatedPerformance] = {}
    folds: ReplicateCounts
    within_folds: bool
    """Whether rows were compared only with others of their fold."""
    aligned: bool = False
    """Whether they were compared instead by their ranks under their own folds' models."""


class SplitResult(ModelPerformance):
    replicates: ReplicateCounts
    developed_on: int


class CentrePerformance(Performance):
    centre: str
    unscored: int
    developed_on: int
    ended_at_horizon: Performance | None = None
    """Only in the results of 0.2.0."""


class UnscoredCentre(Result):
    """The other centres gave no model, or this one had no outcome."""

    centre: str


class LeaveOutResult(PooledMetrics):
    replicates: ReplicateCounts
    members: dict[str, PooledMetrics] = {}
    centres: tuple[CentrePerformance | UnscoredCentre, ...]


class CaseMixLevel(Result):
    level: str
    development: LevelCount
    external: LevelCount
    difference: Number
    """Standardised."""


class CaseMix(Result):
    variable: str
    missing: tuple[int, int]
    """In the development rows, and in the external."""


class LevelsCaseMix(CaseMix):
    levels: tuple[CaseMixLevel, ...]


class NumericCaseMix(CaseMix):
    development: NumericSummary
    external: NumericSummary
    difference: Number
    """Standardised."""
    outside_range: int
    """The external rows beyond development's range."""


class MeanAndSd(Result):
    """Empty for a single row."""

    mean: Number = None
    sd: Number = None


class OutcomeSummary(Result):
    observed: Number
    predicted: Number
    n: int
    events: int | None
    linear_predictor: MeanAndSd


class OutcomeSummaries(Result):
    development: OutcomeSummary | None
    """Null for a published model."""
    external: OutcomeSummary


class LevelPerformance(Performance):
    """Its only curve is that of calibration, which a small level lacks."""

    level: str


class SubgroupPerformance(Result):
    variable: str
    missing: int
    levels: tuple[LevelPerformance, ...]


class StratumSurvival(Result):
    stratum: dict[str, str]
    survival: Number
    """At the horizon, for a linear predictor of 0."""


class Recalibration(Result):
    """The model's family, refitted on its linear predictor. Its performance is apparent."""

    slope: float
    own: dict[str, Number]
    """The intercept, cut-points or log_theta."""
    centre: float
    """Subtracted from a Cox model's linear predictor."""
    baselines: tuple[StratumSurvival, ...]
    performance: Performance


class Differences(Metrics):
    """Each metric is this model's less its rival's, in the participants whom both can score."""

    n: int
    events: int | None
    model: Performance
    rival: Performance


class CorrectedDifferences(Differences):
    """In the development data. Every metric is corrected for optimism, and the curves are apparent."""

    replicates: ReplicateCounts


class ExternalResult(ModelPerformance):
    rows: RowCounts
    shared_ids: int | None
    """How many are also in the development data; null unless both have ids."""
    is_development: bool = False
    """Whether these are the rows that a model file was developed on, so that its performance is apparent."""
    case_mix: tuple[LevelsCaseMix | NumericCaseMix, ...]
    outcomes: OutcomeSummaries
    subgroups: tuple[SubgroupPerformance, ...]
    recalibration: Recalibration | Failed | None = None
    differences: dict[str, Failed | Differences] = {}
    """By the id of each rival."""


class ValidationResult(Result):
    apparent: ModelPerformance | Failed | None = None
    bootstrap: AllFailed | Failed | BootstrapResult | None = None
    cross_validation: AllFailed | Failed | CrossValidationResult | None = None
    split: AllFailed | Failed | SplitResult | None = None
    leave_out: AllFailed | Failed | LeaveOutResult | None = None
    external: dict[str, ExternalResult | Failed] = {}
    differences: dict[str, AllFailed | Failed | CorrectedDifferences] = {}
    """By the id of each rival."""
