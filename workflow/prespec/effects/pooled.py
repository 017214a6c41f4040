"""The effects of several completed data sets, pooled by Rubin's rules."""

from dataclasses import replace

import numpy as np

from prespec.data.rows import Floats
from prespec.effects.quantities import Quantities
from prespec.effects.record import effects_record
from prespec.files import Record
from prespec.imputation.rubin import pool, pooled_test
from prespec.plan.schema.plan import Analysis


def pooled_effects(analysis: Analysis, each: list[Quantities]) -> Record:
    """From each completed data set's. Counts and diagnostics are the first's; one failure fails that quantity."""
    first = each[0]
    if len(each) == 1:
        return effects_record(analysis, first)
    values, within = np.array([one.values for one in each]), np.mean([one.covariance for one in each], axis=0)
    pooled = [pool(values[:, at], within[at, at], float(df)) for at, df in enumerate(first.df)]
    failures = {place: fact for one in each[::-1] for place, fact in one.facts.items() if place[-1] == "failure"}
    quantities = replace(
        first,
        values=values.mean(axis=0),
        covariance=within + (1 + 1 / len(each)) * np.cov(values, rowvar=False),
        df=np.array([one.df for one in pooled]),
        facts={**first.facts, **failures},
    )
    tested = {place: quantities.estimable(places) for place, places in first.joint.items()}
    tests = {
        place: pooled_test(values[:, at], _root(within[np.ix_(at, at)]), float(first.df[at].min()))
        for place, at in tested.items()
        if at
    }
    record = effects_record(analysis, replace(quantities, exact=tests))
    for name, contrast in record["contrasts"].items():
        contrast |= pooled[first.places.index(("contrasts", name))].record()
    return record


def _root(covariance: Floats) -> Floats:
    spreads, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(np.where(spreads > 1e-12 * spreads[-1], spreads, 0))
