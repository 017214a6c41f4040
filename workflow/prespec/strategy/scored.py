"""A strategy whose terms include component scores, fitted to the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData
from prespec.plan.schema.prediction import Components
from prespec.prediction.components import Scores, fit_scores, scoring, with_scores
from prespec.results.decisions import Log
from prespec.strategy.fitted import FittedStrategy, Strategy


@dataclass(frozen=True)
class WithComponents:
    components: Mapping[str, Components]
    inner: Strategy

    def __call__(self, rows: AnalysisData, rng: Generator, log: Log) -> FittedStrategy:
        found = {name: fit_scores(name, components, rows, log) for name, components in self.components.items()}
        scores = tuple(scores for scores, _ in found.values())
        fitted = _scored(self.inner(with_scores(rows, scores), rng, log), scores)
        if log is None:
            return fitted
        results = {name: result for name, (_, result) in found.items() if result}
        return replace(fitted, details=replace(fitted.details, components=results))


def _scored(fitted: FittedStrategy, scores: tuple[Scores, ...]) -> FittedStrategy:
    members = {id: _scored(member, scores) for id, member in fitted.members.items()}
    return replace(fitted, predict=scoring(fitted.predict, scores), members=members, components=scores)
