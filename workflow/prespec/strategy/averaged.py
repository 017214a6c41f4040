"""The strategy that fits several candidates and averages their predictions."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable
from prespec.prediction.average import ModelAverage, averaged_part
from prespec.prediction.folds import assign_folds
from prespec.prediction.missing_information import CompletedSets
from prespec.prediction.weights import criterion_of, stacking_weights
from prespec.results.decisions import Decision, Log
from prespec.results.prediction import AveragedCandidate, AveragingResult, PenaltySize
from prespec.strategy.candidates import candidate_strategy
from prespec.strategy.fitted import NO_DETAILS, FitDetails, FittedStrategy

_RULES = {
    "equal": "Every candidate has the same weight",
    "aic": "Weights in proportion to exp(−AIC/2)",
    "bic": "Weights in proportion to exp(−BIC/2), which approximate posterior probabilities",
    "stacking": "The weights, none negative and with sum 1, that give the least cross-validated deviance",
}


class ModelAveraging:
    def __init__(self, analysis: Analysis, variables: Mapping[str, Variable]) -> None:
        assert analysis.averaging
        self.model, self.averaging, self.missing = analysis.model, analysis.averaging, analysis.missing
        self.design = Design.of(self.model.all_terms, variables, self.model.shape)
        self.candidates = {each.id: candidate_strategy(each, analysis, variables) for each in self.averaging.candidates}

    def __call__(self, rows: AnalysisData, rng: Generator, log: Log) -> FittedStrategy:
        members = {id: self._fit(id, rows, rng, log) for id in self.candidates}
        weights, statistics = self._weigh(members, rows, rng)
        average = ModelAverage.of(self.model, {id: member.predict for id, member in members.items()}, weights, rows)
        used = {term for id in average.weights for term in members[id].terms}
        terms = tuple(term for term in self.model.all_terms if term in used)
        details = NO_DETAILS if log is None else self._details(members, weights, statistics, log)
        return FittedStrategy(average.predict, None, terms, rows, details, members, average)

    def _fit(self, id: str, rows: AnalysisData, rng: Generator, log: Log, where: str = "") -> FittedStrategy:
        """Leaving out a candidate that fails would be another method than the plan's, so the average fails too."""
        decisions: Log = None if log is None else []
        try:
            fitted = self.candidates[id](rows, rng, decisions)
        except FitFailure as failure:
            raise FitFailure(failure.cause, f"The candidate {id} gave no estimate{where}. {failure.message}") from None
        if log is not None and decisions:
            log += [decision.replace(topic=f"{decision.topic}, candidate {id}") for decision in decisions]
        return fitted

    def _weigh(
        self, members: dict[str, FittedStrategy], rows: AnalysisData, rng: Generator
    ) -> tuple[Floats, dict[str, Floats]]:
        rule = self.averaging.weights
        if rule == "equal":
            return np.full(len(members), 1 / len(members)), {}
        if rule == "stacking":
            held_out = self._held_out(rows, rng)
            weights, deviances = stacking_weights(self.model, rows, held_out, self._charges(members, rows, rng))
            return weights, {"deviance": deviances}
        equations = [member.regression for member in members.values() if member.regression]
        criteria = np.array([criterion_of(rule, regression, rows) for regression in equations])
        return softmax(-criteria / 2), {rule: criteria}

    def _held_out(self, rows: AnalysisData, rng: Generator) -> Floats:
        """Each candidate's prediction for each row, when developed afresh without that row's fold."""
        assert self.averaging.folds
        fold = assign_folds(self.model, rows, self.averaging.folds, rng)
        predictions = np.empty((len(self.candidates), len(rows)))
        for held_out in range(fold.max() + 1):
            training, test = rows.take(fold != held_out), rows.take(fold == held_out)
            for at, id in enumerate(self.candidates):
                fitted = self._fit(id, training, rng, None, " in one of the folds for stacking")
                predictions[at, fold == held_out] = averaged_part(self.model, fitted.predict(test, None))
        return predictions

    def _charges(self, members: dict[str, FittedStrategy], rows: AnalysisData, rng: Generator) -> Floats | None:
        """In a stack of imputations, the optimism of each candidate that the folds miss."""
        if not (sets := CompletedSets.of(self.missing, rows, rng)):
            return None

        def linear(models: Iterable[FittedStrategy]) -> Floats:
            return np.array([each.predict(rows, None).linear_predictor for each in models])

        fitted, root = linear(members.values()), np.sqrt(rows.weights)
        X = np.column_stack([np.ones(len(rows)), self.design.placed(rows).matrix(rows)])
        inverse = np.linalg.pinv(X * root[:, None]) * root

        def refitted(completed: AnalysisData) -> Floats:
            """Outcomes reach other rows only through the imputation's terms. The folds see the rest of a change."""
            change = linear(self._fit(id, completed, rng, None, " in a completed data set") for id in members) - fitted
            return fitted + change @ inverse.T @ X.T

        return sets.optimism(self.model, rows, fitted, map(refitted, sets.rows(rows)))

    def _details(
        self, members: dict[str, FittedStrategy], weights: Floats, statistics: dict[str, Floats], log: list[Decision]
    ) -> FitDetails:
        weighed = {
            id: {key: float(values[at]) for key, values in (statistics | {"weight": weights}).items()}
            for at, id in enumerate(members)
        }
        choice = ", ".join(f"{id} {each['weight']:.3g}" for id, each in weighed.items())
        candidates = [{"candidate": id} | each for id, each in weighed.items()]
        log.append(Decision.of("weights", _RULES[self.averaging.weights], choice, candidates=candidates))
        checks = tuple(
            check.replace(check=f"{check.check}, candidate {id}")
            for id, member in members.items()
            for check in member.details.checks
        )
        described = {id: _described(member, weighed[id]) for id, member in members.items()}
        return FitDetails(averaging=AveragingResult(candidates=described), checks=checks)


def _described(member: FittedStrategy, statistics: dict[str, float]) -> AveragedCandidate:
    penalty = member.details.penalty
    return AveragedCandidate(
        terms=member.terms,
        coefficients=member.regression.coefficients if member.regression else None,
        penalty=PenaltySize(lambda_=penalty.lambda_, mix=penalty.mix) if penalty else None,
        **statistics,
    )
