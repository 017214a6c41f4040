"""All the diagnostics of one fit."""

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.checks import check, labelled, some_of
from prespec.estimation.diagnostics.arm_variances import arm_variance_checks
from prespec.estimation.diagnostics.curves import fitted_curves
from prespec.estimation.diagnostics.dispersion import dispersion, dispersion_check
from prespec.estimation.diagnostics.influential import influence_check, influence_summary
from prespec.estimation.diagnostics.proportional_hazards import proportional_hazards
from prespec.estimation.diagnostics.proportional_odds import proportional_odds
from prespec.estimation.diagnostics.residuals import residual_plots
from prespec.estimation.diagnostics.score_test import assumption_check
from prespec.estimation.diagnostics.survival_curves import survival_curves
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.fitting import Fit
from prespec.files import Record
from prespec.plan.schema.plan import Analysis

ALPHA = 0.05  # for tests of assumptions, whatever the plan's level for its hypotheses


def diagnose(analysis: Analysis, estimate: FittedRegression, rows: AnalysisData) -> Record:
    """The findings, and `checks` that say what they mean. Plots are kept for the analyses that show them."""
    fit, plots = estimate.fit, analysis.role in ("primary", "secondary")
    if _is_exact(fit):
        message = "The model fits every row exactly, so its standard errors and p-values are only rounding error."
        return {"checks": [check("Exact fit", True, f"{message} A term may restate the outcome.")]}
    record: Record = {"signs": _signs(estimate)} | _assumptions(estimate.alone, plots)
    if fit.design.terms:
        record["influence"] = influence_summary(estimate.alone, plots)
    if analysis.role != "sensitivity":
        record["curves"] = fitted_curves(estimate)
    if plots:
        record["residuals"] = residual_plots(estimate.alone)
    if plots and fit.model.family == "cox":
        record["kaplan_meier"] = survival_curves(fit.model, rows, analysis.inference.level)
    return record | {"checks": _checks(estimate, record)}


def _is_exact(fit: Fit) -> bool:
    y = fit.family.y
    return fit.model.family == "linear" and bool(np.abs(y - fit.expected).max() <= 1e-12 * np.abs(y).max())


def _assumptions(estimate: FittedRegression, plots: bool) -> Record:
    fit = estimate.fit
    cluster = estimate.cluster if estimate.correction else None
    match fit.model.family:
        case "poisson" | "negative_binomial":
            return {"dispersion": dispersion(estimate)}
        case "cox" if fit.design.terms:
            return {"proportional_hazards": proportional_hazards(fit, plots, cluster)}
        case "ordinal" if fit.design.terms and len(fit.own) > 1:
            return {"proportional_odds": proportional_odds(fit, cluster)}
    return {}


def _signs(estimate: FittedRegression) -> Record:
    """`agrees` is None for a coefficient that selection left out."""
    found = estimate.regression.coefficients
    return {
        name: {"expected": sign, "agrees": (found[name] > 0) == (sign == "positive") if name in found else None}
        for name, sign in estimate.fit.model.expected_signs.items()
    }


def _checks(estimate: FittedRegression, record: Record) -> list[Record]:
    fit, checks = estimate.fit, []
    if fit.firth:
        checks.append(check("Separation", True, "An estimate was infinite, so Firth’s method was used, as planned."))
    elif fit.model.family != "linear" and fit.design.terms:
        checks.append(check("Separation", False, "Every estimate is finite."))
    if "influence" in record:
        checks.append(influence_check(record["influence"], fit.design))
    checks += arm_variance_checks(estimate.alone, ALPHA)
    if "dispersion" in record:
        checks.append(dispersion_check(estimate, record["dispersion"]))
    for key, title in (("proportional_hazards", "Proportional hazards"), ("proportional_odds", "Proportional odds")):
        if key in record:
            checks.append(assumption_check(title, record[key], fit, ALPHA))
    if any(sign["agrees"] is not None for sign in record["signs"].values()):
        against = [labelled(name, fit.design) for name, sign in record["signs"].items() if sign["agrees"] is False]
        message = f"The sign is not the expected one for {some_of(against)}." if against else "All are as expected."
        checks.append(check("Expected signs", bool(against), message))
    return checks
