"""Means and contrasts at each visit, and averaged over all of them."""

from typing import NamedTuple

from prespec.data.analysis_data import AnalysisData
from prespec.data.describe import numeric_summary
from prespec.effects.estimates import Contents, Estimates, means_and_contrasts
from prespec.effects.methods import estimate_arms
from prespec.effects.visits import at_visits, visits_seen
from prespec.estimation.fitted import FittedModel
from prespec.plan.schema.plan import Analysis
from prespec.results.data import NumericSummary


class VisitEstimates(NamedTuple):
    each: dict[str, Estimates]
    average: Estimates
    observed: dict[str, dict[str, NumericSummary]]  # by visit, then arm


def estimate_visits(analysis: Analysis, fitted: FittedModel) -> VisitEstimates:
    rows, visits = fitted.rows, visits_seen(analysis, fitted.rows)

    def estimated(*chosen: str) -> Estimates:
        arms = estimate_arms(at_visits(analysis, chosen), fitted.design, rows, fitted)
        return means_and_contrasts(analysis, rows, arms, Contents.full(analysis, rows))

    return VisitEstimates(
        {visit: estimated(visit) for visit in visits}, estimated(*visits), observed_at_visits(analysis, rows)
    )


def observed_at_visits(analysis: Analysis, rows: AnalysisData) -> dict[str, dict[str, NumericSummary]]:
    model = analysis.model
    name, exposure = str(model.visit), str(model.exposure)

    def observed(visit: str) -> dict[str, NumericSummary]:
        outcome, at_visit = rows[str(model.outcome)], rows[name] == rows.labels[name].index(visit)
        arms = enumerate(rows.labels.get(exposure, ()))
        return {arm: numeric_summary(outcome[at_visit & (rows[exposure] == level)]) for level, arm in arms}

    return {visit: observed(visit) for visit in visits_seen(analysis, rows)}
