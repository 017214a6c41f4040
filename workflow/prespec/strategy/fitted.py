"""What a strategy is, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.regression import Regression
from prespec.files import Record
from prespec.prediction.average import Average, Predict
from prespec.prediction.components import Scores
from prespec.results.decisions import Log


@dataclass(frozen=True)
class FittedModel:
    predict: Predict  # takes rows as the data give them, and a horizon
    regression: Regression | None  # where the model is one equation
    terms: tuple[str, ...]  # those selected, or with a slope that is not zero
    rows: AnalysisData  # on which the equation was estimated: a holdout's share, with any component scores
    record: Record = field(default_factory=dict)  # parts of the analysis's results; filled only when there is a log
    members: dict[str, "FittedModel"] = field(default_factory=dict)  # an average's candidates
    average: Average | None = None
    components: tuple[Scores, ...] = ()  # the scores that `regression` and `average` need of their rows


Strategy = Callable[[AnalysisData, Generator, Log], FittedModel]
"""Sees only the rows that it is given, so nothing can leak into a resample. Raises FitFailure."""
