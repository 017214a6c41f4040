"""Validation of the frozen model in other data."""

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.data.describe import describe_rows
from prespec.data.population import analysis_rows
from prespec.data.table import DataTable
from prespec.disclosure import SMALLEST_GROUP
from prespec.errors import FitFailure, Refusal
from prespec.estimation.bind import offset_of
from prespec.estimation.checks import some_of
from prespec.estimation.design import Design
from prespec.estimation.fitting import fit_regression
from prespec.files import Record
from prespec.plan.wording import quoted
from prespec.resampling.apparent import assess_frozen
from prespec.resampling.case_mix import compare_case_mix, count_overlap, overlap_check, range_check
from prespec.resampling.metrics.assessment import Assessment, attempt
from prespec.resampling.metrics.cohort import Cohort, validation_of
from prespec.resampling.metrics.performance import performance
from prespec.strategy.context import Context

PREDICTOR = "(linear predictor)"


def validate_externally(context: Context, development: DataTable, external: DataTable) -> Record:
    plan, analysis, name = context.plan, context.analysis, external.name
    rows = analysis_rows(external, plan, analysis)
    _refuse_unseen_levels(context, rows, name)
    cohort = Cohort(context, rows, name)
    if not len(cohort.rows):
        raise FitFailure("no rows", f"No row of {name} is in the population and has all that the model needs.")
    fitted = context.fit()
    try:
        assessment = cohort.assess(fitted)
    except FitFailure as failure:
        raise Refusal(f"data.{name}: {failure} Exclude those rows with this data set's `population`.") from None

    record = assess_frozen(context, fitted, cohort, "external")
    described = describe_rows(external, plan, analysis).model_dump()
    case_mix, shared = (
        compare_case_mix(context, development, described, rows),
        count_overlap(context, development, external),
    )
    record["checks"] += [overlap_check(shared), range_check(case_mix, len(rows))]
    developed = Cohort(context, context.rows).assess(fitted)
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


def _refuse_unseen_levels(context: Context, rows: AnalysisData, data_set: str) -> None:
    """Declared is not enough: a penalised fit gives a level with no rows the reference's prediction."""
    analysis, development = context.analysis, context.rows
    inputs = (*analysis.model.predictors, *analysis.model.strata)
    for name in (name for name in inputs if name in development.labels):
        seen = set(_levels(development, name))
        if unseen := [quoted(label) for label in _levels(rows, name) if label not in seen]:
            raise Refusal(
                f"data.{data_set}: {name} has rows with {some_of(unseen)}, which no development row has, so the model "
                "cannot predict for them. Merge levels with `from`, or exclude those rows with "
                f"data.{data_set}.population."
            )


def _levels(rows: AnalysisData, name: str) -> list[str]:
    return [rows.label(name, code) for code in np.unique(rows[name]) if not np.isnan(code)]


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
        return {"failure": failure.record()}
    horizon = cohort.horizon if cohort.horizon and rows[str(model.time)].max() >= cohort.horizon else None
    # A tiny stratum's baseline would give away its rows' own predictors.
    sizes = np.bincount(rows.groups(model.strata))
    baselines = [
        {"stratum": each.stratum, "survival": float(np.exp(-each.at(horizon)))}
        for each, size in zip(updated.baselines, sizes, strict=False)
        if horizon and size >= SMALLEST_GROUP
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
