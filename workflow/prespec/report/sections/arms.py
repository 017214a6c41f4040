"""The outcome in each arm: as observed, and as the analysis estimates it."""

from collections.abc import Callable, Iterator

from prespec.families.responses import CONTINUOUS
from prespec.plan.traits import is_direct
from prespec.report import numbers
from prespec.report.blocks import Block, Column, Columns, Row, Table
from prespec.report.cohort_words import curve_name, what_risks_are
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import at_horizon, declared_scale, effect_note, effects_of, has_score_intervals
from prespec.report.sections.effects import level_weights, quantity_name
from prespec.report.sections.participants import outcome_table
from prespec.report.words import Scale, capitalised, joined
from prespec.results.data import LevelsSummary, NumericSummary
from prespec.results.effects import ArmCount, ArmMean, EffectsResult
from prespec.results.estimates import IntervalEstimate


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    """Times to an event are described with their curves, and repeated measures visit by visit."""
    if analysis.spec.model.repeated:
        return []
    described = [] if analysis.spec.model.response.is_censored else outcome_table(report, analysis)
    return [*(means_table(report, analysis) or described)]


def observed_column(analysis: AnalysisReport) -> Column:
    model = analysis.spec.model
    if analysis.binary_outcome:
        return count_column(analysis)
    if model.response is CONTINUOUS or model.has_events:
        return Column("mean (SD); N", "estimate")
    return Column("N", "count")


def observed(analysis: AnalysisReport, arm: str) -> str:
    """Under `observed_column`."""
    effects, baseline = analysis.fitted.effects, analysis.fitted.rows.baseline
    if effects and analysis.binary_outcome and arm in effects.arms:
        return counted(analysis, effects.arms[arm])
    if effects and effects.visits and len(visit := effects_of(analysis).visit) == 1:
        seen = effects.visits[visit[0]].observed
        return f"{numbers.mean_and_sd(seen[arm], next(iter(seen.values())))}; {numbers.count(seen[arm].n)}"
    levels = [group.level for group in baseline.groups]
    if arm not in levels or not baseline.outcomes:
        return numbers.DASH
    summaries = baseline.outcomes[0].summaries
    own = summaries[levels.index(arm)]
    if not isinstance(own, LevelsSummary):
        like = next(each for each in reversed(summaries) if isinstance(each, NumericSummary))
        return f"{numbers.mean_and_sd(own, like)}; {numbers.count(own.n)}"
    return numbers.fraction(own.levels[1].n, own.n) if analysis.binary_outcome else numbers.count(own.n)


def count_column(analysis: AnalysisReport) -> Column:
    """With intervals, events may recur, and so are no share of the participants."""
    if analysis.binary_outcome and not analysis.spec.model.entry:
        return Column("n/N (%)", "fraction")
    return Column("events; N" if analysis.spec.model.has_events else "N", "count")


def counted(analysis: AnalysisReport, arm: ArmCount) -> str:
    """Under `count_column`."""
    if arm.events is None:
        return numbers.count(arm.outcomes)
    if count_column(analysis).kind == "fraction":
        return numbers.fraction(arm.events, arm.outcomes)
    return f"{numbers.count(arm.events)}; {numbers.count(arm.outcomes)}"


def _has_means(analysis: AnalysisReport) -> bool:
    effects = analysis.spec.effects
    if analysis.result:
        return bool(analysis.result.effects and analysis.result.effects.means)
    if not effects or effects.measure == "location_shift":
        return False
    return bool(effects.horizon or analysis.spec.model.response.has_mean)


def means_table(report: Report, analysis: AnalysisReport) -> list[Table]:
    if not _has_means(analysis) or analysis.spec.model.repeated:
        return []
    found = analysis.result.effects if analysis.result else None
    planned = report.arms(analysis) or dict.fromkeys(side for pair in effects_of(analysis).contrasts for side in pair)
    names, columns = list(found.means if found else planned), dict(_columns(report, analysis, found))
    rows = [Row([name, *(cell(name) for cell in columns.values() if found)], pending=not found) for name in names]
    exposure = str(analysis.spec.model.exposure)
    title = report.titled(
        f"{_mean_name(analysis)}s{at_horizon(report, analysis)} by {report.label(exposure)}", analysis
    )
    notes, provenance = [joined(_notes(report, analysis))], effect_note(report, analysis)
    headings: Columns = [report.label(exposure, unit=True), *columns]
    return [Table(f"arms-{analysis.key}", title, headings, rows, notes, provenance=provenance)]


def _columns(
    report: Report, analysis: AnalysisReport, found: EffectsResult | None
) -> Iterator[tuple[Column, Callable[[str], str]]]:
    """Each with what gives its cell for an arm. Those are called only where there are results."""
    model, quantity, declared = analysis.spec.model, quantity_name(analysis), declared_scale(report, analysis)
    counts, means = (found.arms, found.means) if found else ({}, {})
    scale = Scale(quantity, quantity, False, None if declared.ratio else declared.decimals)
    scale = scale.for_column(map(_on_response, means.values()))
    if report.arms(analysis):
        kind = count_column(analysis)
        heading = f"Events,\n{kind.heading}" if analysis.binary_outcome else capitalised(kind.heading)
        yield Column(heading, kind.kind), lambda arm: counted(analysis, counts[arm])
        if model.person_time:
            time = report.variable(str(model.time))
            heading = "Total follow-up" + (f"\n({time.unit})" if time and time.unit else "")
            yield Column(heading, "count"), lambda arm: total_time(counts[arm].time)
    if model.response is CONTINUOUS and report.arms(analysis) and not analysis.is_imputed:
        seen = found.observed if found else {}
        like = next(iter(seen.values()), None)
        decimals = report.presentation.decimals.get(str(model.outcome), numbers.summary_decimals(like) if like else 1)
        yield (
            Column("Observed\nmean (SD)", "estimate", decimals),
            lambda arm: f"{numbers.fixed(seen[arm].mean, decimals)} ({numbers.fixed(seen[arm].sd, decimals)})",
        )
        yield (
            Column("Median (quartiles)", "estimate", decimals),
            lambda arm: numbers.with_interval(seen[arm].median, seen[arm].q1, seen[arm].q3, False, decimals),
        )
    elif (model.response.is_censored or model.person_time) and report.arms(analysis) and not is_direct(analysis.spec):
        crude = found.crude.means if found and found.crude else means
        yield (
            Column(f"Unadjusted\n{quantity}", "number", scale.decimals),
            lambda arm: scale.cells(_on_response(crude[arm]) if arm in crude else None)[0],
        )
    yield (
        Column(capitalised(_mean_name(analysis)), "number", scale.decimals),
        lambda arm: scale.cells(_on_response(means[arm]))[0],
    )
    if model.response is CONTINUOUS or quantity == "restricted mean":
        yield (
            Column("SE", "number"),
            lambda arm: (
                numbers.fixed(means[arm].se, (scale.decimals or 0) + 1)
                if scale.decimals is not None
                else numbers.number(means[arm].se)
            ),
        )
    yield (
        Column(f"{analysis.level} CI", "interval", scale.decimals),
        lambda arm: scale.cells(_on_response(means[arm]))[1],
    )


def _on_response(mean: ArmMean) -> IntervalEstimate:
    return mean.response or mean


def total_time(value: float | None) -> str:
    """Follow-up may be in so large a unit that whole numbers would hide it."""
    return numbers.count(value) if value is None or value >= 100 else numbers.trimmed(value, 3)


def _mean_name(analysis: AnalysisReport) -> str:
    method, quantity = effects_of(analysis).method, quantity_name(analysis)
    if method == "conditional":
        return "least-squares mean" if quantity == "mean" else f"fitted {quantity}"
    if method == "direct":
        return quantity
    return (
        "marginal mean" if (method, quantity) == ("standardised", "mean") else f"{method.replace('_', ' ')} {quantity}"
    )


def _notes(report: Report, analysis: AnalysisReport) -> Iterator[str]:
    model, effects, quantity = analysis.spec.model, effects_of(analysis), quantity_name(analysis)
    if effects.method == "conditional" and len(analysis.terms) > 1:
        yield f"Numeric terms are held at their means, and levels are averaged {level_weights(analysis)}."
    if model.random and not model.type.least_squares:
        yield f"Fitted {quantity}s are those of a cluster whose intercept is the average, not of the whole population."
    if model.within:
        yield report.say("note.counts_of_visits")
    is_score = has_score_intervals(report, analysis)
    if effects.method == "direct":
        intervals = "Wald" if quantity != "risk" else "log-log" if effects.horizon else "Clopper–Pearson exact"
        source = f"From the {curve_name(model)} curves" if effects.horizon else "As observed"
        yield f"{source}{', over all strata' if model.strata else ''}, with {intervals} intervals."
    elif quantity == "risk":
        yield f"Risks are proportions, with {'Wilson’s score intervals' if is_score else 'log-odds intervals'}."
    elif quantity == "rate":
        per = f"unit of {report.label(model.time, unit=True)}" if model.time else report.presentation.participants[0]
        yield f"Rates are events per {per}, with {'score intervals' if is_score else 'intervals on the log scale'}."
    if analysis.is_imputed:
        yield "Counts are means over the imputed data sets."
    if effects.horizon and report.arms(analysis):
        yield f"Events are counted up to {report.time(analysis, effects.horizon)}."
        if effects.method != "direct":
            yield f"Unadjusted risks are {curve_name(model)}’s."
    if effects.horizon:
        yield what_risks_are(report, model)
