"""The means and contrasts of one fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from prespec.data.rows import Rows
from prespec.effects.arms import Arms, arms_of, differences_of, effects_of, has_score_intervals
from prespec.effects.quantities import Comparison, Place, Quantities
from prespec.files import Record
from prespec.plan.schema.effects import contrast_name
from prespec.plan.schema.plan import Analysis


def contrast_names(analysis: Analysis) -> list[str]:
    return [contrast_name(pair) for pair in effects_of(analysis).contrasts]


def _measures(analysis: Analysis, rows: Rows, declared_only: bool) -> dict[str, Place]:
    """Every measure that the method gives, with where it goes: the declared one has the name `contrasts`."""
    effects = effects_of(analysis)
    if declared_only:
        return {str(effects.measure): ("contrasts",)}
    measures = effects.measures_for(analysis, binary_outcome=analysis.model.outcome in rows.labels)
    return {each: ("contrasts",) if each == effects.measure else ("other_measures", each) for each in measures}


def _mean_names(analysis: Analysis, rows: Rows) -> list[str]:
    has_means = effects_of(analysis).measure not in ("hazard_ratio", "common_odds_ratio")
    return list(arms_of(analysis, rows)) if has_means else []


def _places(analysis: Analysis, rows: Rows, under: Place, measures: Mapping[str, Place]) -> list[Place]:
    contrasts = [(*at, name) for at in measures.values() for name in contrast_names(analysis)]
    return [(*under, *place) for place in (*(("means", name) for name in _mean_names(analysis, rows)), *contrasts)]


def means_and_contrasts(
    analysis: Analysis, rows: Rows, arms: Arms, under: Sequence[Place] = ((),), declared_only: bool = False
) -> Quantities:
    """`under` says where each group of the arms goes."""
    measures, differences = _measures(analysis, rows, declared_only), differences_of(analysis, rows)
    means = len(_mean_names(analysis, rows))
    compared = [arms.contrasts(measure, differences) for measure in measures]
    values = np.concatenate([arms.values[:, :means], *(values for values, _ in compared)], axis=1).ravel()
    root = np.concatenate([arms.root[:, :means], *(root for _, root in compared)], axis=1).reshape(len(values), -1)
    weights = np.vstack([np.eye(differences.shape[1])[:means], differences])
    df = arms.reference.df(arms.within_groups(weights))
    df = np.concatenate([df[:, :means], *[df[:, means:]] * len(measures)], axis=1).ravel()
    places = [place for group in under for place in _places(analysis, rows, group, measures)]
    quantities = Quantities.of(places, values, root, df)
    if has_score_intervals(analysis, rows):
        return _with_scores(analysis, rows, arms, under, measures, quantities)
    if not arms.source or not arms.source[0].fit.firth:
        return quantities
    estimate, on_parameters = arms.source
    combinations = zip(places, np.concatenate(weights @ on_parameters), strict=True)
    return replace(quantities, exact={place: estimate.combination(each) for place, each in combinations})


def _with_scores(
    analysis: Analysis, rows: Rows, arms: Arms, under: Sequence[Place], measures: Mapping[str, Place], plain: Quantities
) -> Quantities:
    scored = {
        (*group, *at, contrast_name(pair)): Comparison(measure, tuple((*group, "means", arm) for arm in pair))
        for group in under
        for measure, at in measures.items()
        for pair in effects_of(analysis).contrasts
    }
    means = [(*group, "means", name) for group in under for name in arms_of(analysis, rows)]
    sizes = np.full(len(means), np.nan) if arms.sizes is None else arms.sizes.ravel()
    return replace(plain, scored=scored, sizes=dict(zip(means, sizes.tolist(), strict=True)))


def not_estimated(
    analysis: Analysis, rows: Rows, under: Place, failure: Record | None, declared_only: bool = False
) -> Quantities:
    places = _places(analysis, rows, under, _measures(analysis, rows, declared_only))
    count = len(places)
    nothing = Quantities.of(places, np.full(count, np.nan), np.zeros((count, 1)), np.full(count, np.inf))
    return replace(nothing, facts={(*under, "failure"): failure} if failure else {})


def count_arms(analysis: Analysis, rows: Rows) -> Record:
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


def describe_outcome(analysis: Analysis, rows: Rows) -> Record:
    """A continuous outcome in each arm, as the head of a trial's efficacy table gives it."""
    exposure, described = str(analysis.model.exposure), {}
    for level, label in enumerate(rows.labels[exposure]):
        own = rows[exposure] == level
        seen = np.repeat(rows[str(analysis.model.outcome)][own], rows.weights[own].astype(int))
        spread = seen.std(ddof=1) if len(seen) > 1 else np.nan
        described[label] = {"mean": seen.mean(), "sd": spread, "median": np.median(seen)}
        described[label] |= {"least": seen.min(), "greatest": seen.max()}
    return described
