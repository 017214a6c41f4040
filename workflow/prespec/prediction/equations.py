"""The part of an equation that bears on its predictions."""

from dataclasses import replace

from prespec.estimation.regression import Regression


def nonzero_terms(regression: Regression) -> tuple[str, ...]:
    nonzero = (regression.slopes != 0).tolist()
    return tuple(term for term, at in regression.design.columns.items() if any(nonzero[at.start : at.stop]))


def without_zero_terms(regression: Regression) -> Regression:
    terms, design = nonzero_terms(regression), regression.design
    return replace(regression, design=design.subset(terms), slopes=regression.slopes[design.positions(terms)])
