"""All the diagnostics of one fit."""

from prespec.estimation.checks import labelled, some_of
from prespec.estimation.diagnostics.curves import fitted_curves
from prespec.estimation.fitted import FittedModel
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Check
from prespec.results.diagnostics import Diagnostics, ExpectedSign


def diagnose(analysis: Analysis, estimate: FittedModel) -> Diagnostics:
    """The findings, and `checks` that say what they mean. Plots are kept for the analyses that show them."""
    if estimate.is_exact:
        message = "The model fits the data exactly, so its standard errors and p-values are only rounding error."
        return Diagnostics(checks=[Check.of("Exact fit", True, f"{message} A term may restate the outcome.")])
    found, signs = estimate.diagnostics(plots=analysis.role in ("primary", "secondary")), _signs(estimate)
    curves = None if analysis.role == "sensitivity" else fitted_curves(estimate)
    return found.replace(signs=signs, curves=curves, checks=[*found.checks, *_sign_checks(estimate, signs)])


def _signs(estimate: FittedModel) -> dict[str, ExpectedSign]:
    found = estimate.regression.coefficients
    return {
        name: ExpectedSign(expected=sign, agrees=(found[name] > 0) == (sign == "positive") if name in found else None)
        for name, sign in estimate.model.expected_signs.items()
    }


def _sign_checks(estimate: FittedModel, signs: dict[str, ExpectedSign]) -> list[Check]:
    if all(sign.agrees is None for sign in signs.values()):
        return []
    against = [labelled(name, estimate.design) for name, sign in signs.items() if sign.agrees is False]
    message = f"The sign is not the expected one for {some_of(against)}." if against else "All are as expected."
    return [Check.of("Expected signs", bool(against), message)]
