"""The rows and outcomes in each level of a term."""

from dataclasses import dataclass
from math import prod

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.estimation.likelihoods import outcome_of
from prespec.plan.schema.model import Model, parts


@dataclass(frozen=True)
class Cell:
    levels: dict[str, str]
    rows: int
    lowest: int  # rows whose outcome is 0: no event, or an ordered outcome's first level
    highest: int  # rows with the greatest outcome seen
    total: float  # of the outcome: events, where it counts them

    @property
    def name(self) -> str:
        return ", ".join(f"{variable} = {label}" for variable, label in self.levels.items())


def cells_of(model: Model, term: str, rows: AnalysisData) -> list[Cell]:
    """Every combination of the levels of the term's binary and categorical variables, empty ones included."""
    factors = [name for name in parts(term) if name in rows.labels]
    if not factors:
        return []
    sizes = [len(rows.labels[name]) for name in factors]
    cell = np.ravel_multi_index([rows[name].astype(np.intp) for name in factors], sizes)
    y = outcome_of(model, rows)

    def totals(values: Floats | float) -> list[float]:
        return np.bincount(cell, rows.frequency * values, minlength=prod(sizes)).tolist()

    counts = zip(totals(1.0), totals(1.0 * (y == 0)), totals(1.0 * (y == y.max())), totals(y), strict=True)
    return [
        Cell(
            {name: rows.label(name, level) for name, level in zip(factors, levels, strict=True)},
            *(round(size), round(lowest), round(highest), total),
        )
        for levels, (size, lowest, highest, total) in zip(np.ndindex(*sizes), counts, strict=True)
    ]
