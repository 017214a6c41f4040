"""Comparisons between two kinds of row, for effects that no single coefficient gives: curves and products."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.estimation.design import Design
from prespec.plan.schema.model import parts
from prespec.results.fit import Setting


class ExposureContrast(NamedTuple):
    value: Setting
    versus: Setting
    at: dict[str, Setting]  # where the modifiers are held
    weights: Floats  # on the slopes


def terms_with(name: str, design: Design) -> list[str]:
    return [term for term in design.terms if name in parts(term)]


def modifiers_of(name: str, design: Design) -> list[str]:
    """The variables that multiply this one."""
    return list(dict.fromkeys(other for term in terms_with(name, design) for other in parts(term) if other != name))


def typical(name: str, rows: AnalysisData) -> float:
    """The reference level, which is the first that occurs, or the median."""
    return float(rows[name].min()) if name in rows.labels else float(np.median(rows[name]))


def shown(name: str, value: float, rows: AnalysisData) -> Setting:
    return rows.label(name, value) if name in rows.labels else value


def slope_differences(design: Design, name: str, values: Any, base: float, held: Mapping[str, float]) -> Floats:
    """For each value of the variable, the weights on the slopes that compare it with `base`, its modifiers held."""
    involved = design.subset(terms_with(name, design))
    points = np.append(base, values)
    columns = involved.matrix(
        AnalysisData.of({name: points} | {other: np.full(len(points), at) for other, at in held.items()})
    )
    weights = np.zeros((len(points) - 1, len(design.names)))
    weights[:, design.positions(involved.terms)] = columns[1:] - columns[0]
    return weights


def exposure_comparisons(exposure: str | None, design: Design, rows: AnalysisData) -> list[ExposureContrast]:
    """None are needed where the exposure's coefficients suffice."""
    if not exposure or not (exposure in design.shape or modifiers_of(exposure, design)):
        return []
    if not terms_with(exposure, design):
        return []
    base, *values = _representative(exposure, rows)
    if exposure not in rows.labels and exposure not in design.shape:
        base, values = 0.0, [1.0]
    return [
        ExposureContrast(
            shown(exposure, value, rows),
            shown(exposure, base, rows),
            {name: shown(name, at, rows) for name, at in held.items()},
            weights,
        )
        for held in _settings(modifiers_of(exposure, design), rows)
        for value, weights in zip(values, slope_differences(design, exposure, values, base, held), strict=True)
    ]


def _settings(modifiers: list[str], rows: AnalysisData) -> Iterator[dict[str, float]]:
    """Each modifier varies in turn, with the others at their typical values."""
    usual = {name: typical(name, rows) for name in modifiers}
    varied = [usual | {name: value} for name in modifiers for value in _representative(name, rows)]
    return map(dict, dict.fromkeys(tuple(setting.items()) for setting in varied or [usual]))


def _representative(name: str, rows: AnalysisData) -> list[float]:
    """Every level that occurs, or the distinct quartiles; where those coincide, the extremes."""
    if name in rows.labels:
        return list(np.unique(rows[name]).tolist())
    quartiles = np.unique(np.quantile(rows[name], [0.25, 0.5, 0.75], method="averaged_inverted_cdf"))
    return quartiles.tolist() if len(quartiles) > 1 else [float(rows[name].min()), float(rows[name].max())]
