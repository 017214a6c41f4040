"""Runs the selection that an analysis declares, and fits the model that it chooses."""

from functools import cache
from pkgutil import resolve_name

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.estimation.fitting import fit_regression
from prespec.estimation.regression import Regression
from prespec.imputation.stack import count_completed
from prespec.kernels.backend import NUMPY, compiled
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.selection import Selection
from prespec.results.decisions import Log
from prespec.results.selection import HoldoutSizes, SearchResult
from prespec.sampling.draws import split
from prespec.selection.clustered import ClusteredEvaluator
from prespec.selection.design_effects import drop_unsupported
from prespec.selection.evaluator import Evaluator
from prespec.selection.pool import pool_of
from prespec.selection.pooled import PooledEvaluator
from prespec.selection.search import Search
from prespec.selection.search_log import SearchLog
from prespec.selection.verdicts import verdicts

AGREEMENT = 1e-4  # in the linear predictor, as a share of its range
SHORT_SEARCH = 5_000_000  # models times rows
ROWS_IN_OVERHEAD = 2000  # as many as cost what Python itself spends on a fit

_resolve = cache(resolve_name)


def select(
    analysis: Analysis, design: Design, rows: AnalysisData, rng: Generator, log: Log
) -> tuple[Regression, AnalysisData, SearchResult | None]:
    """The chosen model, the rows on which it was estimated and, if there is a log, the account of the search."""
    plan, model = analysis.selection, analysis.model
    assert plan
    choosing, estimating = _divide(rows, model.drawn_whole, plan.holdout, rng)
    search = run_search(analysis, design, choosing, rng, logged=log is not None)
    chosen, late = search.model, {str(model.exposure)} if plan.exposure == "after" else set()
    if log is None and not (late or plan.holdout or (chosen.separated and model.on_separation == "firth")):
        return search.evaluator.regression(chosen), rows, None
    regression = fit_regression(model, design.subset(chosen.terms | late), estimating, log)
    if not (search_log := search.log):
        return regression, estimating, None
    _confirm(search)
    result = SearchResult(
        selected=regression.design.terms,
        subsets=search_log.subsets,
        every_size=search_log.every_size,
        moves=tuple(search.moves),
        ended=search_log.ended,
        decisions=tuple(search_log.steps),
        verdicts=verdicts(analysis, design.terms, frozenset(regression.design.terms), search_log),
        holdout=HoldoutSizes(selected_on=len(choosing), estimated_on=len(estimating)) if plan.holdout else None,
    )
    return regression, estimating, result


def run_search(analysis: Analysis, design: Design, rows: AnalysisData, rng: Generator, logged: bool) -> Search:
    plan, model = analysis.selection, analysis.model
    assert plan
    if plan.exposure == "after":
        design = design.subset(set(design.terms) - {model.exposure})
    probes = tuple(f"noise probe {number + 1}" for number in range(plan.probes or 0))
    if probes:
        rows = rows.replace(dict(zip(probes, rng.standard_normal((len(probes), len(rows))), strict=True)))
        design = Design.of(design.terms + probes, design.variables, design.shape)
    pool = pool_of(design.terms, tuple(term for term in (model.exposure, *plan.force) if term in design.columns))
    search_log = SearchLog(pool, str(plan.criterion)) if logged else None
    evaluator = _evaluator(plan, model, design, rows, logged)
    search = Search(evaluator, pool, frozenset(pool.terms) if plan.starts_full else pool.forced, search_log, probes)
    why = _resolve(plan.type.implementation)(search, plan)
    if plan.clustered_terms == "robust":
        drop_unsupported(search, plan)
    if search_log:
        search_log.end(why, search.model)
    return search


def _evaluator(plan: Selection, model: Model, design: Design, rows: AnalysisData, logged: bool) -> Evaluator:
    """A search with a log is made once, so a short one would not repay loading numba, let alone compiling."""
    models = 2 ** len(design.terms) if plan.best else len(design.names) ** 2
    backend = NUMPY if logged and models * (len(rows) + ROWS_IN_OVERHEAD) <= SHORT_SEARCH else compiled()
    if count_completed(rows) > 1:
        return PooledEvaluator(model, design, rows, str(plan.criterion), backend)
    is_clustered = rows.survey or plan.allows_for_clusters(model)
    return (ClusteredEvaluator if is_clustered else Evaluator)(model, design, rows, backend)


def _divide(
    rows: AnalysisData, cluster: str | None, holdout: float | None, rng: Generator
) -> tuple[AnalysisData, AnalysisData]:
    if not holdout:
        return rows, rows
    held = split(rows, cluster, holdout, rng)
    if held.all() or not held.any():
        raise FitFailure("too few rows", f"A holdout of {holdout:g} leaves one of the two parts with no rows.")
    return rows.take(~held), rows.take(held)


def _confirm(search: Search) -> None:
    """Double programming: a plain fit from a cold start must find the model that the search arrived at."""
    if search.model.separated or not search.model.terms:
        return
    evaluator = search.evaluator
    searched = evaluator.regression(search.model)
    plain = fit_regression(evaluator.model, searched.design, evaluator.rows)
    X = searched.design.matrix(evaluator.rows)
    allowed = AGREEMENT * np.ptp(X @ plain.slopes) + 1e-9 * np.ptp(evaluator.likelihood.y)
    if np.ptp(X @ (searched.slopes - plain.slopes)) > allowed:
        raise FitFailure("fits disagree", "The search’s own fit of the chosen model differs from a fresh fit of it.")
