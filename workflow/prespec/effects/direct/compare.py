"""Each arm's observed outcome, and its comparisons with the others. A new measure is a case of both functions."""

import math

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.disclosure import SMALLEST_GROUP
from prespec.effects.arms import Arms, Comparison, effects_of, measure_of, measures_of
from prespec.effects.direct import survival
from prespec.effects.direct.ranks import RankSum
from prespec.effects.direct.strata import Stratum, check_strata, compared_strata
from prespec.effects.direct.tables import TwoByTwoTables, clopper_pearson
from prespec.effects.horizon import require_horizon
from prespec.effects.intervals import bounded_limits
from prespec.errors import FitFailure
from prespec.estimation.levels import require_exposure_levels
from prespec.estimation.wald import FixedDf, critical_value
from prespec.families.responses import Measure
from prespec.plan.schema.effects import Pair
from prespec.plan.schema.plan import Analysis
from prespec.plan.wording import listed

NO_COMPARISON = Comparison(math.nan, math.nan)


def compare_directly(analysis: Analysis, rows: AnalysisData) -> Arms:
    """An arm's own value is that of all its rows, whatever the strata."""
    model, effects, exposure = analysis.model, effects_of(analysis), str(analysis.model.exposure)
    require_exposure_levels(model, rows)
    arms = {label: rows.take(in_arm) for label, in_arm in rows.by_level(exposure).items()}
    few = [label for label, arm in arms.items() if len(arm) < SMALLEST_GROUP]
    if few and effects.measure == "rmst_difference":
        raise FitFailure(
            "too few rows",
            f"The arm ‘{few[0]}’ has fewer than {SMALLEST_GROUP} rows, so its restricted mean would have no valid "
            "standard error, and could be someone's own time. Merge levels, or compare risks.",
        )
    if effects.horizon:
        require_horizon(analysis, rows)
    comparisons: dict[tuple[Pair, Measure], Comparison] = {}
    for pair in effects.contrasts:
        strata, whole = compared_strata(analysis, rows, pair), Stratum(arms[pair[0]], arms[pair[1]])
        for measure in measures_of(analysis, rows):
            found = _compare(analysis, measure, strata, whole) if strata else NO_COMPARISON
            is_wald = effects.interval == "wald" and math.isfinite(found.estimate)
            comparisons[pair, measure] = found._replace(inverted=None) if is_wald else found
    if all(each is NO_COMPARISON for each in comparisons.values()):
        raise FitFailure(
            "no stratum with both arms",
            f"No stratum of {listed(model.strata)} has both arms of a comparison. Use fewer strata, or other ones.",
        )
    values, errors, lows, highs = np.array([_describe(analysis, arm) for arm in arms.values()]).T
    return Arms(
        values[None],
        np.diag(errors)[None],
        FixedDf(math.inf),
        on_link_scale=False,
        limits=list(zip(lows, highs, strict=True)),
        comparisons=[comparisons],
        checks=list(check_strata(analysis, rows)),
    )


def _describe(analysis: Analysis, arm: AnalysisData) -> tuple[float, float, float, float]:
    """Its value, standard error and limits."""
    model, level, horizon = analysis.model, analysis.inference.level, effects_of(analysis).horizon
    outcome, measure = arm[str(model.outcome)], measure_of(analysis)
    match measure, horizon:
        case "risk_difference" | "risk_ratio" | "odds_ratio", None:
            risk = float(outcome.mean())
            return risk, math.sqrt(risk * (1 - risk) / len(arm)), *clopper_pearson(outcome.sum(), len(arm), level)
        case "risk_difference", float(time):
            risk, se, _ = survival.risk_by(time, model, arm)
            return risk, se, *survival.risk_limits(time, model, arm, level)
        case "rmst_difference", float(time):
            mean, variance = survival.restricted_mean(time, model, arm)
            half_width = critical_value(math.inf, level) * math.sqrt(variance) or math.nan
            if effects_of(analysis).interval == "wald":
                return mean, math.sqrt(variance), mean - half_width, mean + half_width
            # With few events, the share of the horizon that is lost is skewed as a risk is.
            low, high = bounded_limits("risk_difference", mean / time, half_width / time)
            return mean, math.sqrt(variance), time * low, time * high
        case "location_shift", None:
            return float(np.median(outcome)), 1.0, math.nan, math.nan  # never reported
    raise AssertionError(f"`check` accepts no direct {measure} like this.")


def _compare(analysis: Analysis, measure: Measure, strata: list[Stratum], whole: Stratum) -> Comparison:
    model, outcome, horizon = analysis.model, str(analysis.model.outcome), effects_of(analysis).horizon
    match measure, horizon:
        case "risk_difference", None:
            return TwoByTwoTables.of(strata, outcome).risk_difference()
        case "risk_ratio", None:
            return TwoByTwoTables.of(strata, outcome).risk_ratio()
        case "odds_ratio", None:
            return TwoByTwoTables.of(strata, outcome).odds_ratio()
        case "risk_difference", float(time):
            return survival.risk_difference(time, model, strata)
        case "rmst_difference", float(time):
            return survival.rmst_difference(time, model, strata, whole)
        case "location_shift", None:
            return RankSum.of(strata, outcome).hodges_lehmann()
    raise AssertionError(f"`check` accepts no direct {measure} like this.")
