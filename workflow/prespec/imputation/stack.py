"""Completed data sets held as one set of rows.

A complete row is there once. An incomplete row is there once for each imputation, with that share of its weight, so
a likelihood of the stack is the mean of those of the completed data sets.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from prespec.data.analysis_data import IMPUTATION, AnalysisData, Index
from prespec.errors import FitFailure

SUBJECT = "(subject)"  # No variable can have this name.

T = TypeVar("T")


def empty_stack(rows: AnalysisData, incomplete: Index, imputations: int) -> AnalysisData:
    """The complete rows, then a copy of the incomplete ones for each imputation, still with their gaps."""
    complete = np.setdiff1d(np.arange(len(rows)), incomplete, assume_unique=True)
    subject = np.concatenate([complete, np.tile(incomplete, imputations)])
    number = np.repeat(np.arange(imputations + 1), [len(complete), *[len(incomplete)] * imputations])
    weights = rows.frequency[subject] / np.where(number, imputations, 1)
    numbered = replace(rows, participant=np.arange(len(rows)))
    stack = numbered.replace({SUBJECT: np.arange(len(rows)), IMPUTATION: 0}).take(subject, weights)
    stack[IMPUTATION][:] = number
    return stack


def count_completed(rows: AnalysisData) -> int:
    """Rows with no gaps are one completed data set."""
    return max(int(rows[IMPUTATION][-1]), 1) if IMPUTATION in rows.position else 1


def completed(rows: AnalysisData) -> Iterator[AnalysisData]:
    """Each completed data set, with the subjects' own order and weights."""
    count = count_completed(rows)
    if count == 1:
        yield rows
        return
    bounds = np.searchsorted(rows[IMPUTATION], np.arange(1, count + 2))
    first = np.argsort(rows.units(None)[: bounds[1]], kind="stable")
    imputed = first >= bounds[0]
    weights = np.round(rows.frequency[first] * np.where(imputed, count, 1))
    for start in bounds[:-1]:
        yield rows.take(first + imputed * (start - bounds[0]), weights)


def unstacked(rows: AnalysisData) -> AnalysisData:
    """One completed data set, as rows that never had gaps."""
    return replace(rows.replace({IMPUTATION: 0}), participant=None) if IMPUTATION in rows.position else rows


def in_each(rows: AnalysisData, work: Callable[[AnalysisData], T]) -> Iterator[T]:
    """The work's result in each completed data set. To pool only those that gave one would bias the estimate."""
    count = count_completed(rows)
    for number, data_set in enumerate(completed(rows), 1):
        try:
            yield work(data_set)
        except FitFailure as failure:
            where = f"Imputation {number} of {count} gave no estimate, and none may be left out. "
            raise FitFailure(failure.cause, where + failure.message if count > 1 else failure.message) from None
