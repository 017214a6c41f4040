"""From terms to the columns of a design matrix. There is no intercept column: a family holds its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prespec.data.rows import Floats, Index, Rows
from prespec.decisions import Decision, Log
from prespec.errors import FitFailure
from prespec.models.splines import place_knots, spline_basis
from prespec.plan.schema.model import Shape, parts
from prespec.plan.schema.variables import Variable
from prespec.plan.terms import coefficient_names


@dataclass(frozen=True)
class Design:
    terms: tuple[str, ...]
    variables: Mapping[str, Variable]
    shape: Mapping[str, Shape]
    term_names: Mapping[str, tuple[str, ...]]

    @classmethod
    def of(cls, terms: Sequence[str], variables: Mapping[str, Variable], shape: Mapping[str, Shape]) -> "Design":
        return cls(tuple(terms), variables, shape, {term: coefficient_names(term, variables, shape) for term in terms})

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for term in self.terms for name in self.term_names[term])

    @cached_property
    def columns(self) -> dict[str, range]:
        """Each term's positions among the columns."""
        columns, start = {}, 0
        for term in self.terms:
            columns[term] = range(start, start := start + len(self.term_names[term]))
        return columns

    @cached_property
    def knots(self) -> dict[str, tuple[float, ...]]:
        used = {name for term in self.terms for name in parts(term)}
        splines = ((name, shape.spline) for name, shape in self.shape.items() if name in used)
        return {name: spline for name, spline in splines if isinstance(spline, tuple)}

    def positions(self, terms: Iterable[str]) -> Index:
        return np.array([at for term in terms for at in self.columns[term]], dtype=np.intp)

    def subset(self, terms: Iterable[str]) -> "Design":
        """The design of these terms alone, in this design's order."""
        kept = set(terms)
        return Design(tuple(term for term in self.terms if term in kept), self.variables, self.shape, self.term_names)

    def placed(self, rows: Rows, log: Log = None) -> "Design":
        """This design with every count of knots turned into knots, placed on these rows."""
        learnt = {
            name: Shape(spline=_knots(name, shape.spline, rows, log))
            for name, shape in self.shape.items()
            if isinstance(shape.spline, int)
        }
        return Design.of(self.terms, self.variables, {**self.shape, **learnt}) if learnt else self

    def matrix(self, rows: Rows) -> Floats:
        """Rows by columns, with each column contiguous."""
        if self._is_plain:
            return rows.values.take([rows.position[term] for term in self.terms], axis=0).T
        coded = {name: self._code(name, rows[name]) for name in {name for term in self.terms for name in parts(term)}}
        columns = np.empty((len(self.names), len(rows)))
        for term, at in self.columns.items():
            first, *others = parts(term)
            block = coded[first]
            for name in others:
                block = (block[:, None] * coded[name]).reshape(-1, len(rows))
            columns[at.start : at.stop] = block
        return columns.T

    @cached_property
    def _is_plain(self) -> bool:
        return self.names == self.terms and ":" not in "".join(self.terms)

    def _code(self, name: str, x: Floats) -> Floats:
        variable, shape = self.variables.get(name), self.shape.get(name)
        if variable and variable.type == "categorical":
            # Adding 0 * x keeps a missing value missing, where the comparison alone would code it as the reference.
            return (x == np.arange(1, len(variable.levels))[:, None]) + 0 * x
        if shape and shape.degree:
            return x ** np.arange(1, shape.degree + 1)[:, None]
        return spline_basis(x, self.knots[name]) if shape else x[None]


def _knots(name: str, count: int, rows: Rows, log: Log) -> tuple[float, ...]:
    observed = ~np.isnan(rows[name])
    knots = place_knots(np.repeat(rows[name][observed], np.ceil(rows.weights[observed]).astype(int)), count)
    if len(knots) < 3:
        raise FitFailure(
            "too few distinct knots",
            f"{name} has so many tied values that its quantiles give fewer than the 3 distinct knots of a spline. "
            f"List the knots under model.shape.{name}.spline, or remove the spline.",
        )
    if log is not None:
        tied = f"; tied values gave {len(knots)}" if len(knots) != count else ""
        choice = ", ".join(f"{knot:.6g}" for knot in knots)
        rule = f"{count} knots for {name} at Harrell's quantiles{tied}"
        log.append(Decision("knots", rule, choice, details={"variable": name, "knots": knots}))
    return knots
