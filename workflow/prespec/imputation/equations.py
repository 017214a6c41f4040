"""Fills the gaps in new rows' predictors from equations that hold no participant's values, and so can be exported.

Neither the outcome nor the auxiliary variables are used: they are unknown when a prediction is made. Every row is
given the same evenly spaced quantiles in place of random numbers, so its draws depend on its own predictors alone.
"""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtri

from prespec.data.analysis_data import AnalysisData, Floats, Index
from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.groups import grouped
from prespec.estimation.multinomial import fit_multinomial, log_odds
from prespec.imputation.layout import Coding, ImputationLayout
from prespec.imputation.multinomial import held_tighter, prior_precision
from prespec.plan.schema.variables import Variable
from prespec.results.new_rows import ExportedImputation, ImputationEquation, LinearEquation

# Exported models rely on these two, and on `_quantiles`, to predict as they were validated.
DRAWS = 20
ITERATIONS = 5
BATCH_ROWS = 200_000
MOST_GROUPS = 25
LEAST_VARIANCE = 0.01  # of a normal score, given the other predictors


class EquationImputer:
    def __init__(
        self, names: tuple[str, ...], variables: Mapping[str, Variable], equations: Mapping[str, ImputationEquation]
    ) -> None:
        self.names, self.variables, self.equations = names, variables, equations

    @cached_property
    def layout(self) -> ImputationLayout:
        return ImputationLayout(self.names, (), self.variables, {})

    def equation(self, name: str) -> ImputationEquation:
        return self.equations[name]

    def exported(self) -> ExportedImputation:
        return ExportedImputation(predictors=self.names, equations=tuple(map(self.equation, self.layout.direct)))

    def copies(self, rows: AnalysisData) -> Iterator[AnalysisData]:
        """Batches that hold, between them, DRAWS completed copies of these rows, one copy after another."""
        size = max(BATCH_ROWS // len(rows), 1)
        for done in range(0, DRAWS, size):
            draws = np.arange(done, min(done + size, DRAWS))
            yield self._completed(rows.take(np.tile(np.arange(len(rows)), len(draws))), draws.repeat(len(rows)))

    def _completed(self, original: AnalysisData, draw: Index) -> AnalysisData:
        layout, filled = self.layout, original.replace({})
        gaps = {name: at for name in layout.direct if len(at := np.flatnonzero(np.isnan(original[name])))}
        for name, at in gaps.items():
            equation = self.equation(name)
            chosen = np.cumsum(equation.shares)[:-1].searchsorted(_quantiles(name, 0)[draw[at]])
            filled[name][at] = np.take(equation.values, chosen)
        layout.recompute(filled, layout.derived, original)
        # A row with one gap needs only the last iteration.
        has_several = np.isnan([original[name] for name in layout.direct]).sum(axis=0) > 1
        for iteration in range(1, ITERATIONS + 1):
            for name, lacking in gaps.items():
                if not len(at := lacking if iteration == ITERATIONS else lacking[has_several[lacking]]):
                    continue
                own, derived = filled.take(at), layout.dependents(name).derived
                own[name][:] = self._drawn(self.equation(name), own, _quantiles(name, iteration)[draw[at]])
                layout.recompute(own, derived, original, at)
                for moved in (name, *derived):
                    filled[moved][at] = own[moved]
        return filled

    def _drawn(self, equation: ImputationEquation, rows: AnalysisData, quantiles: Floats) -> Floats:
        if len(equation.values) == 1:
            return np.full(len(rows), equation.values[0])
        design = self.layout.design
        slopes = np.array([[each.coefficients.get(name, 0.0) for name in design.names] for each in equation.equations])
        linear = log_odds(slopes, design.matrix(rows))
        linear[1:] += [[each.intercept] for each in equation.equations]
        if equation.sd is None:
            odds = np.exp(linear - linear.max(axis=0)).cumsum(axis=0)
            return np.take(equation.values, (odds[:-1] < quantiles * odds[-1]).sum(axis=0))
        scores = linear[1] + equation.sd * ndtri(quantiles)
        return np.take(equation.values, _cuts(np.array(equation.shares)).searchsorted(scores))


class FittingImputer(EquationImputer):
    """Fits each equation when it is first needed.

    It fits to the completed rows, since those that happen to be observed are not typical unless the outcome is
    allowed for.
    """

    def __init__(
        self, names: tuple[str, ...], variables: Mapping[str, Variable], stack: AnalysisData, observed: AnalysisData
    ) -> None:
        self._fitted: dict[str, ImputationEquation] = {}
        super().__init__(names, variables, self._fitted)
        self.stack, self.observed = stack, observed

    def equation(self, name: str) -> ImputationEquation:
        if name not in self._fitted:
            self._fitted[name] = self._of_levels(name) if name in self.stack.labels else self._of_numbers(name)
        return self._fitted[name]

    @cached_property
    def _coding(self) -> Coding:
        return Coding(self.layout, self._without_rare_values)

    @cached_property
    def _without_rare_values(self) -> AnalysisData:
        """The coefficient of a level that few had would give their other values, so they count as the commonest.

        So do the few who differ on a number that all the rest share.
        """
        recoded = {}
        for name in self.names:
            seen, counts = np.unique(self._observed(name), return_counts=True)
            if name in self.stack.labels or counts.sum() - counts.max() < SMALLEST_GROUP:
                is_common = np.isin(self.stack[name], seen[counts >= SMALLEST_GROUP])
                recoded[name] = np.where(is_common, self.stack[name], seen[counts.argmax()])
        return self.stack.replace(recoded)

    @cached_property
    def _columns(self) -> tuple[Floats, Floats]:
        matrix = self._coding.matrix(self._without_rare_values)
        return matrix, prior_precision(matrix)

    def _regressors(self, name: str) -> tuple[Floats, Floats]:
        """The columns that do not depend on this variable, and the precision of their prior."""
        (matrix, precision), used = self._columns, self.layout.dependents(name).others
        return matrix.take(used, axis=1), held_tighter(precision[used], round(self.stack.weights.sum()))

    def _observed(self, name: str) -> Floats:
        """A derived variable that nobody had in full is known from its imputed sources alone."""
        values = self.observed[name]
        return values[~np.isnan(values)] if np.isfinite(values).any() else self.stack[name]

    def _of_levels(self, name: str) -> ImputationEquation:
        """A level that few had is never drawn, since its equation would describe them."""
        seen, counts = np.unique(self._observed(name), return_counts=True)
        values = seen[counts >= min(SMALLEST_GROUP, counts.max())]
        (X, precision), kept = self._regressors(name), np.isin(self.stack[name], values)
        X, weights, level = X[kept], self.stack.weights[kept], values.searchsorted(self.stack[name][kept])
        indicators = level == np.arange(1, len(values))[:, None]
        prior = np.tile(precision, len(indicators))
        found = fit_multinomial(X, indicators, weights, 1e-8, prior).coefficients if len(indicators) else X[:0]
        return ImputationEquation(
            variable=name,
            values=values.tolist(),
            shares=(np.bincount(level, weights) / weights.sum()).tolist(),
            equations=[self._unscaled(name, each) for each in found],
            sd=None,
        )

    def _of_numbers(self, name: str) -> ImputationEquation:
        """Normal scores of groups keep the variable's own distribution, with any skew, floor or lump."""
        x, weights, observed = self.stack[name], self.stack.weights, self._observed(name)
        groups = grouped(observed, np.arange(1, MOST_GROUPS) / MOST_GROUPS)
        group = np.searchsorted([observed[each[-1]] for each in groups[:-1]], x)
        sizes = np.bincount(group, weights)
        means, shares = np.bincount(group, weights * x) / sizes, sizes / sizes.sum()
        means = np.rint(means) if self.variables[name].type == "count" else means
        density = np.pad(np.exp(-np.square(_cuts(shares)) / 2) / np.sqrt(2 * np.pi), 1)
        scores = -np.diff(density) / shares
        # Grouping weakens the slopes by the share of the variance that it keeps.
        target = scores[group] / (shares @ scores**2 or 1)
        X, precision = self._regressors(name)
        coefficients = np.linalg.solve((X.T * weights) @ X + np.diag(precision), X.T @ (weights * target))
        explained = np.average(target * (X @ coefficients), weights=weights)
        return ImputationEquation(
            variable=name,
            values=[float(f"{mean:.10g}") for mean in means],
            shares=shares.tolist(),
            equations=[self._unscaled(name, coefficients)],
            sd=np.sqrt(max(1 - explained, LEAST_VARIANCE)),
        )

    def _unscaled(self, name: str, coefficients: Floats) -> LinearEquation:
        used = self.layout.dependents(name).others[1:]
        slopes = coefficients[1:] / self._coding.scale[used]
        return LinearEquation(
            intercept=coefficients[0] - slopes @ self._coding.centre[used],
            coefficients={self.layout.design.names[at - 1]: slope for at, slope in zip(used, slopes, strict=True)},
        )


def _cuts(shares: Floats) -> Floats:
    return ndtri(shares.cumsum()[:-1])


@cache
def _quantiles(name: str, iteration: int) -> Floats:
    """One for each draw. They are shuffled by a hash, since NumPy's generators may change between its releases."""
    order = sorted(range(DRAWS), key=lambda draw: hashlib.sha256(f"{name} {iteration} {draw}".encode()).digest())
    return (np.array(order) + 0.5) / DRAWS
