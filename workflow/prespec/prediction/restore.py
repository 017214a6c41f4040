"""From a model file back to the objects that predicted in the run, so that the predictions are the same."""

from dataclasses import replace
from functools import partial

import numpy as np

from prespec.arrays import Floats
from prespec.estimation.baseline import Baseline
from prespec.estimation.design import Design
from prespec.estimation.regression import Regression
from prespec.imputation.equations import EquationImputer
from prespec.plan.schema.model import Model
from prespec.prediction.average import ModelAverage, Predict
from prespec.prediction.components import Scores, scoring
from prespec.prediction.imputing import ImputingPredictor
from prespec.results.prediction import ExportedBaseline, ExportedEquation, ExportedModel


def restore(stored: ExportedModel) -> Predict:
    regressions = regressions_of(stored)
    model, baselines, predictors = (
        regressions[0].model,
        regressions[0].baselines,
        [each.predict for each in regressions],
    )
    weights = {equation.candidate: equation.weight for equation in stored.equations if equation.candidate}
    predict: Predict = predictors[0]
    if weights:
        predict = ModelAverage(model, dict(zip(weights, predictors, strict=True)), weights, baselines).predict
    components = tuple(
        Scores(tuple(each.weights), each.variables, *map(np.array, (each.means, each.sds, [*each.weights.values()])))
        for each in stored.components
    )
    if not stored.imputation:
        return scoring(predict, components)
    equations = {each.variable: each for each in stored.imputation.equations}
    imputer = EquationImputer(stored.imputation.predictors, stored.variables, equations)
    return ImputingPredictor(scoring(predict, components), model, imputer)


def regressions_of(stored: ExportedModel) -> list[Regression]:
    """One for each equation."""
    model = Model(family=stored.family, time=stored.time, strata=stored.strata)
    baselines = _baselines(stored.baselines)
    regressions = [_regression(equation, stored, model, baselines) for equation in stored.equations]
    if not (other := stored.competing_model):
        return regressions
    competing = partial(_regression, other.equation, stored, model, _baselines(other.baselines))
    return [replace(each, find_competing=competing) for each in regressions]


def interpolated(stored: ExportedModel, horizon: float) -> ExportedModel:
    """A published file's baselines at the horizon; with a competing event, also at every time that either has."""
    if not (other := stored.competing_model):
        return stored.replace(baselines=_interpolated(stored.baselines, np.array([horizon])))
    times = np.unique([horizon, *(time for each in (*stored.baselines, *other.baselines) for time in each.times)])
    competing = other.replace(baselines=_interpolated(other.baselines, times))
    return stored.replace(baselines=_interpolated(stored.baselines, times), competing_model=competing)


def _interpolated(baselines: tuple[ExportedBaseline, ...], times: Floats) -> tuple[ExportedBaseline, ...]:
    return tuple(
        each.replace(
            times=times.tolist(), cumulative_hazard=np.interp(times, each.times, each.cumulative_hazard).tolist()
        )
        for each in baselines
    )


def _baselines(stored: tuple[ExportedBaseline, ...]) -> tuple[Baseline, ...]:
    return tuple(Baseline(each.stratum, np.array(each.times), np.array(each.cumulative_hazard)) for each in stored)


def _regression(
    equation: ExportedEquation, stored: ExportedModel, model: Model, baselines: tuple[Baseline, ...]
) -> Regression:
    design = Design.of(equation.terms, stored.variables, equation.shape)
    # A level that no row had has no coefficient; nor has the one that became the reference in its place.
    slopes = np.array([equation.coefficients.get(name, 0.0) for name in design.names])
    # The keys of a JSON object have no order, and cut-points rise.
    nuisance = dict(sorted(equation.cut_points.items(), key=lambda cut: cut[1])) or {"intercept": equation.intercept}
    return Regression(model, design, nuisance, slopes, find_baselines=lambda: baselines)
