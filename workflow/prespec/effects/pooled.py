"""The effects of several completed data sets, pooled by Rubin's rules."""

from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.effects.quantities import Place, Quantities
from prespec.effects.record import effects_record
from prespec.files import Record
from prespec.imputation.rubin import pool, pooled_test
from prespec.plan.schema.plan import Analysis


def pooled_effects(analysis: Analysis, each: list[Quantities]) -> Record:
    """From each completed data set's. Counts are means and diagnostics the first's; one failure fails that quantity."""
    first = each[0]
    if len(each) == 1:
        return effects_record(analysis, first)
    values, within = np.array([one.values for one in each]), np.mean([one.covariance for one in each], axis=0)
    complete_df = np.mean([one.df for one in each], axis=0)
    pooled = [pool(values[:, at], within[at, at], float(df)) for at, df in enumerate(complete_df)]
    quantities = replace(
        first,
        values=values.mean(axis=0),
        covariance=within + (1 + 1 / len(each)) * np.cov(values, rowvar=False),
        # A ratio with no estimate in some data set may still have a score interval, from the pooled risks.
        df=np.where(np.isfinite(values).all(axis=0), [one.df for one in pooled], complete_df),
        facts={**first.facts, **_mean_counts(each), **_failures(each)},
    )
    tests = {}
    for test in first.joint:
        at, differences = quantities.compared(test)
        if len(at) > 1:
            root = _root(differences @ within[np.ix_(at, at)] @ differences.T)
            tests[test] = pooled_test(values[:, at] @ differences.T, root, first.joint[test].df)
    record = effects_record(analysis, replace(quantities, exact=tests))
    for name, contrast in record["contrasts"].items():
        if contrast["estimate"] is not None:
            contrast |= pooled[first.position["contrasts", name]].record()
    return record


def _mean_counts(each: list[Quantities]) -> dict[Place, Any]:
    """Imputed outcomes, arms and subgroups are counted differently in each data set."""

    def mean(counts: list[Any]) -> Any:
        if isinstance(counts[0], dict):
            return {key: mean([one[key] for one in counts]) for key in counts[0]}
        return round(fmean(counts)) if isinstance(counts[0], int) else fmean(counts)

    counted = (place for place in each[0].facts if place[-1] in ("n", "arms"))
    return {place: mean([one.facts[place] for one in each]) for place in counted}


def _failures(each: list[Quantities]) -> dict[Place, Record]:
    """The first at each place, with its imputation named, since the counts beside it are means."""
    failures: dict[Place, Record] = {}
    for number, one in enumerate(each, 1):
        for place, fact in one.facts.items():
            if place[-1] == "failure":
                where = f"Imputation {number} of {len(each)} gave none."
                failures.setdefault(place, fact | {"message": f"{where} {fact['message']}"})
    return failures


def _root(covariance: Floats) -> Floats:
    spreads, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(np.where(spreads > 1e-12 * spreads[-1], spreads, 0))
