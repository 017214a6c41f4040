"""Cautions about the effects themselves, beyond those about the model."""

from collections.abc import Iterator, Sequence

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.effects.arms import Arms, arms_of, differences_of, effects_of
from prespec.effects.horizon import check_follow_up
from prespec.effects.observed import count_arms
from prespec.effects.propensity import missing_arm
from prespec.errors import FitFailure
from prespec.estimation.checks import some_of
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Check

SMALL_ARM = 30
FEW_EVENTS = 10


def check_effects(analysis: Analysis, terms: Sequence[str], rows: AnalysisData) -> Iterator[Check]:
    effects = effects_of(analysis)
    if effects.horizon:
        yield check_follow_up(analysis, rows)
    if analysis.model.exposure not in rows.labels:
        yield _check_range(analysis, rows)
    elif effects.method != "conditional":
        if effects.interval == "wald":
            yield _check_size(analysis, rows)
        within = (*terms, *analysis.model.strata)
        if effects.method != "direct" and (gap := missing_arm(str(analysis.model.exposure), within, rows)):
            yield Check.of("Positivity", True, f"The model alone speaks for some people’s outcomes, as {gap}.")


def require_errors(analysis: Analysis, rows: AnalysisData, arms: Arms) -> None:
    """Raises FitFailure where a single cluster or row decides every contrast, so that none has a standard error."""
    if np.isnan(arms.reference.df(differences_of(analysis, rows))).all():
        raise without_errors(analysis)


def without_errors(analysis: Analysis) -> FitFailure:
    cluster = analysis.model.cluster
    unit = f"cluster of {cluster}" if cluster else "row"
    return FitFailure(
        f"too few {'clusters' if cluster else 'rows'}",
        f"The effect has no valid standard error: one side of the comparison rests on a single {unit}. Each arm "
        "needs at least two. Merge levels, or remove terms.",
    )


def _check_range(analysis: Analysis, rows: AnalysisData) -> Check:
    seen = rows[str(analysis.model.exposure)]
    beyond = [name for name, value in arms_of(analysis, rows).items() if not seen.min() <= value <= seen.max()]
    message = "The values that are compared lie within the exposure’s observed range."
    if beyond:
        message = f"The exposure’s observed range does not reach {some_of(beyond)}, so the contrasts extrapolate."
    return Check.of("Range of the contrasts", bool(beyond), message)


def _check_size(analysis: Analysis, rows: AnalysisData) -> Check:
    counts = count_arms(analysis, rows).items()
    small = [
        f"‘{arm}’"
        for arm, count in counts
        if count.n < SMALL_ARM or (count.events is not None and count.events < FEW_EVENTS)
    ]
    events = f" and {FEW_EVENTS} events" if analysis.model.has_events else ""
    message = f"Every arm has at least {SMALL_ARM} participants{events}."
    if small:
        message = (
            f"Wald’s intervals need about {SMALL_ARM} participants{events} in each arm. There are fewer "
            f"in {some_of(small)}, so the intervals may be too narrow."
        )
    return Check.of("Size of the arms", bool(small), message)
