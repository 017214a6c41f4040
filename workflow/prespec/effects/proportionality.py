"""Whether one weighted hazard or odds ratio describes the whole of follow-up, or every cut of the outcome."""

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.effects.arms import effects_of
from prespec.effects.weighting import marginal_means, marginal_model, weighted_errors
from prespec.effects.weights import BalancingWeights
from prespec.errors import FitFailure
from prespec.estimation.diagnostics.score_test import ALPHA
from prespec.estimation.wald import chi_squared_test
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Check

LEAST_SIDE = 5  # rows of each arm on each side of a cut


def check_proportionality(analysis: Analysis, weights: BalancingWeights) -> list[Check]:
    """Wald's test that the parts' ratios are equal, with errors that allow for the weights and any clusters."""
    match effects_of(analysis).measure:
        case "hazard_ratio":
            title, between, parts = "Proportional hazards", "before and after the median event time", _by_period
        case "common_odds_ratio" if len(weights.rows.labels[str(analysis.model.outcome)]) > 2:
            title, between, parts = "Proportional odds", "at each cut of the outcome", _by_cut
        case _:
            return []
    try:
        found = parts(analysis, weights.weighted_rows)
    except FitFailure:
        found = []
    if len(found) < 2:
        return [Check.of(title, True, "These rows cannot test the assumption of the weighted model.")]
    gaps, by_weight = (np.concatenate(np.diff(each, axis=0)) for each in zip(*found, strict=True))
    root = weighted_errors(analysis, weights, by_weight)[0]
    p = chi_squared_test(gaps @ np.linalg.pinv(root @ root.T, hermitian=True) @ gaps, len(gaps)).p
    assert p is not None
    verdict = "rejects" if p < ALPHA else "does not reject"
    message = f"A test that the weighted ratio is the same {between} {verdict} it at the {ALPHA:g} level."
    return [Check.of(title, p < ALPHA, message).replace(p=p)]


def _by_period(analysis: Analysis, rows: AnalysisData) -> list[tuple[Floats, Floats]]:
    """Each period's log ratios to the first arm, with their derivatives by the rows' weights."""
    outcome, time = str(analysis.model.outcome), rows[str(analysis.model.time)]
    early = time <= np.median(time[rows[outcome] == 1])
    # Without its events, a period's risk sets add nothing to the likelihood.
    fits = (marginal_model(analysis, rows.replace({outcome: rows[outcome] * period})) for period in (early, ~early))
    return [(values[1:], by_weight[1:]) for values, by_weight in fits]


def _by_cut(analysis: Analysis, rows: AnalysisData) -> list[tuple[Floats, Floats]]:
    """The same for each cut that has enough rows on both sides."""
    outcome, arm, found = str(analysis.model.outcome), rows.groups([str(analysis.model.exposure)]), []
    for level in range(1, len(rows.labels[outcome])):
        above = 1.0 * (rows[outcome] >= level)
        if min(np.bincount(arm, above).min(), np.bincount(arm, 1 - above).min()) >= LEAST_SIDE:
            risks, by_weight = marginal_means(analysis, rows.replace({outcome: above}))
            log_odds, by_weight = np.log(risks / (1 - risks)), by_weight / (risks * (1 - risks))[:, None]
            found.append((log_odds[1:] - log_odds[0], by_weight[1:] - by_weight[0]))
    return found
