"""Effects within subgroups, each variable's from an imputation model that lets them differ."""

from dataclasses import replace
from functools import partial

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.dropout.trial import ImputedTrial, Seeds
from prespec.effects.arms import differences_of, effects_of
from prespec.effects.estimates import Contents, Estimates, means_and_contrasts
from prespec.effects.subgroup_models import across_levels
from prespec.effects.subgroups import Interaction, SubgroupEstimates, usable_levels
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Failure


def imputed_subgroups(
    analysis: Analysis, design: Design, rows: AnalysisData, name: str, seeds: Seeds
) -> list[SubgroupEstimates]:
    """One, or one from each imputation. The main model's imputations would draw the levels' effects together."""
    effects, contents = effects_of(analysis), Contents.of_subgroup(analysis, rows)
    found, levels = usable_levels(analysis, rows, name)
    count = analysis.missing.imputations or 1
    if not levels:
        return [found] * count
    together = rows.take(np.isin(rows[name], [rows.labels[name].index(label) for label in levels]))
    try:
        design, together = across_levels(analysis, design, together, name, effects.subgroup_models == "separate")
        each = ImputedTrial(analysis, design, together, seeds, subgroup=name).arms()
    except FitFailure as failure:
        return [replace(found, estimates=Estimates(contents, failure=Failure.of(failure)))] * count
    if len(levels) > 1:
        for pair, difference in zip(effects.contrasts, differences_of(analysis, rows), strict=True):
            weights = np.diff(each[0].within_groups(difference[None])[:, 0], axis=0)
            found.interactions[pair] = Interaction(partial(each[0].reference.test, weights), None)
    return [replace(found, estimates=means_and_contrasts(analysis, rows, arms, contents, [*levels])) for arms in each]
