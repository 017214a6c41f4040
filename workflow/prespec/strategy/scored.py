"""A strategy whose terms include component scores, learnt from the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData
from prespec.decisions import Log
from prespec.plan.schema.prediction import Components
from prespec.prediction.components import Scores, learn_scores, scoring, with_scores
from prespec.strategy.learnt import Learnt, Strategy


@dataclass(frozen=True)
class WithComponents:
    components: Mapping[str, Components]
    inner: Strategy

    def __call__(self, rows: AnalysisData, rng: Generator, log: Log) -> Learnt:
        found = {name: learn_scores(name, components, rows, log) for name, components in self.components.items()}
        scores = tuple(scores for scores, _ in found.values())
        learnt = _scored(self.inner(with_scores(rows, scores), rng, log), scores)
        if log is not None:
            learnt.record["components"] = {name: record for name, (_, record) in found.items()}
        return learnt


def _scored(learnt: Learnt, scores: tuple[Scores, ...]) -> Learnt:
    members = {id: _scored(member, scores) for id, member in learnt.members.items()}
    return replace(learnt, predict=scoring(learnt.predict, scores), members=members, components=scores)
