"""The model's performance in the rows that it was developed on."""

from prespec.estimation.checks import check
from prespec.files import Record
from prespec.plan.schema.validation import Validation
from prespec.resampling.metrics.cohort import Cohort, of_members, validation_of
from prespec.resampling.metrics.performance import performance
from prespec.resampling.metrics.sample import Sample
from prespec.resampling.metrics.survival import Survival
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel

FEW_AT_RISK = 20


def apparent_performance(context: Context) -> Record:
    return assess_frozen(context, context.fit(), Cohort(context, context.rows), "apparent")


def assess_frozen(context: Context, fitted: FittedModel, cohort: Cohort, purpose: str, curves: bool = True) -> Record:
    """A model's performance in these rows, and that of its candidates with the same resamples for their intervals."""
    level = context.analysis.inference.level
    record = performance(cohort.assess(fitted), level, context.generator(purpose), curves)
    record |= of_members(fitted, lambda member: performance(cohort.assess(member), level, context.generator(purpose)))
    if (ended := _ended_at_horizon(cohort)) is not None:
        record["ended_at_horizon"] = performance(
            Survival(ended, cohort.assess(fitted).prediction), level, context.generator(purpose)
        )
    return record | {"unscored": cohort.unscored, "checks": _follow_up_checks(context, cohort)}


def _ended_at_horizon(cohort: Cohort) -> Sample | None:
    """Where events follow the horizon, the rows without those events, as McLernon and others score them."""
    sample, horizon = cohort.sample, cohort.horizon
    if not horizon or not sample.y[sample.time > horizon].any():
        return None
    validation = Validation(intervals=sample.validation.intervals)
    return Sample(sample.model, validation, sample.rows.replace({str(sample.model.outcome): sample.by_horizon}))


def _follow_up_checks(context: Context, cohort: Cohort) -> list[Record]:
    if not (horizon := validation_of(context).horizon):
        return []
    title, sample = "Follow-up to the horizon", cohort.sample
    if fault := sample.horizon_fault:
        return [check(title, True, fault.message)]
    reaching = sample.time >= horizon
    followed = int(reaching.sum())
    message = f"{followed:,} of {len(reaching):,} rows were still followed at the horizon."
    return [check(title, followed < FEW_AT_RISK, message)]
