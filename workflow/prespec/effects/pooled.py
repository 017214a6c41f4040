"""The effects of one complete data set, or of several completed ones pooled by Rubin's rules, as results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.effects.analyse import EffectEstimates
from prespec.effects.arms import effects_of, measure_of
from prespec.effects.by_visit import VisitEstimates
from prespec.effects.effective_size import homogeneity_statistic
from prespec.effects.estimates import Estimates, Key
from prespec.effects.intervals import with_intervals
from prespec.effects.subgroups import SubgroupEstimates
from prespec.imputation.rubin import averaging_excess, covariance_root, pool, pooled_test
from prespec.plan.schema.effects import Pair, contrast_name
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import has_wald_contrasts
from prespec.results.base import Failure
from prespec.results.effects import (
    ArmCount,
    CrudeEffects,
    EffectsResult,
    MeansAndContrasts,
    SubgroupEffects,
    SubgroupLevel,
    VisitEffects,
)
from prespec.results.estimates import JointTest

NO_TEST = JointTest(statistic=None, df=None, p=None)


def effects_result(analysis: Analysis, each: Sequence[EffectEstimates]) -> EffectsResult:
    """Pools the effects of each data set. Counts are their means, and diagnostics are those of the first."""
    first, crude, main = each[0], None, pool_estimates([one.main for one in each])
    if first.crude:
        pooled = pool_estimates([one.crude for one in each if one.crude])
        crude = CrudeEffects.of_parts(with_intervals(analysis, pooled, is_main=False), failure=pooled.failure)
    visits, average = _by_visit(analysis, [one.visits for one in each if one.visits])
    return EffectsResult.of_parts(
        with_intervals(analysis, main),
        method=effects_of(analysis).method,
        measure=measure_of(analysis),
        arms=_mean_counts([one.arms for one in each]),
        observed=first.observed,
        survival=first.survival,
        crude=crude,
        correlations=_correlations(analysis, main) if has_wald_contrasts(analysis) else {},
        visits=visits,
        average=average,
        weighting=first.weighting,
        subgroups={name: _subgroup(analysis, [one.subgroups[name] for one in each]) for name in first.subgroups},
        periods=_subgroup(analysis, [one.periods for one in each if one.periods]) if first.periods else None,
    )


def _correlations(analysis: Analysis, estimates: Estimates) -> dict[str, dict[str, float]]:
    keys = [Key(pair, measure_of(analysis)) for pair in effects_of(analysis).contrasts]
    keys = [key for key in keys if estimates.is_finite(key) and estimates.summary(key)[1] > 0]
    names, correlations = [contrast_name((key.arms[0], key.arms[1])) for key in keys], estimates.correlations(keys)
    return {
        name: dict(zip(names[at + 1 :], correlations[at, at + 1 :], strict=True)) for at, name in enumerate(names[:-1])
    }


def _by_visit(
    analysis: Analysis, each: Sequence[VisitEstimates]
) -> tuple[dict[str, VisitEffects], MeansAndContrasts | None]:
    """At each visit, and averaged over them."""
    if not each:
        return {}, None

    def pooled(estimates: Iterable[Estimates]) -> MeansAndContrasts:
        return with_intervals(analysis, pool_estimates(list(estimates)), is_main=False)

    visits = {
        visit: VisitEffects.of_parts(pooled(one.each[visit] for one in each), observed=observed)
        for visit, observed in each[0].observed.items()
    }
    return visits, pooled(one.average for one in each)


def pool_estimates(each: Sequence[Estimates]) -> Estimates:
    """What one data set fails to estimate has no estimate."""
    if len(each) == 1:
        return each[0]
    keys = [key for key in each[0].keys if all(key in one.position for one in each)]
    failure = _first_failure(one.failure for one in each)
    if not keys:
        return Estimates(each[0].contents, failure=failure)
    values, within = _stacked(each, keys)
    complete_df = np.mean([[one.df[one.position[key]] for key in keys] for one in each], axis=0)
    unsteadied = np.array([one.of(keys)[0] for one in each])
    pooled = [
        pool(values[:, at], within[at, at], float(df)).allowing_for(unsteadied[:, at])
        for at, df in enumerate(complete_df)
    ]
    return replace(
        each[0],
        keys=tuple(keys),
        values=values.mean(axis=0),
        covariance=within + (1 + 1 / len(each)) * np.cov(values, rowvar=False),
        # A ratio with no estimate in some data set may still have a score interval, from the pooled risks.
        df=np.where(np.isfinite(values).all(axis=0), [one.df for one in pooled], complete_df),
        profiles={},
        pooled=dict(zip(keys, pooled, strict=True)),
        failure=failure,
    )


def _stacked(each: Sequence[Estimates], keys: Sequence[Key]) -> tuple[Floats, Floats]:
    """The values, data sets by keys, and their mean covariance, as Rubin's rules are to take them."""
    found, covariances = zip(*(one.of(keys) for one in each), strict=True)
    values, within = np.array(found), np.mean(covariances, axis=0)
    if excess := [one.excess[[one.position[key] for key in keys]] for one in each if one.excess is not None]:
        return averaging_excess(values, np.array(excess), within)
    return values, within


def _subgroup(analysis: Analysis, each: Sequence[SubgroupEstimates]) -> SubgroupEffects:
    first, pooled = each[0], pool_estimates([one.estimates for one in each])
    levels = {
        label: SubgroupLevel.of_parts(
            with_intervals(analysis, pooled, label, is_main=False),
            n=round(fmean(one.sizes[label] for one in each)),
            arms=_mean_counts([one.arms[label] for one in each]),
            balance=first.balance.get(label),
            failure=_first_failure(one.failures.get(label) for one in each),
        )
        for label in first.sizes
    }
    tests = {contrast_name(pair): _interaction(pair, each, pooled) for pair in effects_of(analysis).contrasts}
    return SubgroupEffects(
        levels=levels, interaction=tests, missing=first.missing, check=first.check, failure=pooled.failure
    )


def _interaction(pair: Pair, each: Sequence[SubgroupEstimates], pooled: Estimates) -> JointTest:
    """The test that the contrast is the same at every level at which it has an estimate."""
    keys = [key for key in pooled.keys if key.arms == pair and pooled.is_finite(key)]
    if len(keys) < 2:
        return NO_TEST
    interaction, differences = each[0].interactions[pair], np.diff(np.eye(len(keys)), axis=0)
    if len(each) > 1:
        values, within = _stacked([one.estimates for one in each], keys)
        return pooled_test(
            values @ differences.T, covariance_root(differences @ within @ differences.T), interaction.df
        )
    if interaction.profile:
        return interaction.profile
    if (statistic := homogeneity_statistic(pooled, keys)) is not None:
        return interaction.test(statistic).replace(test="score")
    values, covariance = pooled.of(keys)
    values, covariance = differences @ values, differences @ covariance @ differences.T
    if np.linalg.matrix_rank(covariance, rtol=1e-12, hermitian=True) < len(values):
        return NO_TEST
    return interaction.test(float(values @ np.linalg.solve(covariance, values))).replace(test="wald")


def _mean_counts(each: Sequence[dict[str, ArmCount]]) -> dict[str, ArmCount]:
    """Imputed outcomes, arms and subgroups are counted differently in each data set."""
    return {
        arm: ArmCount(
            n=round(fmean(one[arm].n for one in each)),
            events=None if first.events is None else round(fmean(one[arm].events or 0 for one in each)),
            time=None if first.time is None else fmean(one[arm].time or 0 for one in each),
            visits=None if first.visits is None else round(fmean(one[arm].outcomes for one in each)),
        )
        for arm, first in each[0].items()
    }


def _first_failure(each: Iterable[Failure | None]) -> Failure | None:
    """The first failure, with its imputation named, since the counts beside it are means."""
    failures = list(each)
    for number, failure in enumerate(failures, 1):
        if failure and len(failures) > 1:
            return failure.replace(message=f"Imputation {number} of {len(failures)} gave none. {failure.message}")
    return failures[0]
