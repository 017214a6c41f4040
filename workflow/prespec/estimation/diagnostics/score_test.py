"""Score tests of an assumption, and what the report says of them."""

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.estimation.checks import check, labelled, some_of
from prespec.estimation.fitting import Fit
from prespec.estimation.wald import chi_squared_test, joint_test
from prespec.files import Record

UNTESTED: Record = {"statistic": np.nan, "df": 0, "p": np.nan}


def score_test(score: Floats, variance: Floats, directions: Floats) -> Record:
    """Along these directions. One that the data say nothing about adds no degree of freedom."""
    values, vectors = np.linalg.eigh(directions.T @ variance @ directions)
    informed = values > max(1e-10 * np.abs(variance).max(), 1e-25)
    if not informed.any():
        return UNTESTED.copy()
    along = score @ directions @ vectors[:, informed]
    return chi_squared_test(np.sum(along**2 / values[informed]), int(informed.sum()))


def clustered_score_test(totals: Floats, directions: Floats) -> Record:
    """Hotelling's test that the clusters' scores have a mean of zero. `totals` are parameters by clusters."""
    along, clusters = totals.T @ directions, totals.shape[1]
    basis, spreads, _ = np.linalg.svd(along, full_matrices=False)
    basis = basis[:, spreads > max(1e-7 * np.abs(totals).max(), 1e-12)]
    count, explained = basis.shape[1], float(np.sum(basis.sum(axis=0) ** 2))
    if not 0 < count < clusters or explained >= clusters:
        return UNTESTED.copy()
    return joint_test((clusters - count) * explained / (clusters - explained), count, clusters - count)


def assumption_check(title: str, tests: Record, fit: Fit, alpha: float) -> Record:
    """Some term among many will reach alpha by chance, so only the global test and the exposure's raise a caution."""
    if not tests["global"]["df"]:
        return check(title, True, "These rows cannot test the assumption.")
    doubtful = [term for term, test in tests["terms"].items() if test["p"] < alpha]
    rejected = tests["global"]["p"] < alpha
    overall = f"The global score test {'rejects' if rejected else 'does not reject'} it at the {alpha:g} level"
    named = some_of([labelled(term, fit.design) for term in doubtful])
    by_term = f"by term, it is rejected for {named}" if doubtful else "no term’s own test rejects it"
    return check(title, rejected or fit.model.exposure in doubtful, f"{overall}; {by_term}.")
