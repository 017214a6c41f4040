"""Best subsets: the exact optimum of a criterion, and the best few models of each size."""

from contextlib import suppress

from prespec.errors import FitFailure
from prespec.plan.schema.selection import Selection
from prespec.selection.branch_and_bound import BestSubsets, Subset, find_best
from prespec.selection.pool import TermPool
from prespec.selection.search import Search
from prespec.selection.submodel import Submodel
from prespec.selection.subset_criteria import SubsetCriterion

COMPLETE = "every subset has been examined or ruled out"
NEARBY = 2  # sizes either side of the best


def best_subsets(search: Search, plan: Selection) -> str:
    """The optimum over all sizes rules out far more, so a resample, which shows no table, searches for that alone."""
    full, pool, name = search.model, search.pool, str(plan.criterion)
    criterion = SubsetCriterion(name, full)
    best = find_best(full, BestSubsets(pool, criterion, keep=1)).lists[0][0]
    search.model = search.evaluator.submodel(best.terms)
    if not search.log:
        return COMPLETE

    # Predicted R² gives no useful bound within a size, so its table is ranked by R², as Minitab's is.
    ranking = SubsetCriterion("r2", full) if name == "predicted_r2" else criterion
    sizes, complete = _by_size(full, pool, ranking, plan.best or 1, best.size)
    if all(subset.terms != best.terms for subset in sizes[best.size]):
        sizes[best.size].append(best)
    table = tuple(
        criterion.describe(tuple(pool.in_order(each.terms)), each.deviance, each.df, chosen=each.terms == best.terms)
        for leading in sizes
        for each in leading
    )
    search.log.chose("Choose the subset with the best value of the criterion", table, complete, search.model)
    return COMPLETE


def _by_size(
    full: Submodel, pool: TermPool, ranking: SubsetCriterion, keep: int, chosen: int
) -> tuple[list[list[Subset]], bool]:
    """The table is only shown, so where every size is too much it gives those near the best, or none, and says so."""
    every = range(len(pool.terms) + 1)
    for sizes in (every, range(chosen - NEARBY, chosen + NEARBY + 1)):
        with suppress(FitFailure):
            return find_best(full, BestSubsets(pool, ranking, keep, sizes)).lists, sizes is every
    return [[] for _ in every], False
