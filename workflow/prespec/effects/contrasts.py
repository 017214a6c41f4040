"""The means and contrasts of one fit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.effects.arms import Arms, arms_of, differences_of, effects_of, has_score_intervals
from prespec.effects.quantities import Comparison, KishSize, Place, Quantities
from prespec.files import Record
from prespec.plan.schema.effects import contrast_name
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import measures_for_outcome


def contrast_names(analysis: Analysis) -> list[str]:
    return [contrast_name(pair) for pair in effects_of(analysis).contrasts]


class Layout(NamedTuple):
    """What is reported of one group of rows."""

    means: list[str]
    measures: dict[str, Place]  # with where each goes: the declared one has the name `contrasts`
    contrasts: list[str]

    def places(self, under: Place) -> list[Place]:
        compared = [(*under, *at, name) for at in self.measures.values() for name in self.contrasts]
        return [(*under, "means", name) for name in self.means] + compared


def full_layout(analysis: Analysis, rows: AnalysisData) -> Layout:
    effects = effects_of(analysis)
    measures = measures_for_outcome(effects, analysis, binary_outcome=analysis.model.outcome in rows.labels)
    has_means = effects.measure not in ("hazard_ratio", "common_odds_ratio")
    return Layout(
        list(arms_of(analysis, rows)) if has_means else [],
        {each: ("contrasts",) if each == effects.measure else ("other_measures", each) for each in measures},
        contrast_names(analysis),
    )


def subgroup_layout(analysis: Analysis, rows: AnalysisData) -> Layout:
    """The declared measure, with only the means that score intervals need: another could be one row's outcome."""
    means = list(arms_of(analysis, rows)) if has_score_intervals(analysis, rows) else []
    return Layout(means, {str(effects_of(analysis).measure): ("contrasts",)}, contrast_names(analysis))


def means_and_contrasts(
    analysis: Analysis, rows: AnalysisData, arms: Arms, layout: Layout, under: Sequence[Place] = ((),)
) -> Quantities:
    """`under` says where each group of the arms goes."""
    means, differences = len(layout.means), differences_of(analysis, rows)
    compared = [arms.contrasts(measure, differences) for measure in layout.measures]
    values = np.concatenate([arms.values[:, :means], *(values for values, _ in compared)], axis=1).ravel()
    root = np.concatenate([arms.root[:, :means], *(root for _, root in compared)], axis=1).reshape(len(values), -1)
    weights = np.vstack([np.eye(differences.shape[1])[:means], differences])
    df = arms.reference.df(arms.within_groups(weights))
    df = np.concatenate([df[:, :means], *[df[:, means:]] * len(compared)], axis=1).ravel()
    places = [place for group in under for place in layout.places(group)]
    quantities = Quantities.of(places, values, root, df)
    if has_score_intervals(analysis, rows):
        return _with_scores(analysis, arms, layout, under, quantities)
    if not arms.source or not arms.source[0].fit.firth:
        return quantities
    estimate, on_parameters = arms.source
    combinations = zip(places, np.concatenate(weights @ on_parameters), strict=True)
    return replace(quantities, exact={place: estimate.combination(each) for place, each in combinations})


def _with_scores(
    analysis: Analysis, arms: Arms, layout: Layout, under: Sequence[Place], plain: Quantities
) -> Quantities:
    scored = {
        (*group, *at, contrast_name(pair)): Comparison(measure, tuple((*group, "means", arm) for arm in pair))
        for group in under
        for measure, at in layout.measures.items()
        for pair in effects_of(analysis).contrasts
    }
    means = [(*group, "means", name) for group in under for name in layout.means]
    sizes: dict[Place, KishSize | None] = dict.fromkeys(means)
    if arms.sizes is not None:
        sizes |= zip(means, map(KishSize._make, arms.sizes.reshape(-1, 2).tolist()), strict=True)
    return replace(plain, scored=scored, sizes=sizes)


def count_arms(analysis: Analysis, rows: AnalysisData) -> Record:
    """Each arm's rows, with their follow-up and their events, up to any horizon, where the model has them."""
    model, horizon, counts = analysis.model, effects_of(analysis).horizon, {}
    events = rows[str(model.outcome)] * (rows[str(model.time)] <= horizon if horizon else 1)
    for level, label in enumerate(rows.labels.get(str(model.exposure), ())):
        weights = rows.weights * (rows[str(model.exposure)] == level)
        counts[label] = {"n": round(weights.sum())}
        if model.family not in ("linear", "ordinal"):
            counts[label]["events"] = round(float(weights @ events))
        if model.time:
            counts[label]["time"] = weights @ rows[model.time]
    return counts


def describe_outcome(analysis: Analysis, rows: AnalysisData) -> Record:
    """A continuous outcome in each arm, as the head of a trial's efficacy table gives it."""
    exposure, described = str(analysis.model.exposure), {}
    for level, label in enumerate(rows.labels[exposure]):
        own = rows[exposure] == level
        seen = np.repeat(rows[str(analysis.model.outcome)][own], rows.weights[own].astype(int))
        spread = seen.std(ddof=1) if len(seen) > 1 else np.nan
        described[label] = {"mean": seen.mean(), "sd": spread, "median": np.median(seen)}
        described[label] |= {"least": seen.min(), "greatest": seen.max()}
    return described
