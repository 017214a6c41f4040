"""Survival curves that are adjusted as the analysis is, to stand beside Kaplan and Meier's."""

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.disclosure.groups import time_grid
from prespec.effects.propensity import fit_propensity
from prespec.estimation.baseline import risk_by
from prespec.estimation.kaplan_meier import kaplan_meier
from prespec.estimation.regression import Regression
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import is_adjusted, is_weighted
from prespec.results.diagnostics import AdjustedCurve, Diagnostics, SurvivalCurves


def with_adjusted_curves(
    diagnostics: Diagnostics, analysis: Analysis, regression: Regression, rows: AnalysisData
) -> Diagnostics:
    """Imputed rows get none, since curves are not pooled."""
    observed = diagnostics.kaplan_meier
    if not (observed and observed.by and is_adjusted(analysis)) or analysis.missing.method == "impute":
        return diagnostics
    if is_weighted(analysis):
        curves = observed.replace(adjustment="weighted", adjusted=_weighted(observed, analysis, regression, rows))
    else:
        curves = observed.replace(
            adjustment="standardised", adjusted=_standardised(observed, analysis, regression, rows)
        )
    return diagnostics.replace(kaplan_meier=curves)


def _standardised(
    observed: SurvivalCurves, analysis: Analysis, regression: Regression, rows: AnalysisData
) -> dict[str, AdjustedCurve]:
    """The arms share a baseline hazard, so they share its grid. It ends before any stratum's follow-up does."""
    model, exposure = analysis.model, str(observed.by)
    time, stratum = rows[str(model.time)], rows.groups(model.strata)
    ends = np.zeros(stratum.max() + 1)
    np.maximum.at(ends, stratum, time)
    grid = time_grid(time, rows[str(model.outcome)], float(time.max()))
    curves = {}
    for label, curve in observed.curves.items():
        times = grid[grid <= min(ends.min(), max(curve.time, default=0))]
        eta = regression.predict(rows.replace({exposure: rows.labels[exposure].index(label)})).linear_predictor
        risks = [np.average(risk_by(each, regression.baselines, rows, eta), weights=rows.weights) for each in times]
        curves[label] = AdjustedCurve(time=times, survival=1 - np.array(risks))
    return curves


def _weighted(
    observed: SurvivalCurves, analysis: Analysis, regression: Regression, rows: AnalysisData
) -> dict[str, AdjustedCurve]:
    model, exposure = analysis.model, str(observed.by)
    weights = fit_propensity(exposure, regression.design, rows).weighted_rows.weights
    curves = {}
    for label, curve in observed.curves.items():
        member = rows[exposure] == rows.labels[exposure].index(label)
        estimate = kaplan_meier(rows[str(model.time)][member], rows[str(model.outcome)][member], weights[member])
        curves[label] = AdjustedCurve(time=curve.time, survival=estimate.at(curve.time))
    return curves
