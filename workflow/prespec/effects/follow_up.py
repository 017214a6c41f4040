"""The model for loss to follow-up: a logistic regression of having an outcome on the exposure and the terms."""

from dataclasses import replace

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.effects.propensity import Propensity, fit_chances
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.plan.schema.model import Model

FOLLOWED = "(followed)"  # no variable can have this name
NO_CHANCE = 1e-6


def fit_follow_up(model: Model, design: Design, rows: AnalysisData) -> Propensity | None:
    """None where no one was lost. A group in which no one was lost has a chance of 1, which does no harm."""
    followed = ~np.isnan(rows[str(model.outcome)])
    if followed.all():
        return None
    # Not the design's variables, since it has dropped those that are constant among the followed.
    for name in (name for name in rows.labels if name not in (model.outcome, model.cluster)):
        for level in np.setdiff1d(rows[name], rows[name][followed]):
            raise _no_one_like_them(f"everyone whose {name} is {rows.label(name, level)} was lost")
    rows = replace(rows.replace({FOLLOWED: followed}), labels={**rows.labels, FOLLOWED: ("no", "yes")})
    chances, _ = fit_chances(FOLLOWED, design, rows)
    if chances.probabilities[1].min() < NO_CHANCE:
        raise _no_one_like_them("by the model's terms, some had no chance of being followed")
    return chances


def _no_one_like_them(finding: str) -> FitFailure:
    return FitFailure(
        "positivity",
        f"The weights for loss to follow-up fail: {finding}, so no one can stand for them. Restrict the population, "
        "or merge levels.",
    )
