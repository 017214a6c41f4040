"""The strategy that imputes the rows it is given, and fits one model to the completed data sets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.estimation.design import Design
from prespec.estimation.regression import Prediction
from prespec.imputation.chains import Imputations, impute
from prespec.imputation.complete import complete
from prespec.imputation.new_rows import DRAWS, NewRowImputer
from prespec.imputation.outlying_counts import check_outlying_counts
from prespec.imputation.pooled import pooled_regression
from prespec.imputation.stack import SUBJECT
from prespec.imputation.summary import describe_imputations
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable
from prespec.plan.traits import has_inference
from prespec.prediction.average import Predict, link
from prespec.prediction.components import scoring
from prespec.results.decisions import Log
from prespec.strategy.fitted import FittedStrategy, Strategy
from prespec.strategy.shrunk import UniformShrinkage


@dataclass(frozen=True)
class MultipleImputation:
    analysis: Analysis
    variables: Mapping[str, Variable]
    build: Callable[[Analysis, Mapping[str, Variable]], Strategy]  # for complete data
    count: int

    def __call__(self, rows: AnalysisData, rng: Generator, log: Log) -> FittedStrategy:
        return self.fit(self.impute(rows, rng, log), rng, log)

    def impute(self, rows: AnalysisData, rng: Generator, log: Log) -> Imputations:
        """Knots are placed on the observed values, so that a coefficient means the same in every imputation."""
        model = self.analysis.model
        shape = Design.of(model.all_terms, self.variables, model.shape).placed(rows, log).shape
        return impute(_with_model(self.analysis, shape=dict(shape)), self.variables, rows, self.count, rng)

    def fit(self, imputations: Imputations, rng: Generator, log: Log) -> FittedStrategy:
        analysis, stack = imputations.specification.analysis, complete(imputations)
        described = None if log is None else describe_imputations(imputations, log)
        fitted = self._from_stack(analysis, stack, rng, log)
        if described:
            summary, checks = described
            if has_inference(analysis) and fitted.regression:
                checks += check_outlying_counts(imputations.specification, fitted.regression.design, fitted.rows)
            details = replace(fitted.details, imputation=summary, checks=(*checks, *fitted.details.checks))
            fitted = replace(fitted, details=details)
        return _imputing(
            fitted, analysis.model, NewRowImputer(analysis, self.variables, stack, int(rng.integers(2**63)))
        )

    def _from_stack(self, analysis: Analysis, stack: AnalysisData, rng: Generator, log: Log) -> FittedStrategy:
        """Whatever is chosen from data is chosen once, from the stack. Unshrunken coefficients are then Rubin's."""
        if analysis.shrinkage:
            pooled = self._from_stack(analysis.model_copy(update={"shrinkage": None}), stack, rng, log)
            shrunk = self.build(analysis, self.variables)
            assert isinstance(shrunk, UniformShrinkage)
            return shrunk.shrink(pooled, stack, rng, log)
        model, unshrunken = analysis.model, has_inference(analysis)
        if unshrunken and not (analysis.selection or analysis.components):
            regression = pooled_regression(model, Design.of(model.all_terms, self.variables, model.shape), stack)
            return FittedStrategy(regression.predict, regression, model.all_terms, stack)
        # As a cluster, a subject's copies stay in one fold.
        fitted = self.build(_with_model(analysis, cluster=SUBJECT), self.variables)(stack, rng, log)
        if not (unshrunken and fitted.regression):
            return fitted
        regression = pooled_regression(model, fitted.regression.design, fitted.rows)
        return replace(fitted, predict=scoring(regression.predict, fitted.components), regression=regression)


def _with_model(analysis: Analysis, **changes: object) -> Analysis:
    return analysis.model_copy(update={"model": analysis.model.model_copy(update=changes)})


def _imputing(fitted: FittedStrategy, model: Model, imputer: NewRowImputer) -> FittedStrategy:
    members = {id: _imputing(member, model, imputer) for id, member in fitted.members.items()}
    return replace(fitted, predict=_ImputingPredictor(fitted.predict, model, imputer), members=members)


@dataclass(frozen=True)
class _ImputingPredictor:
    """Predicts for a row with gaps by averaging over completed copies of it."""

    predict: Predict
    model: Model
    imputer: NewRowImputer

    def __call__(self, rows: AnalysisData, horizon: float | None = None) -> Prediction:
        whole = rows.complete(self.imputer.names)
        if whole.all():
            return self.predict(rows, horizon)
        parts = [self._averaged(rows.take(~whole), horizon)]
        parts += [self.predict(rows.take(whole), horizon)] if whole.any() else []
        back = np.argsort(np.argsort(whole, kind="stable"))
        linear = np.concatenate([part.linear_predictor for part in parts])[back]
        expected = [part.expected for part in parts if part.expected is not None]
        return Prediction(linear, np.concatenate(expected)[back] if expected else None)

    def _averaged(self, rows: AnalysisData, horizon: float | None) -> Prediction:
        def mean(batches: list[Floats]) -> Floats:
            return np.concatenate(batches).reshape(DRAWS, len(rows), *batches[0].shape[1:]).mean(axis=0)

        found = [self.predict(batch, horizon) for batch in self.imputer.copies(rows)]
        linear = mean([each.linear_predictor for each in found])
        if not (batches := [each.expected for each in found if each.expected is not None]):
            return Prediction(linear, None)
        expected = mean(batches)
        return Prediction(link(self.model, expected) if self.model.response.has_mean else linear, expected)
