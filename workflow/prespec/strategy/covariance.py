"""The covariance from which an exported model gives each risk an interval, or the reason why it gives none."""

from collections.abc import Mapping

import numpy as np

from prespec.data.analysis_data import AnalysisData, Mask
from prespec.disclosure import SMALLEST_GROUP
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.fitted import FittedModel
from prespec.estimation.regression import Regression
from prespec.estimation.wald import critical_value
from prespec.imputation.pooled import estimate_pooled
from prespec.imputation.stack import completed
from prespec.plan.schema.model import parts
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import has_inference
from prespec.results.new_rows import CoefficientCovariance, HazardVariance, Unavailable
from prespec.strategy.fitted import FittedStrategy


def coefficient_covariance(analysis: Analysis, fitted: FittedStrategy) -> CoefficientCovariance | Unavailable:
    if reason := _why_none(analysis, fitted):
        return Unavailable(reason=reason)
    assert fitted.regression
    separated = []

    def visit(each: FittedModel) -> None:
        separated.append(isinstance(each, FittedRegression) and each.fit.firth is not None)

    estimate = estimate_pooled(analysis, fitted.regression.design, fitted.rows, visit)
    if any(separated):
        return Unavailable(reason="The data were separated, and standard errors then give no valid interval.")
    # A row's degrees of freedom would need every imputation's fit, so all rows get the coefficients' fewest.
    df = min((float(estimate.df(weights)) for weights in np.eye(len(estimate.names))), default=np.inf)
    return CoefficientCovariance(
        level=analysis.inference.level,
        critical_value=critical_value(df, analysis.inference.level),
        names=estimate.names,
        matrix=estimate.covariance.tolist(),
    )


def _why_none(analysis: Analysis, fitted: FittedStrategy) -> str | None:
    model = analysis.model
    if model.response.predicts != "risk":
        return "Intervals are given only for the risk of one event."
    if model.keeps_published:
        return "The uncertainty of the published coefficients is unknown, so no interval holds its level."
    if not has_inference(analysis):
        return "Penalties, shrinkage and averaging bias the coefficients on purpose, so no interval holds its level."
    if analysis.selection:
        return "The data chose the terms, so an interval from the final model would be too narrow."
    if analysis.components:
        return "The scores were estimated from the data, which an interval from the final model would ignore."
    if model.competing:
        return "Intervals are not given for a cumulative incidence."
    if model.grouping or fitted.rows.sampling_weights is not None:
        return "Intervals are not given for a model of clustered or weighted rows."
    assert fitted.regression
    if _has_small_group(fitted.regression, next(completed(fitted.rows))):
        return f"A coefficient rests on fewer than {SMALLEST_GROUP} participants, whom its covariance would describe."
    return None


def _has_small_group(regression: Regression, rows: AnalysisData) -> bool:
    design = regression.design
    if not design.terms:
        return False
    levelled = ([name for name in parts(term) if name in rows.labels] for term in design.terms)
    cells = [np.bincount(rows.groups(names)).min() for names in levelled if names]
    return bool(min([*cells, np.count_nonzero(design.matrix(rows), axis=0).min()]) < SMALLEST_GROUP)


def hazard_variances(
    regression: Regression, rows: AnalysisData, within: Mask, times: list[float]
) -> Mapping[float, HazardVariance]:
    """Of one stratum (Tsiatis 1981), at those times when a group has had the event, and a group is still followed.

    Completed data sets count with their shares, so this is the variance within an imputation.
    """
    model, own = regression.model, rows.take(within)
    own = own.take(np.argsort(-own[str(model.time)], kind="stable"))
    time, events = own[str(model.time)], own.weights * own[str(model.outcome)]
    X = regression.design.matrix(own) if regression.design.terms else np.zeros((len(own), 0))
    eta = X @ regression.slopes
    risk, last_tied = own.weights * np.exp(eta - eta.max()), np.searchsorted(-time, -time, side="right") - 1
    at_risk = risk.cumsum()[last_tied]
    means = (risk[:, None] * X).cumsum(axis=0)[last_tied] / at_risk[:, None]
    found = {}
    for each in times:
        # The mean of a smaller risk set would describe its members.
        if round(min(float(events @ (time <= each)), float(own.weights @ (time >= each)))) >= SMALLEST_GROUP:
            jumps = events * (time <= each) / at_risk
            least, centre = jumps @ (1 / at_risk) / jumps.sum() ** 2, jumps @ means / jumps.sum()
            found[each] = HazardVariance(least=least, centre=centre.tolist())
    return found
