"""An additive model: a restricted cubic spline for each term that has values enough."""

from dataclasses import replace

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.plan.schema.model import Shape
from prespec.results.decisions import Decision, Log

FEWEST_VALUES = 10


def with_splines(design: Design, rows: AnalysisData, knots: int, log: Log) -> Design:
    """A shape that the plan states is kept. Component scores, which are not declared, are continuous."""
    shape = dict(design.placed(rows, log).shape)
    for name in design.terms:
        if name in shape or name in rows.labels:
            continue
        if spline := _spline(replace(design.subset([name]), shape={name: Shape(spline=knots)}), rows, log):
            shape[name] = spline
        elif log is not None:
            rule = f"A spline needs {FEWEST_VALUES} distinct values and 3 distinct knots"
            log.append(Decision.of("knots", rule, f"{name} stays a straight line", details={"variable": name}))
    return Design.of(design.terms, design.variables, shape)


def _spline(alone: Design, rows: AnalysisData, log: Log) -> Shape | None:
    (name,) = alone.terms
    if len(np.unique(rows[name])) < FEWEST_VALUES:
        return None
    try:
        return alone.placed(rows, log).shape[name]
    except FitFailure:
        return None
