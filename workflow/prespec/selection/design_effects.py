"""After a search by a criterion among clustered rows: the terms whose evidence the likelihood overstates.

A term that varies mostly between clusters has far fewer independent values than rows, so AIC would keep such noise
about half the time. Other terms are judged better by the likelihood than by a test that rests on a few clusters.
"""

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.estimation.criteria import charge
from prespec.plan.schema.selection import MOST_DESIGN_EFFECT, Selection
from prespec.results.selection import CandidateMove
from prespec.selection.clustered import ClusteredEvaluator
from prespec.selection.evaluator import Evaluator
from prespec.selection.rules import Criterion
from prespec.selection.search import Search
from prespec.selection.submodel import Submodel

# Adjusted R² gains by a slope whose statistic is over 1; Cp and predicted R² ask what AIC does.
_CHARGES = {"adj_r2": 1.0}


class RobustCharge(Criterion):
    """A criterion's charge, against a statistic that is no change in the deviance."""

    def __init__(self, name: str, penalty: float) -> None:
        super().__init__(name, penalty)
        self.words = "Of the terms that vary between clusters, drop the one furthest below its charge"

    def describe(self, model: Submodel, term: str, statistic: float, df: int, score: float) -> CandidateMove:
        note = f"its cluster-robust χ² is {statistic:.2f}, against a charge of {self.penalty * df:.2f}"
        return CandidateMove(term=term, move="drop", test="wald", statistic=statistic, df=df, note=note)


def drop_unsupported(search: Search, plan: Selection) -> None:
    """Drops, weakest first, each such term whose cluster-robust statistic is below the criterion's charge."""
    plain, name = search.evaluator, str(plan.criterion)
    doubtful = [term for term, effect in design_effects(plain).items() if effect > MOST_DESIGN_EFFECT]
    if search.model.separated or not search.droppable(doubtful):
        return
    rule = RobustCharge(name, _CHARGES.get(name) or charge(name, plain.likelihood))
    search.model = ClusteredEvaluator(plain.model, plain.design, plain.rows, plain.backend).submodel(search.model.terms)
    while term := search.best(search.droppable(doubtful), rule):
        search.move(term)
    search.hold("each such term passes its cluster-robust test")


def design_effects(candidates: Evaluator) -> dict[str, float]:
    """Moulton's factor for each term's most clustered column, with the outcome's correlation in the empty model."""
    rows, likelihood = candidates.rows, candidates.likelihood
    cluster = rows.units(candidates.model.cluster)
    residuals = likelihood.evaluate(likelihood.start(), np.zeros(len(rows))).eta_score / rows.weights

    def excess(values: Floats) -> float:
        """The variance of clusters' totals over that of independent rows, less 1. Resampled copies are apart."""
        squares = rows.weights @ values**2
        totals = np.bincount(cluster, values)[cluster]
        return float(rows.weights @ (values * totals) / squares - 1) if squares else 0.0

    others = excess(np.ones(len(rows)))
    correlation = max(excess(residuals) / others, 0) if others else 0
    columns = candidates.columns.values
    return {term: 1 + correlation * max(excess(columns[at]) for at in span) for term, span in candidates.spans.items()}
