"""From imputed values, shifted where the plan says, to the stack of completed data sets."""

from collections.abc import Sequence

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, Mask
from prespec.errors import FitFailure
from prespec.imputation.chains import Draws, Imputations
from prespec.imputation.stack import empty_stack
from prespec.plan.imputation import analysed_variables
from prespec.plan.schema.missing import Departure, Shift


def complete(imputations: Imputations, further: Sequence[Shift] = ()) -> AnalysisData:
    """With the plan's own shift and any further ones. Auxiliary variables keep their gaps."""
    specification, count = imputations.specification, imputations.count
    analysis, layout, incomplete = specification.analysis, specification.layout, specification.incomplete
    rows = specification.original
    stack = empty_stack(rows, incomplete, count)
    if not len(incomplete):
        return stack
    start, subjects = len(rows) - len(incomplete), np.tile(incomplete, count)
    copies = AnalysisData(stack.values[:, start:], stack.position, stack.labels, stack.weights[start:])
    for name, draws in imputations.draws.items():
        copies[name][np.isnan(copies[name])] = draws.values[:, np.isin(draws.at, incomplete)].ravel()
    layout.recompute(copies, specification.derived, rows, subjects)
    shifts = [shift for shift in (analysis.missing.shift, *further) if shift and shift.variable in imputations.draws]
    for name in dict.fromkeys(str(shift.variable) for shift in shifts):
        gaps, draws = np.isnan(rows[name][subjects]), imputations.draws[name]
        delta = sum(
            shift.by * in_arm(shift, copies, analysis.model.exposure) for shift in shifts if shift.variable == name
        )
        copies[name][gaps] = _shifted(draws, np.isin(draws.at, incomplete), np.asarray(delta)[gaps])
        layout.recompute(copies, specification.derived, rows, subjects)
    for name in set(layout.sources).intersection(rows.position).difference(analysed_variables(analysis)):
        copies[name][:] = rows[name][subjects]
    return stack


def in_arm(shift: Departure, rows: AnalysisData, exposure: str | None) -> Mask:
    if not shift.arm:
        return np.ones(len(rows), dtype=bool)
    return rows[str(exposure)] == rows.labels[str(exposure)].index(shift.arm)


def _shifted(draws: Draws, kept: Mask, delta: Floats) -> Floats:
    """A binary variable is drawn again with the same random numbers, so that results move steadily with the shift."""
    values = draws.values[:, kept].ravel()
    if not draws.conditional.has_levels:
        return values + delta
    if len(draws.conditional.seen) == 1:
        message = f"Only one level of {draws.conditional.name} was observed, so it has no log odds to shift."
        raise FitFailure("absent level", message)
    return (np.array([drawn.latent for drawn in draws.last])[:, kept].ravel() + delta > 0) * 1.0
