"""The participant flow, the missing values and the baseline table of an analysis."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from prespec.data.analysis_data import Floats, Mask
from prespec.data.intercurrent import OBSERVED, count_events
from prespec.data.population import analysed, conditions, population, required_variables, resampling_groups
from prespec.data.records import analysis_table, without_record
from prespec.data.table import DataTable
from prespec.plan.imputation import composite_parts
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.variables import Filter
from prespec.plan.used_variables import row_variables
from prespec.results.data import (
    BaselineGroup,
    BaselineTable,
    BaselineVariable,
    FilterStep,
    LevelCount,
    LevelsSummary,
    MissingCount,
    NumericSummary,
    ParticipantFlow,
    RowsSummary,
)


def describe_rows(table: DataTable, plan: Plan, analysis: Analysis) -> RowsSummary:
    """Every count is of participants, also where they have several rows."""
    table, plan = analysis_table(table, plan, analysis), plan.with_records(analysis.records)
    eligible, kept = population(table, plan, analysis), analysed(table, plan, analysis)
    return RowsSummary(
        flow=_flow(table, plan, analysis, kept),
        missing=tuple(_missing(table, plan, analysis, eligible)),
        baseline=_baseline(table, plan, analysis, _first_rows(table, analysis, kept)),
        intercurrent=count_events(table, analysis, eligible),
    )


def _first_rows(table: DataTable, analysis: Analysis, rows: Mask) -> Mask:
    """One of these rows for each participant who has any: of intervals or visits, the earliest."""
    if table.participant is None:
        return rows
    at, first = np.flatnonzero(rows), np.zeros(len(table), dtype=bool)
    if order := analysis.model.entry or analysis.model.occasion:
        at = at[np.argsort(table.columns[order][at], kind="stable")]
    first[at[np.unique(table.participant[at], return_index=True)[1]]] = True
    return first | (rows & (table.participant < 0))  # A row with no id may be anyone's.


def _count(table: DataTable, rows: Mask) -> int:
    if table.participant is None:
        return int(rows.sum())
    whose = table.participant[rows]
    return int(np.count_nonzero(np.bincount(whose[whose >= 0])) + np.count_nonzero(whose < 0))


def _flow(table: DataTable, plan: Plan, analysis: Analysis, kept: Mask) -> ParticipantFlow:
    among = partial(_flow_among, table, analysis, list(conditions(table, plan, analysis)), kept)
    whole, exposure = among(np.ones(len(table), dtype=bool)), analysis.model.exposure or ""
    variable = plan.variables_of(table.name).get(exposure)
    levels = enumerate(table.labels[exposure] if variable and variable.levels else ())
    arms = {label: among(table.columns[exposure] == at) for at, label in levels}
    # An exposure that changes within participants does not divide them into arms.
    return whole.replace(arms=arms) if sum(each.read for each in arms.values()) <= whole.read else whole


def _flow_among(
    table: DataTable, analysis: Analysis, rules: Iterable[tuple[Filter, Floats]], kept: Mask, members: Mask
) -> ParticipantFlow:
    count, remaining, kept = partial(_count, table), members.copy(), kept & members
    read, steps = count(remaining), []
    for rule, met in rules:
        before, possible = count(remaining), count(remaining & (met != 0))
        remaining &= met == 1
        left = count(remaining)
        steps.append(
            FilterStep(
                keep=rule.keep, reason=rule.reason, removed=before - possible, missing=possible - left, remaining=left
            )
        )
    return ParticipantFlow(
        read=read,
        filters=tuple(steps),
        population=count(remaining),
        without_record=count(remaining & without_record(table)),
        incomplete=count(remaining) - count(kept),
        analysed=count(kept),
        rows=int(kept.sum()) if analysis.model.has_several_rows else None,
    )


def lacking(table: DataTable, plan: Plan, analysis: Analysis, name: str) -> Mask:
    """The rows with no value. A visit does not lack an outcome that was set aside, nor exist without a record."""
    if not analysis.model.occasion:
        return np.isnan(table.columns[name])
    values = table.columns[OBSERVED if analysis.intercurrent and name == analysis.model.outcome else name]
    is_recorded = analysis.records is not None and name in plan.data[analysis.records.source].variables
    return np.isnan(values) & ~(without_record(table) & is_recorded)


def _missing(table: DataTable, plan: Plan, analysis: Analysis, eligible: Mask) -> Iterator[MissingCount]:
    required, size = required_variables(plan, analysis, table.name), max(_count(table, eligible), 1)
    for name in row_variables(plan, analysis, table.name):
        if analysis.imputes_visits and name in (analysis.model.outcome, analysis.model.visit):
            continue  # a missed visit may have no row, so the fit counts them
        count = _count(table, lacking(table, plan, analysis, name) & eligible)
        yield MissingCount(variable=name, missing=count, share=count / size, drops_row=name in required)


def _baseline(table: DataTable, plan: Plan, analysis: Analysis, kept: Mask) -> BaselineTable:
    """Of the participants analysed, as observed: by exposure where that has levels, and then all together."""
    model, variables = analysis.model, plan.variables_of(table.name)
    by = model.exposure if model.exposure in variables and variables[model.exposure].levels else None
    if by and model.entry and len(np.unique(table.columns[by][kept])) < 2:
        by = None  # an exposure that changes, and that everyone begins alike
    groups: list[tuple[str | None, Mask]] = [(None, kept)]
    if by:
        groups[:0] = [(label, kept & (table.columns[by] == at)) for at, label in enumerate(table.labels[by])]
    apart = {
        by,
        model.outcome,
        model.time,
        model.competing,
        model.occasion,
        model.grouping,
        *resampling_groups(analysis),
    }
    # A stratum's number is a name, perhaps a person's, and its quartiles would show some.
    apart.update(name for name in model.strata if not variables[name].levels)
    apart.update(composite_parts(str(model.outcome), variables))

    survey = plan.data[table.name].survey
    weights = table.columns[survey.weights] if survey else None

    def described(names: Iterable[str | None]) -> tuple[BaselineVariable, ...]:
        return tuple(
            BaselineVariable(variable=name, summaries=tuple(_summary(table, name, rows, weights) for _, rows in groups))
            for name in names
            if name and variables[name].type not in ("text", "date")
        )

    return BaselineTable(
        by=by,
        groups=tuple(BaselineGroup(level=label, n=int(rows.sum())) for label, rows in groups),
        variables=described(name for name in row_variables(plan, analysis, table.name) if name not in apart),
        outcomes=() if model.has_several_rows else described((model.outcome, model.time)),
    )


def _summary(table: DataTable, name: str, rows: Mask, weights: Floats | None) -> LevelsSummary | NumericSummary:
    values, own = table.columns[name][rows], None if weights is None else weights[rows]
    return levels_summary(values, table.labels[name], own) if name in table.labels else numeric_summary(values, own)


def levels_summary(values: Floats, labels: tuple[str, ...], weights: Floats | None = None) -> LevelsSummary:
    """Sampling weights change the shares, and never the counts."""
    is_seen = ~np.isnan(values)
    seen = values[is_seen].astype(np.intp)
    counts = np.bincount(seen, minlength=len(labels)).tolist()
    totals = np.bincount(seen, None if weights is None else weights[is_seen], len(labels))
    levels = (
        LevelCount(level=label, n=count, share=float(total / totals.sum()) if len(seen) else None)
        for label, count, total in zip(labels, counts, totals, strict=True)
    )
    return LevelsSummary(n=len(seen), missing=len(values) - len(seen), levels=tuple(levels))


def mean_and_sd(values: Floats, weights: Floats | None) -> tuple[float, float]:
    """Of those that are not missing. With sampling weights they are the population's, as R's svymean and svyvar."""
    if weights is None:
        return float(np.nanmean(values)), float(np.nanstd(values, ddof=1))
    seen, own = values[~np.isnan(values)], weights[~np.isnan(values)]
    mean = np.average(seen, weights=own)
    return float(mean), float(np.sqrt(np.average((seen - mean) ** 2, weights=own) * len(seen) / (len(seen) - 1)))


def _quartiles(values: Floats, weights: Floats | None) -> list[float]:
    """Type 2: the least value that reaches the share, averaged with the next if it does so exactly."""
    shares = np.array([0.25, 0.5, 0.75])
    if weights is None:
        return np.quantile(values, shares, method="averaged_inverted_cdf").tolist()
    order = values.argsort()
    reached = weights[order].cumsum() / weights.sum()
    below, above = (values[order][np.searchsorted(reached, shares + slack)] for slack in (-1e-12, 1e-12))
    return ((below + above) / 2).tolist()


def numeric_summary(values: Floats, weights: Floats | None = None) -> NumericSummary:
    seen = values[~np.isnan(values)]
    n, missing = len(seen), len(values) - len(seen)
    own = None if weights is None else weights[~np.isnan(values)]
    # The summary of one value is a patient's own, as is every median of one who has most of the weight.
    if n < 2 or (own is not None and 2 * own.max() > own.sum()):
        return NumericSummary(n=n, missing=missing, mean=None, sd=None, q1=None, median=None, q3=None)
    q1, median, q3 = _quartiles(seen, own)
    mean, sd = mean_and_sd(values, weights)
    return NumericSummary(n=n, missing=missing, mean=mean, sd=sd, q1=q1, median=median, q3=q3)
