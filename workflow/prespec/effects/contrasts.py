"""The means and contrasts of one fit."""

from dataclasses import replace

import numpy as np

from prespec.data.rows import Rows
from prespec.effects.arms import Arms, arms_of, differences_of, effects_of
from prespec.effects.quantities import Place, Quantities
from prespec.files import Record
from prespec.plan.schema.effects import contrast_name
from prespec.plan.schema.plan import Analysis


def contrast_names(analysis: Analysis) -> list[str]:
    return [contrast_name(pair) for pair in effects_of(analysis).contrasts]


def _measures(analysis: Analysis, rows: Rows) -> dict[str, Place]:
    """Every measure that the method gives, with where it goes: the declared one has the name `contrasts`."""
    effects = effects_of(analysis)
    measures = effects.measures_for(analysis, binary_outcome=analysis.model.outcome in rows.labels)
    return {each: ("contrasts",) if each == effects.measure else ("other_measures", each) for each in measures}


def _mean_names(analysis: Analysis, rows: Rows) -> list[str]:
    has_means = effects_of(analysis).measure not in ("hazard_ratio", "common_odds_ratio")
    return list(arms_of(analysis, rows)) if has_means else []


def _places(analysis: Analysis, rows: Rows, under: Place) -> list[Place]:
    contrasts = [(*at, name) for at in _measures(analysis, rows).values() for name in contrast_names(analysis)]
    return [(*under, *place) for place in (*(("means", name) for name in _mean_names(analysis, rows)), *contrasts)]


def means_and_contrasts(analysis: Analysis, rows: Rows, arms: Arms, under: Place = ()) -> Quantities:
    means, differences = len(_mean_names(analysis, rows)), differences_of(analysis, rows)
    compared = [arms.contrasts(measure, differences) for measure in _measures(analysis, rows)]
    values = np.concatenate([arms.values[0, :means], *(values[0] for values, _ in compared)])
    root = np.concatenate([arms.root[0, :means], *(root[0] for _, root in compared)])
    quantities = Quantities.of(_places(analysis, rows, under), values, root, arms.df)
    if not arms.source or not arms.source[0].fit.firth:
        return quantities
    estimate, (weights, *_) = arms.source
    combinations = zip(quantities.places, np.vstack([weights, differences @ weights]), strict=True)
    return replace(quantities, exact={place: estimate.combination(each) for place, each in combinations})


def not_estimated(analysis: Analysis, rows: Rows, under: Place, failure: Record) -> Quantities:
    places = _places(analysis, rows, under)
    nothing = Quantities.of(places, np.full(len(places), np.nan), np.zeros((len(places), 1)), np.inf)
    return replace(nothing, facts={(*under, "failure"): failure})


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
