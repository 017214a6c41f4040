"""Validation of the frozen model in other data."""

from dataclasses import replace

import numpy as np

from prespec.data.describe import describe_rows
from prespec.data.population import analysis_rows
from prespec.data.rows import Floats, Rows
from prespec.data.table import Table
from prespec.errors import FitFailure, Refusal
from prespec.files import Record
from prespec.models.checks import some_of
from prespec.models.design import Design
from prespec.models.families.bind import offset_of
from prespec.models.fitting import fit_regression
from prespec.plan.needs import row_variables
from prespec.plan.wording import quoted
from prespec.resampling.apparent import assess_frozen
from prespec.resampling.case_mix import compare_case_mix, count_overlap, overlap_check, range_check
from prespec.resampling.metrics.assessment import Assessment, attempt
from prespec.resampling.metrics.cohort import Cohort, validation_of
from prespec.resampling.metrics.performance import performance
from prespec.strategy.context import Context

PREDICTOR = "(linear predictor)"
_DEFAULT_LEVELS = ("0", "1")


def validate_externally(context: Context, development: Table, external: Table) -> Record:
    plan, analysis, name = context.plan, context.analysis, external.name
    rows = _coded_as_development(context, analysis_rows(external, plan, analysis), name)
    cohort = Cohort(context, rows)
    if not len(cohort.rows):
        raise FitFailure("no rows", f"No row of {name} is in the population and has all that the model needs.")
    learnt = context.learn()
    try:
        assessment = cohort.assess(learnt)
    except FitFailure as failure:
        raise Refusal(f"data.{name}: {failure} Exclude those rows with this data set's `population`.") from None

    record = assess_frozen(context, learnt, cohort, "external")
    described = describe_rows(external, plan, analysis)
    case_mix, shared = (
        compare_case_mix(context, development, described, rows),
        count_overlap(context, development, external),
    )
    record["checks"] += [overlap_check(shared), range_check(case_mix, len(rows))]
    developed = Cohort(context, context.rows).assess(learnt)
    record |= {
        "rows": {key: described[key] for key in ("flow", "missing")},
        "shared_ids": shared,
        "case_mix": case_mix,
        "outcomes": {"development": _outcomes(developed), "external": _outcomes(assessment)},
        "subgroups": [_subgroups(context, cohort, assessment, each) for each in validation_of(context).subgroups],
    }
    if validation_of(context).recalibrate:
        record["recalibration"] = _recalibrated(context, cohort, assessment)
    return record


def _coded_as_development(context: Context, rows: Rows, data_set: str) -> Rows:
    """Each file numbers its own levels, so the model's variables are matched by label."""
    plan, analysis = context.plan, context.analysis
    modelled = row_variables(plan, analysis.model_copy(update={"validation": None}), data_set)
    columns, labels = {}, dict(rows.labels)
    for name in modelled:
        if name == analysis.model.cluster and name not in analysis.model.strata:
            continue
        if (name in labels) != (name in context.rows.labels):
            types = (plan.variables_of(each)[name].type for each in (data_set, str(plan.development)))
            raise Refusal(
                f"data.{data_set}: {name} is {' here and '.join(types)} in the development data. "
                f"Give it the same type under data.{data_set}.variables, deriving it with `from` if need be."
            )
        if name in labels:
            columns[name], labels[name] = _recoded(name, context.rows, rows, data_set), context.rows.labels[name]
    return replace(rows.replace(columns), labels=labels)


def _recoded(name: str, development: Rows, rows: Rows, data_set: str) -> Floats:
    known, own = development.labels[name], rows.labels[name]
    # A binary that is left as 0 and 1 has the event second, as every binary does.
    by_position = len(known) == len(own) == 2 and _DEFAULT_LEVELS in (known, own) and not set(known) & set(own)
    codes = {label: at for at, label in enumerate(own if by_position else known)}
    recoded = np.array([*(codes.get(label, -1) for label in own), np.nan])[
        np.nan_to_num(rows[name], nan=len(own)).astype(np.intp)
    ]
    unseen = ~np.isnan(recoded) & ~np.isin(recoded, development[name])
    if unseen.any():
        levels = [quoted(own[int(code)]) for code in np.unique(rows[name][unseen])]
        raise Refusal(
            f"data.{data_set}: {name} is {some_of(levels)} in {unseen.sum():,} of the rows, which it never is in the "
            f"development rows, so the model cannot predict for them. Give each level the label of one that "
            f"development has, under data.{data_set}.variables, or exclude the rows with data.{data_set}.population."
        )
    return recoded


def _outcomes(assessment: Assessment) -> Record:
    """The outcome beside the predictions. The spread of the linear predictor sums up the case mix."""
    sample, linear, plotted = assessment.sample, assessment.prediction.linear_predictor, assessment.plotted
    means = {"observed": lambda: plotted.sample.observed, "predicted": lambda: plotted.sample.mean(plotted.expected)}
    found = {key: attempt(mean) for key, mean in means.items()}
    record = {key: None if isinstance(value, str) else value for key, value in found.items()}
    predictor = {"mean": float(linear.mean()), "sd": float(linear.std(ddof=1))} if len(linear) > 1 else {}
    return record | {"n": len(sample.rows), "events": sample.events, "linear_predictor": predictor}


def _subgroups(context: Context, cohort: Cohort, assessment: Assessment, name: str) -> Record:
    values, level = cohort.rows[name], context.analysis.inference.level
    levels = [
        {"level": label} | performance(assessment.take(values == at), level, context.generator(f"subgroup {name}", at))
        for at, label in enumerate(cohort.rows.labels[name])
    ]
    return {"variable": name, "missing": int(np.isnan(values).sum()), "levels": levels}


def _recalibrated(context: Context, cohort: Cohort, assessment: Assessment) -> Record:
    """The model's own family, refitted on its linear predictor. Its performance in these rows is apparent."""
    model, linear = context.analysis.model, assessment.prediction.linear_predictor
    offset = offset_of(model, cohort.rows)
    rows = cohort.sample.rows.replace({PREDICTOR: linear if offset is None else linear - offset})
    try:
        updated = fit_regression(
            model.model_copy(update={"on_separation": "stop"}), Design.of([PREDICTOR], {}, {}), rows
        )
    except FitFailure as failure:
        return {"failure": {"cause": failure.cause, "message": failure.message}}
    horizon = cohort.horizon if cohort.horizon and rows[str(model.time)].max() >= cohort.horizon else None
    baselines = [
        {"stratum": each.stratum, "survival": float(np.exp(-each.at(horizon)))} for each in updated.baselines if horizon
    ]
    rng = context.generator("external")
    return {
        "slope": float(updated.slopes[0]),
        "own": updated.own,
        "centre": updated.centre,
        "baselines": baselines,
        "performance": performance(
            cohort.beside(updated.predict(rows, horizon)), context.analysis.inference.level, rng
        ),
    }
