"""What the strategy finds by chance alone: it is repeated with the outcome shuffled."""

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.files import Record
from prespec.resampling.simulation.measures import distribution
from prespec.resampling.simulation.scores import fitted_scores
from prespec.strategy.build import build_strategy
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel

BINS = 30


class NullBenchmark:
    def __init__(self, context: Context) -> None:
        assert context.analysis.null_benchmark
        self.context, self.count = context, context.analysis.null_benchmark.permutations
        self.stratum = context.rows.groups(context.analysis.model.strata)
        # A derived outcome's gaps would be recomputed from sources that were not shuffled, and bring the signal back.
        outcome = str(context.analysis.model.outcome)
        underived = context.variables[outcome].model_copy(update={"expression": None})
        self.strategy = build_strategy(context.analysis, context.variables | {outcome: underived})

    def replicate(self, index: int) -> Record:
        context, rng = self.context, self.context.generator("null benchmark", index)
        model, rows = context.analysis.model, context.rows
        # An outcome keeps its time and stays in its stratum, so that only its link to the predictors is broken.
        source = np.empty(len(rows), dtype=np.intp)
        source[np.argsort(self.stratum, kind="stable")] = np.lexsort((rng.random(len(rows)), self.stratum))
        shuffled = rows.replace({name: rows[name][source] for name in (model.outcome, model.time) if name})
        return self._fit(self.strategy(shuffled, rng, None), shuffled)

    def _fit(self, fitted: FittedModel, rows: AnalysisData) -> Record:
        analysis = self.context.analysis
        names = ("r2", "c_index") if analysis.model.family in ("logistic", "ordinal", "cox") else ("r2",)
        return {"terms": len(fitted.terms), **fitted_scores(analysis, fitted, rows, names)}

    def summarise(self, replicates: list[Record]) -> Record:
        observed = self._fit(self.context.fit(), self.context.rows)
        return {name: _beside(value, [each[name] for each in replicates]) for name, value in observed.items()}


def _beside(observed: float | str, scores: list[float | str]) -> Record:
    record, values = distribution(scores), np.array([score for score in scores if not isinstance(score, str)])
    if isinstance(observed, str) or not len(values):
        return record | {"observed": None, "p": None}
    counts, edges = np.histogram(values, BINS, (min(values.min(), observed), max(values.max(), observed) + 1e-9))
    # The observed data are one of the permutations, so p is never 0. A tie within rounding counts as a tie.
    p = (1 + int((values >= observed - 1e-9).sum())) / (1 + len(values))
    return record | {"observed": observed, "p": p, "histogram": {"counts": counts.tolist(), "edges": edges.tolist()}}
