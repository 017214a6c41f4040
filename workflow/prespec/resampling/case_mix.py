"""How an external data set's people differ from development's, and whether any may be the same people."""

import math

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.data.describe import describe_rows
from prespec.data.population import analysed
from prespec.data.spelling import count_shared
from prespec.data.table import DataTable
from prespec.estimation.checks import check, some_of
from prespec.files import Record
from prespec.strategy.context import Context

EXTRAPOLATED = 0.05  # the share of rows outside development's range that earns a caution


def compare_case_mix(context: Context, development: DataTable, external: Record, rows: AnalysisData) -> list[Record]:
    """Each variable's two summaries. `external` describes `rows`."""
    developed = describe_rows(development, context.plan, context.analysis).model_dump()["baseline"]["variables"]
    others = {each["variable"]: each["summaries"][-1] for each in external["baseline"]["variables"]}
    return [
        {"variable": name, "missing": [each["summaries"][-1]["missing"], others[name]["missing"]]}
        | _compare(each["summaries"][-1], others[name], name, context.rows, rows)
        for each in developed
        if (name := each["variable"]) in others
    ]


def _compare(first: Record, second: Record, name: str, development: AnalysisData, rows: AnalysisData) -> Record:
    if "levels" not in first:
        values, known = rows[name], development[name][~np.isnan(development[name])]
        outside = int(((values < known.min(initial=math.inf)) | (values > known.max(initial=-math.inf))).sum())
        spreads = (first["sd"], second["sd"])
        difference = None if None in spreads else _standardised(second["mean"] - first["mean"], *spreads)
        return {"development": first, "external": second, "difference": difference, "outside_range": outside}
    levels = []
    for before, after in zip(first["levels"], second["levels"], strict=True):
        shares = before["share"] or 0, after["share"] or 0
        difference = _standardised(shares[1] - shares[0], *(math.sqrt(share * (1 - share)) for share in shares))
        levels.append({"level": before["level"], "development": before, "external": after, "difference": difference})
    return {"levels": levels}


def _standardised(difference: float, first_sd: float, second_sd: float) -> float | None:
    pooled = math.sqrt((first_sd**2 + second_sd**2) / 2)
    return difference / pooled if pooled else None


def range_check(case_mix: list[Record], rows: int) -> Record:
    beyond = [
        f"{each['variable']} ({each['outside_range']:,} rows)"
        for each in case_mix
        if each.get("outside_range", 0) > EXTRAPOLATED * rows
    ]
    outside = f"More than {EXTRAPOLATED:.0%} of the rows are outside development's range of {some_of(beyond)}"
    message = f"{outside}, so the model extrapolates. Check that both files use the same units."
    within = f"For each variable, at least {1 - EXTRAPOLATED:.0%} of the rows are within development's range."
    return check("Range of the predictors", bool(beyond), message if beyond else within)


def count_overlap(context: Context, development: DataTable, external: DataTable) -> int | None:
    """How many ids the analysed rows of both hold; None unless both have ids."""
    if development.ids is None or external.ids is None:
        return None
    first, second = (analysed(table, context.plan, context.analysis) for table in (development, external))
    return count_shared(development.ids[first].tolist(), external.ids[second].tolist())


def overlap_check(shared: int | None) -> Record:
    if shared is None:
        message = "Overlap could not be checked, because the plan does not give both data sets an id."
    elif shared:
        message = (
            f"{shared:,} of the ids are also in the development data. If they are the same people, this is not an "
            "external validation; but unrelated cohorts often reuse numbers."
        )
    else:
        message = "No id is also in the development data."
    return check("Overlap with development", shared != 0, message)
