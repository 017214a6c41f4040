"""Products and baseline hazards that the analysis implies, though its model does not state them.

Weights let the exposure's effect vary with every term, and separate subgroup models give each level its own slopes.
Values imputed without those products would have one effect and one slope throughout.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import permutations

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.estimation.design import Design
from prespec.plan.schema.model import Model, parts
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable

OUTCOMES_FOR_A_SLOPE = 10  # with fewer, a product adds more noise than it removes bias
COUNTS_FOR_A_SLOPE = 100  # in an exponent, a noisy product would extrapolate wildly
EVENTS_FOR_A_BASELINE = 25  # on average
MOST_PERIODS = 8
MOST_SLOPES = 60  # that are added, since the time grows with their square
MOST_SLOPES_FOR_OUTCOMES = 300  # where the outcome itself is imputed, and so takes on whatever is left out


def implied_products(
    analysis: Analysis, variables: Mapping[str, Variable], rows: AnalysisData, stated: Sequence[str]
) -> dict[str, bool]:
    """Those beyond the `stated` terms, and whether the rows can support each. Those with gaps have the first claim."""
    model, candidates = analysis.model, _candidates(analysis, stated)
    if not candidates:
        return {}
    candidates.sort(key=lambda term: (len(parts(term)), rows.complete(parts(term)).all()))
    design = Design.of([*stated, *candidates], variables, model.shape)
    outcome, exposure = str(model.outcome), str(model.exposure)
    outcomes, own = _outcomes(model, rows), len(design.positions(stated))
    most = MOST_SLOPES if rows.complete([outcome]).all() else MOST_SLOPES_FOR_OUTCOMES
    room = min(outcomes // OUTCOMES_FOR_A_SLOPE - own, most)
    # Without the exposure's products, imputed outcomes or arms would bias the main effect. So those are held while they
    # can be fitted at all: with two numbers for each slope, or an event for each coefficient.
    least = len(rows.labels[outcome]) - 1 if outcome in rows.labels else 2
    essential = [] if rows.complete([outcome, exposure]).all() else _crossed(exposure, model.all_terms)
    candidates.sort(key=lambda term: term not in essential)
    supported, added = dict.fromkeys(candidates, False), 0
    for term in candidates:
        slopes = len(design.columns[term])
        if added + slopes <= (outcomes // least - own if term in essential else room):
            filled = np.count_nonzero(np.nan_to_num(design.subset([term]).matrix(rows)), axis=0)
            supported[term] = bool(filled.max() >= OUTCOMES_FOR_A_SLOPE)
            added += slopes * supported[term]
    return supported


def products_of_parts(names: Sequence[str], design: Design, rows: AnalysisData) -> dict[str, list[str]]:
    """For each part of a composite outcome, the other parts' products with the design's terms, where rows allow.

    A part counts only where the others leave the composite open, so its slopes must be those of such rows.
    """
    found: dict[str, list[str]] = {name: [] for name in names}
    slopes = len(design.names)
    if (len(names) - 1) * slopes > MOST_SLOPES_FOR_OUTCOMES:
        return found
    for name, other in permutations(names, 2):
        levels = rows.by_level(other).values() if other in rows.labels else ()
        if min((_outcomes_of(name, rows.take(level)) for level in levels), default=0) >= OUTCOMES_FOR_A_SLOPE * slopes:
            found[name] += _crossed(other, list(design.terms))
    return found


def products_of_counts(outcome: str, logarithms: Sequence[str], design: Design, rows: AnalysisData) -> list[str]:
    """Those of auxiliary counts with the design's terms, which say less of a count the more of it came early."""
    slopes = len(logarithms) * len(design.names)
    if slopes > min(_outcomes_of(outcome, rows) // COUNTS_FOR_A_SLOPE, MOST_SLOPES):
        return []
    return [product for name in logarithms for product in _crossed(name, list(design.terms))]


def implied_strata(analysis: Analysis, rows: AnalysisData) -> dict[str, bool]:
    """The variables whose levels' hazards need not be in proportion, and whether the rows can support each."""
    model, effects = analysis.model, analysis.effects
    if not (effects and model.response.is_censored):
        return {}
    names = [str(model.exposure)] if effects.method == "weighted" else []
    if effects.subgroup_models == "separate":
        names += [name for name in effects.subgroups if name not in model.strata]
    strata = list(model.strata)
    for name in names:
        room = _outcomes(model, rows) // EVENTS_FOR_A_BASELINE
        if rows.complete([name]).all() and rows.groups([*strata, name]).max() < room:
            strata.append(name)
    return {name: name in strata for name in names}


def implied_periods(analysis: Analysis, rows: AnalysisData, baselines: Mapping[str, bool]) -> dict[str, list[float]]:
    """By event, the times after which its slopes may change.

    A variable with gaps cannot have baselines, since each is known only at the events of its own level. Slopes that
    change from one period to the next stand in for them.
    """
    model, effects = analysis.model, analysis.effects
    if not effects or all(baselines.values()):
        return {str(model.outcome): list(effects.periods)} if effects and effects.periods else {}
    fewest = max(EVENTS_FOR_A_BASELINE, OUTCOMES_FOR_A_SLOPE * len(model.all_terms))
    times = {name: rows[str(model.time)][rows[name] == 1] for name in (model.outcome, model.competing) if name}
    ends = {name: _ends(each, fewest, effects.horizon) for name, each in times.items() if len(each)}
    return ends if any(ends.values()) else {}


def _ends(times: Floats, fewest: int, horizon: float | None) -> list[float]:
    """Of periods with equal numbers of events, except that the nearest is moved to the horizon."""
    count = min(len(times) // fewest, MOST_PERIODS)
    if count < 2:
        return []
    shares = np.arange(1, count) / count
    ends = np.quantile(times, shares)
    if horizon and fewest / 2 <= np.count_nonzero(times <= horizon) <= len(times) - fewest / 2:
        ends[np.abs(shares - np.mean(times <= horizon)).argmin()] = horizon
    return np.unique(ends).tolist()


def _candidates(analysis: Analysis, stated: Collection[str]) -> list[str]:
    if not (effects := analysis.effects):
        return []
    terms = [term for term in analysis.model.all_terms if set(parts(term)).isdisjoint(analysis.scores)]
    if effects.method in ("weighted", "doubly_robust"):
        terms += _crossed(str(analysis.model.exposure), terms)
    if effects.subgroup_models == "separate":
        terms += [product for name in effects.subgroups for product in _crossed(name, terms)]
    found = {frozenset(parts(term)): term for term in terms if ":" in term}
    known = {frozenset(parts(term)) for term in stated}
    return [term for key, term in found.items() if key not in known]


def _crossed(name: str, terms: Sequence[str]) -> list[str]:
    return [f"{name}:{term}" for term in terms if name not in parts(term)]


def _outcomes(model: Model, rows: AnalysisData) -> int:
    """The events, the outcomes outside the commonest level, or else all that were observed."""
    name = str(model.outcome)
    return int(np.nansum(rows[name])) if model.response.is_censored else _outcomes_of(name, rows)


def _outcomes_of(name: str, rows: AnalysisData) -> int:
    seen = rows[name][~np.isnan(rows[name])]
    return len(seen) - (int(np.bincount(seen.astype(np.intp), minlength=1).max()) if name in rows.labels else 0)
