"""Best subsets: the exact optimum of a criterion, and the best few models of each size."""

from prespec.files import Record
from prespec.plan.schema.selection import Selection
from prespec.selection.branch_and_bound import Leaders, Subset, find_leaders
from prespec.selection.measures import Measure
from prespec.selection.search import Search


def best_subsets(search: Search, plan: Selection) -> Record:
    """The optimum over all sizes rules out far more, so a resample, which shows no table, searches for that alone."""
    full, pool, name = search.model, search.pool, str(plan.criterion)
    measure = Measure(name, full)
    best = find_leaders(full, Leaders(pool, measure, keep=1, by_size=False)).lists[0][0]
    search.model = search.evaluator.submodel(best.terms)
    if not search.journal:
        return {}

    def describe(subset: Subset) -> Record:
        record = {"terms": pool.in_order(subset.terms), "df": subset.df, "chosen": subset.terms == best.terms}
        return record | measure.describe(subset.terms, subset.deviance, subset.df)

    # Predicted R² gives no useful bound within a size, so its table is ranked by R², as Minitab's is.
    ranking = Measure("r2", full) if name == "predicted_r2" else measure
    sizes = find_leaders(full, Leaders(pool, ranking, keep=plan.best or 1, by_size=True)).lists
    if all(subset.terms != best.terms for subset in sizes[best.size]):
        sizes[best.size].append(best)
    table = [describe(subset) for leading in sizes for subset in leading]
    search.journal.chose("Choose the subset with the best value of the criterion", table, search.model)
    return {"subsets": [record for record in table if record["terms"]]}
