"""The distributions that a dummy variable might be given."""

import ast
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.data.column import DataColumn
from prespec.data.constants import compared_constants, expression_nodes
from prespec.data.population import resampling_groups
from prespec.data.spelling import day_number, spelt
from prespec.plan.expressions import tested_for_absence
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.variables import Variable

_SCALES = (100, 30, 10, 3, 1, 0.1, 0.01, 200, 500, 1000, 2000, 5000, 1e4, 1e5, 1e6)
_YEARS = ((2015, 2020), (2018, 2023), (2020, 2023), (2013, 2015), (1940, 1990), (2000, 2015))
_CENTRES, _FOLDS = 4, 5
_UNITS = 8  # in each stratum of a survey


@dataclass(frozen=True)
class Marginal:
    low: float = 0
    high: float = 1
    whole: bool = False
    skewed: bool = False
    labels: tuple[str, ...] | None = None
    atoms: tuple[float, ...] = ()  # values that the plan tests for, which a continuous draw would never give
    atom_share: float = 0
    missing_share: float = 0

    def column(self, ranks: Floats, chances: Floats) -> DataColumn:
        """From two uniform numbers for each row. Only the ranks are correlated between variables."""
        spread = ranks**2 if self.skewed else ranks
        values = self.low + spread * (self.high - self.low + self.whole)
        values = np.minimum(np.floor(values) if self.whole else values, self.high)
        if self.atoms:
            chosen = np.array(self.atoms)[(ranks * len(self.atoms)).astype(np.intp) % len(self.atoms)]
            values = np.where(chances < self.atom_share, chosen, values)
        return DataColumn(np.where(chances > 1 - self.missing_share, np.nan, values), self.labels)


class ValuePool:
    """For each variable that would be read from the file, its possible distributions; the first is the default."""

    def __init__(self, plan: Plan, data_set: str, clusters: int) -> None:
        self.equal = compared_constants(plan, data_set)
        self.compared = compared_constants(plan, data_set, (ast.cmpop,))
        self.groups = _group_counts(plan, clusters)
        self.knots = {
            name: shape.spline
            for analysis in plan.analyses
            for name, shape in analysis.model.shape.items()
            if isinstance(shape.spline, tuple)
        }
        self.may_be_missing = tested_for_absence(expression_nodes(plan, data_set))

    def of(self, name: str, variable: Variable) -> list[Marginal]:
        found = self._complete(name, variable)
        shares = (0.03, 0.4, 0.8) if name in self.may_be_missing else (0,)
        return [replace(marginal, missing_share=share) for share in shares for marginal in found]

    def _complete(self, name: str, variable: Variable) -> list[Marginal]:
        if variable.levels:
            even = Marginal(0, len(variable.levels) - 1, whole=True, labels=variable.labels)
            return [even, *(replace(even, atoms=(at,), atom_share=0.6) for at in range(min(len(variable.levels), 30)))]
        if variable.type == "text":
            return self._text(name)
        atoms = tuple(map(_number, self.equal.get(name, ())))
        if name in self.groups:
            low = np.ceil(variable.range[0]) if variable.range else 1
            high = min(low + self.groups[name] - 1, np.floor(variable.range[1]) if variable.range else np.inf)
            plain = [Marginal(low, high, whole=True)]
        else:
            count = variable.type == "count"
            plain = [Marginal(*span, variable.type != "continuous", count) for span in self._spans(name, variable)]
        shares = (0.3, 0.9, 0.05) if atoms else (0,)
        return [replace(marginal, atoms=atoms, atom_share=share) for share in shares for marginal in plain]

    def _text(self, name: str) -> list[Marginal]:
        named = [text if isinstance(text, str) else spelt(text) for text in self.equal.get(name, ())]
        others = [f"dummy {at + 1}" for at in range(self.groups.get(name, _CENTRES))]
        other = Marginal(len(named), len(named) + len(others) - 1, whole=True, labels=(*named, *others))
        if not named:
            return [other]
        choices = [tuple(range(len(named))), *((at,) for at in range(min(len(named), 30)))]
        return [replace(other, atoms=atoms, atom_share=share) for atoms in choices for share in (0.6, 0.9, 0.1)]

    def _spans(self, name: str, variable: Variable) -> list[tuple[float, float]]:
        spans: list[tuple[float, float]]
        if variable.type == "date":
            spans = [(day_number(date(first, 1, 1)), day_number(date(last, 1, 1))) for first, last in _YEARS]
        elif variable.type == "count":
            spans = [(0, scale) for scale in (12, *_SCALES) if scale >= 1]
        else:
            spans = [(share * scale, scale) for share in (0.2, 0.01, 0.7, -1) for scale in _SCALES]
        if hints := [*map(_number, self.compared.get(name, ())), *self.knots.get(name, ())]:
            margin = (max(hints) - min(hints)) / 3 or (1000 if variable.type == "date" else abs(hints[0]) / 2 or 1)
            spans.insert(1, (min(hints) - margin, max(hints) + margin))
        low, high = variable.range or (-np.inf, np.inf)
        spans = [(low, high), *spans] if variable.range else spans
        spans = [(max(start, low), min(end, high)) for start, end in spans]
        if variable.type != "continuous":
            least = 0 if variable.type == "count" else -np.inf
            spans = [(max(np.ceil(start), least), np.floor(end)) for start, end in spans]
        return list(dict.fromkeys(span for span in spans if span[0] < span[1])) or spans[:1]


def _number(constant: str | float) -> float:
    return day_number(date.fromisoformat(constant)) if isinstance(constant, str) else constant


def _group_counts(plan: Plan, clusters: int) -> dict[str, int]:
    """The variables that group rows, with how many groups each gets."""
    counts: dict[str, int] = {}
    for analysis in plan.analyses:
        counts |= dict.fromkeys(analysis.model.strata, _CENTRES) | dict.fromkeys(resampling_groups(analysis), _FOLDS)
        if analysis.sensitivity and analysis.sensitivity.leave_out:
            counts.setdefault(analysis.sensitivity.leave_out, _CENTRES)
    for survey in (data.survey for data in plan.data.values() if data.survey):
        counts |= {name: count for name, count in ((survey.strata, _CENTRES), (survey.cluster, _UNITS)) if name}
    return counts | {analysis.model.grouping: clusters for analysis in plan.analyses if analysis.model.grouping}
