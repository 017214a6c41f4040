"""Multiple imputation: how each variable was imputed, and the complete cases beside it."""

from typing import Annotated, Literal

from prespec.results.base import WRITTEN_IF_GIVEN, Failure, Number, Result, Vector
from prespec.results.estimates import Coefficient, Contrast, PointEstimate

ImputationMethod = Literal[
    "compatible", "logistic", "multinomial", "residuals", "matching", "two_level", "cluster_level", "recomputed"
]


class LevelShares(Result):
    shares: tuple[float, ...]


class BoxPlot(Result):
    mean: Number
    sd: Number
    p5: float
    q1: float
    median: float
    q3: float
    p95: float


class ChainTrace(Result):
    """The mean of the imputed values at each iteration."""

    chains: tuple[Vector, ...]
    """The first few."""
    mean: Vector
    """Over all the chains."""


class ImputedVariable(Result):
    """All that is given of a derived variable, or of one with few values observed or imputed."""

    method: ImputationMethod
    missing: int
    share: float


class DiagnosedVariable(ImputedVariable):
    observed: LevelShares | BoxPlot
    imputed: LevelShares | BoxPlot
    trace: ChainTrace
    unsettled: bool
    """Whether the chains still drift, or resemble their start."""


class CompleteCases(Result):
    """The same model in the complete rows."""

    n: int
    events: Annotated[int | None, WRITTEN_IF_GIVEN] = None
    coefficients: dict[str, Coefficient | PointEstimate] | None = None
    contrasts: dict[str, Contrast] = {}
    failure: Failure | None = None
    """Why the contrasts, or the coefficients too, are absent."""


class ImputationSummary(Result):
    imputations: int
    incomplete: int
    """The rows with any gap."""
    variables: dict[str, DiagnosedVariable | ImputedVariable]


class ImputationResult(ImputationSummary):
    complete_cases: CompleteCases
