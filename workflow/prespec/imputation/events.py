"""What a time to an event tells of a row's missing predictors."""

from collections.abc import Mapping, Sequence

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, rows_by_group
from prespec.estimation.follow_up import FollowUp
from prespec.families import usual_family
from prespec.plan.imputation import FEWEST_LOST
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis

TIME_WITHOUT_OUTCOME = "(time without the outcome)"
LOST = "(lost to follow-up)"


def event_models(
    analysis: Analysis, rows: AnalysisData, further_strata: Sequence[str], periods: Mapping[str, Sequence[float]]
) -> tuple[dict[str, Model], dict[str, Floats]]:
    """By event, the models whose likelihoods together are a row's; and the columns that they need beyond the rows'."""
    model, effects = analysis.model, analysis.effects
    models, outcome, columns = _causes(model, rows), str(model.outcome), {}
    if model.type.subdistribution and model.competing in models and not periods:
        # Fine and Gray's model is only part of the likelihood. The rest is the competing event's hazard among those who
        # do not have the outcome, so the others are followed for no time.
        columns[TIME_WITHOUT_OUTCOME] = rows[str(model.time)] * (1 - rows[outcome])
        models = {outcome: model, model.competing: models[model.competing].replace(time=TIME_WITHOUT_OUTCOME)}
    for cause, ends_of_periods in periods.items():
        # Each period's events are a cause of their own, and so have their own slopes.
        event, whole = rows[cause], models.pop(cause)
        period = np.searchsorted(ends_of_periods, rows[str(model.time)])
        by_period = {f"({cause} in period {at + 1})": event * (period == at) for at in np.unique(period[event == 1])}
        models = {name: whole.replace(outcome=name) for name in by_period} | models
        columns |= by_period
    if models:
        # Censoring may depend on the terms, and then it too tells of their missing values.
        ends = FollowUp.of(model, rows)
        columns[LOST] = (1 - ends.ends_in_event) * (ends.time < ((effects and effects.horizon) or ends.time.max()))
        if columns[LOST].sum() >= FEWEST_LOST:
            models[LOST] = model.replace(family=usual_family(model.response), outcome=LOST, competing=None)
    return {name: each.replace(strata=(*model.strata, *further_strata)) for name, each in models.items()}, columns


def cumulative_hazards(model: Model, rows: AnalysisData) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Nelson and Aalen's, within strata: that which each row ran, and that which it outlasted before a late entry.

    With the event, the first stands for the outcome (White and Royston 2009). The second says how far the row was
    selected for a low risk.
    """
    run, before = {}, {}
    for name, cause in _causes(model, rows).items():
        follow_up, stratum = FollowUp.of(cause, rows), rows.groups(model.strata)
        at_entry, at_end = np.zeros((2, len(rows)))
        for at in rows_by_group(stratum):
            own = follow_up.take(at)
            curve = own.kaplan_meier()
            at_end[at] = curve.cumulative_hazard(own.time)
            if own.entry is not None:
                at_entry[at] = curve.cumulative_hazard(own.entry)
        run[f"(hazard of {name})"] = at_end - at_entry
        if np.ptp(at_entry):
            before[f"(hazard of {name} before entry)"] = at_entry
    return run, before


def _causes(model: Model, rows: AnalysisData) -> dict[str, Model]:
    """The cause-specific hazard of each event."""
    if not model.response.is_censored:
        return {}
    model = model.replace(family=usual_family(model.response))
    others = [model.of_competing_event()] if model.competing and rows[model.competing].any() else []
    return {str(each.outcome): each for each in (model, *others)}
