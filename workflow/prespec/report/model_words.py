"""A model's tests and its exposure's effects, in words."""

from collections.abc import Iterable

from prespec.files import Record
from prespec.plan.schema.model import parts
from prespec.report import numbers
from prespec.report.context import AnalysisReport, Report

FEATURED = ("primary", "secondary", "supplementary", "exploratory")
EXPLORATORY = (
    "The selected model is exploratory. The same rows chose its terms and estimated them, and its intervals and "
    "p-values ignore that: expect coefficients that are too large, intervals too narrow and p-values too small."
)

TESTS = {
    "f": "F test",
    "likelihood_ratio": "likelihood-ratio test",
    "penalised_likelihood_ratio": "penalised likelihood-ratio test",
    "wald": "robust Wald test",
    "pooled_wald": "pooled Wald test",
}


def test_names(tests: Iterable[Record]) -> str:
    return " or ".join(dict.fromkeys(TESTS[test["test"]] for test in tests))


def degrees(test: Record) -> str:
    residual = test.get("df_residual")
    return f"{test['df']}" if residual is None else f"{test['df']} and {numbers.trimmed(round(residual, 1), 8)}"


def test_statement(test: Record) -> str:
    """Such as "χ² = 8.12 on 2 df, p = 0.017"."""
    if test["statistic"] is None:
        return "no result, as these rows cannot support it"
    symbol = "χ²" if test.get("df_residual") is None else "F"
    return f"{symbol} = {numbers.fixed(test['statistic'])} on {degrees(test)} df, {numbers.p_statement(test['p'])}"


def held_at(report: Report, values: Record) -> str:
    """Such as " at Age = 23", or nothing."""
    settings = ", ".join(f"{report.label(name)} = {_value(value)}" for name, value in values.items())
    return f" at {settings}" if settings else ""


def _value(value: str | float) -> str:
    return value if isinstance(value, str) else numbers.trimmed(value, 6)


def exposure_effects(report: Report, analysis: AnalysisReport) -> dict[str, Record]:
    """By label, on the coefficients' scale. A curved or modified exposure has comparisons, never a lone coefficient."""
    model, found = analysis.spec.model, analysis.raw
    exposure = str(model.exposure)
    if joint := found.get("exposure"):
        return {_comparison(report, analysis, each): each for each in joint["comparisons"]}
    if exposure in model.shape or any(exposure in parts(term) and term != exposure for term in analysis.terms):
        return {}
    return {
        report.coefficient(name, analysis): effect
        for name, effect in found.get("coefficients", {}).items()
        if name.partition("[")[0] == exposure
    }


def _comparison(report: Report, analysis: AnalysisReport, comparison: Record) -> str:
    exposure = str(analysis.spec.model.exposure)
    subject = f"{report.label(exposure, unit=True)}: {_value(comparison['value'])} vs {_value(comparison['versus'])}"
    if exposure not in analysis.spec.model.shape and not isinstance(comparison["value"], str):
        subject = report.coefficient(exposure, analysis)
    return subject + held_at(report, comparison["at"])
