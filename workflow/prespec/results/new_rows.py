"""What an exported model holds besides its equation: imputation, ranges, covariance, and aids to use by hand."""

from prespec.results.base import Result


class LinearEquation(Result):
    intercept: float
    coefficients: dict[str, float]


class ImputationEquation(Result):
    """How one predictor is drawn, given the others."""

    variable: str
    values: tuple[float, ...]
    """Those that can be drawn: the positions of its levels, or the means of rising groups of participants."""
    shares: tuple[float, ...]
    """Of the development rows, at each value."""
    equations: tuple[LinearEquation, ...]
    """The log odds of each level after the first; or the mean of a normal score, which is cut at the shares."""
    sd: float | None
    """Of that score about its mean. Null for levels."""


class ExportedImputation(Result):
    predictors: tuple[str, ...]
    equations: tuple[ImputationEquation, ...]
    """For each predictor that is not recomputed from the others."""


class CoefficientCovariance(Result):
    """From which each risk gets its confidence interval."""

    level: float
    critical_value: float
    names: tuple[str, ...]
    matrix: tuple[tuple[float, ...], ...]


class HazardVariance(Result):
    """The log cumulative hazard of a row with columns x has variance `least` + (x - centre)' V (x - centre)."""

    least: float
    centre: tuple[float, ...]


class Unavailable(Result):
    reason: str


class PointsRow(Result):
    values: dict[str, float]
    """Of one predictor, or of those that interact. A level is given by its position."""
    points: float


class PointsChart(Result):
    predictors: tuple[tuple[PointsRow, ...], ...]
    totals: tuple[float, ...]
    predictions: tuple[tuple[float, ...], ...]
    """At each total, for each stratum that the published model has a baseline for."""


class WorkedExample(Result):
    """For invented values, in the published model's first stratum, and over one unit of any person-time."""

    values: dict[str, float]
    points: tuple[float, ...]
    """From each part of any points chart."""
    linear_predictor: float
    prediction: tuple[float, ...]
    """One number, or the probability of each level."""


class UseByHand(Result):
    horizon: float | None
    chart: PointsChart | Unavailable
    example: WorkedExample
