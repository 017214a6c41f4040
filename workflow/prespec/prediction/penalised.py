"""A penalised regression: the choice of lambda, the fit, and what is reported of them."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.errors import FitFailure
from prespec.estimation.basis import find_basis
from prespec.estimation.checks import some_of
from prespec.estimation.design import Design
from prespec.estimation.likelihoods import likelihood_of
from prespec.estimation.newton import maximise
from prespec.estimation.regression import Regression
from prespec.estimation.separation import describe_separation
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.prediction import Penalty
from prespec.plan.traits import unpenalised_terms
from prespec.prediction.folds import assign_folds
from prespec.prediction.missing_information import CompletedSets
from prespec.prediction.net import ElasticNet
from prespec.prediction.path import CoefficientPath, trace_paths
from prespec.prediction.problem import PenalisedProblem
from prespec.prediction.tuning import TuningCurve, cross_validate
from prespec.results.base import Check
from prespec.results.decisions import Decision, Log
from prespec.results.prediction import DevianceCurve, MixTuning, PenaltyPath, PenaltyResult, TunedPenalty, TuningPoint

_RULES = {
    "min": "The lambda with the least cross-validated deviance",
    "1se": "The largest lambda whose cross-validated deviance is within one standard error of the least",
}


def fit_penalised(
    analysis: Analysis, design: Design, rows: AnalysisData, rng: Generator, log: Log
) -> tuple[Regression, PenaltyResult | None, tuple[Check, ...]]:
    """The result and its checks are made only if there is a log. A competing event's model has its own penalty."""
    regression, result, checks = _fit_one(analysis, design, rows, rng, log)
    if not regression.find_competing:
        return regression, result, checks
    of_other = analysis.replace(model=analysis.model.of_competing_event())
    other, tuned, _ = _fit_one(of_other, design, rows, rng, None if log is None else [])
    if log is not None and tuned:
        rule = "The competing event’s model is penalised by the same rule"
        log.append(Decision.of("competing event", rule, f"Its lambda is {tuned.lambda_:.6g}, with mix {tuned.mix:g}"))
    return replace(regression, find_competing=lambda: other), result, checks


def _fit_one(
    analysis: Analysis, design: Design, rows: AnalysisData, rng: Generator, log: Log
) -> tuple[Regression, PenaltyResult | None, tuple[Check, ...]]:
    penalty = analysis.penalty
    assert penalty
    problem = _penalised_problem(analysis, penalty, design, rows)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        if isinstance(penalty.lambda_, str):
            assert penalty.folds
            fold = assign_folds(analysis.model, rows, penalty.folds, rng)
            sets = CompletedSets.of(analysis.missing, rows, rng)
            curves = [cross_validate(problem, fold, mix, sets) for mix in penalty.mixes]
            best = min(curves, key=lambda curve: curve.deviance.min())
            chosen = best.least if penalty.lambda_ == "min" else best.within_one_se
            mix, size, start = best.mix, float(best.path.lambdas[chosen]), best.path.parameters[None, chosen]
        else:
            mix, size, start = penalty.mixes[0], penalty.lambda_, None
        net = ElasticNet(problem, rows.weights[None], start)
        net.solve(size, mix)
        regression = _regression(problem, design, net.at[0] * net.unit)
        if log is None:
            return regression, None, ()
        path = best.path if penalty.is_tuned else trace_paths(problem, rows.weights[None], mix)[0]
        result = _result(problem, regression, path, size, mix, explained=1 - net.deviance[0] / net.null_deviance[0])
        if penalty.is_tuned:
            log += _decisions(penalty, curves, best, chosen)
            result = _tuned(result, curves, best, folds=int(fold.max()) + 1)
    return regression, result, _checks(problem, design, result)


def _penalised_problem(analysis: Analysis, penalty: Penalty, design: Design, rows: AnalysisData) -> PenalisedProblem:
    model, X, forced = analysis.model, design.matrix(rows), unpenalised_terms(penalty, analysis)
    if not np.isfinite(X).all():
        name = design.names[np.argmin(np.isfinite(X).all(axis=0))]
        raise FitFailure("missing values", f"The column {name} has missing or infinite values.")
    if len(forced) == len(design.terms):
        raise FitFailure(
            "nothing to penalise", "Every term is forced, so none is left to penalise. Remove the penalty."
        )
    if forced:
        _require_finite(model, design.subset(forced), rows)
    penalised = np.ones(len(design.names), dtype=bool)
    penalised[design.positions(forced)] = False
    return PenalisedProblem.of(model, rows, X, penalised)


def _require_finite(model: Model, forced: Design, rows: AnalysisData) -> None:
    """Nothing holds back an unpenalised slope, so these must have a finite estimate by themselves."""
    basis = find_basis(forced, rows, orthogonal=False)
    if (direction := maximise(likelihood_of(model, rows), basis.columns).diverging) is not None:
        finding = describe_separation(model, forced, rows, basis.to_slopes(direction))
        advice = "Forced terms and the exposure are not penalised. Merge sparse levels, or let the term be penalised."
        raise FitFailure("separation", f"{finding} {advice}")


def _regression(problem: PenalisedProblem, design: Design, parameters: Floats) -> Regression:
    likelihood = problem.likelihood
    nuisance, standardised = np.split(parameters, [len(likelihood.nuisance_names)])
    slopes = standardised / problem.scale + 0.0
    return Regression.of(problem.model, design, problem.rows, likelihood, nuisance - problem.centre @ slopes, slopes)


def _point(curve: TuningCurve, at: int) -> TuningPoint:
    return TuningPoint(mix=curve.mix, lambda_=curve.path.lambdas[at], deviance=curve.deviance[at], se=curve.se[at])


def _decisions(penalty: Penalty, curves: list[TuningCurve], best: TuningCurve, chosen: int) -> list[Decision]:
    decisions = []
    if len(curves) > 1:
        rule = "The mix with the least cross-validated deviance, each at its best lambda on the same folds"
        points = [_point(each, each.least) for each in curves]
        decisions.append(Decision.of("mix", rule, f"{best.mix:g}", None, points))
    threshold = float((best.deviance + best.se)[best.least]) if penalty.lambda_ == "1se" else None
    by_rule = {"min": best.least, "1se": best.within_one_se}
    candidates = [{"rule": rule, **_point(best, at).to_json()} for rule, at in by_rule.items()]
    choice = f"{best.path.lambdas[chosen]:.6g}"
    return [*decisions, Decision.of("lambda", _RULES[str(penalty.lambda_)], choice, threshold, candidates)]


def _tuned(result: PenaltyResult, curves: list[TuningCurve], best: TuningCurve, folds: int) -> TunedPenalty:
    mixes = [
        MixTuning(least=_point(each, each.least), within_one_se=_point(each, each.within_one_se)) for each in curves
    ]
    return TunedPenalty.of_parts(
        result,
        lambda_min=best.path.lambdas[best.least],
        lambda_1se=best.path.lambdas[best.within_one_se],
        folds=folds,
        cross_validation=DevianceCurve(deviance=tuple(best.deviance), se=tuple(best.se)),
        mixes=mixes,
    )


def _result(
    problem: PenalisedProblem, regression: Regression, path: CoefficientPath, size: float, mix: float, explained: float
) -> PenaltyResult:
    """Standardised slopes are per standard deviation of the column, and so can be compared."""
    names = regression.design.names
    along = path.parameters[:, -len(names) :]
    standardised = regression.slopes * np.where(regression.slopes, problem.scale, 0)
    return PenaltyResult(
        lambda_=size,
        mix=mix,
        explained=explained,
        nonzero=int(np.count_nonzero(regression.slopes)),
        terms=regression.nonzero_terms,
        standardised=dict(zip(names, standardised.tolist(), strict=True)),
        path=PenaltyPath(
            lambda_=path.lambdas.tolist(),
            nonzero=np.count_nonzero(along, axis=1).tolist(),
            standardised={name: along[:, at].tolist() for at, name in enumerate(names) if along[:, at].any()},
        ),
    )


def _checks(problem: PenalisedProblem, design: Design, result: PenaltyResult) -> tuple[Check, ...]:
    cautions, lambdas = {}, result.path.lambda_
    tuned = result if isinstance(result, TunedPenalty) else None
    if constant := [name for name, scale in zip(design.names, problem.scale, strict=True) if scale == np.inf]:
        cautions["Constant columns"] = (
            f"These are the same for everyone, so their coefficients are 0 for want of data: {some_of(constant)}."
        )
    if not np.any(np.array([*result.standardised.values()])[problem.factor > 0]):
        cautions["Penalty"] = "The penalty set every penalised coefficient to 0."
    elif tuned and tuned.lambda_min == lambdas[-1]:
        cautions["Penalty"] = (
            "The cross-validated deviance is least at the smallest lambda tried, so a smaller penalty might do better."
        )
    if tuned and (wild := np.count_nonzero(~np.isfinite(tuned.cross_validation.deviance))):
        cautions["Cross-validation"] = (
            f"The cross-validated deviance overflowed at {wild} of the {len(lambdas)} lambdas, so they could not "
            "be chosen. Look for a gross outlier in a predictor."
        )
    return tuple(Check.of(title, True, message) for title, message in cautions.items())
