"""Predictions from a model file for the rows of a data file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, Index
from prespec.data.files import DataFile
from prespec.data.findings import Findings
from prespec.data.load import load_table
from prespec.data.missing_codes import codes_for_text
from prespec.data.table import DataTable
from prespec.data.wording import counted, row_list
from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.names import NEUTRAL
from prespec.errors import FitFailure, Refusal
from prespec.plan.schema.data import DataSet
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.wording import listed, quoted
from prespec.prediction.restore import inputs_of, restore
from prespec.results.prediction import ExportedBaseline, ExportedModel

_WHOLE_MODEL = "The model in the run's private folder has the whole baseline."


@dataclass(frozen=True)
class Predicted:
    """One entry for each row of the file, in its order."""

    rows: Index  # as the user's own program numbers them
    ids: list[str] | None
    columns: dict[str, Floats]  # NaN where a row is incomplete
    missing: list[list[str]]  # the inputs that each row lacks
    tolerated: list[str]


def predict_file(stored: ExportedModel, source: DataSet, horizon: float | None) -> Predicted:
    file = DataFile.open(source, Path(), [stored.id] if stored.id else [])
    ids = file.find(stored.id, Findings(source.path)) if stored.id else None
    inputs, numbers = inputs_of(stored), file.sheet.rows
    stored, notes = _settle_na(stored, file)
    table = _load(stored, source, inputs)
    # A model with no terms has no inputs, and still needs to know how many rows there are.
    rows = AnalysisData.of({"the row": numbers} | {name: table.columns[name] for name in inputs}, table.labels)
    _refuse_unseen(stored, rows, numbers)
    complete = rows.complete(inputs)
    notes += table.summary.tolerated
    if horizon is not None and stored.on_grid:
        stored = _at_horizon(stored, rows.take(complete), horizon, notes)
    try:
        with np.errstate(over="ignore"):
            linear_predictor, expected = restore(stored)(rows.take(complete), horizon)
    except FitFailure as failure:
        raise Refusal(f"{failure.message} It has no baseline survival there. Remove those rows.") from None
    if horizon is not None:
        _refuse_beyond_follow_up(stored, rows.take(complete), horizon)
        _refuse_before_events(stored, horizon)
    found = {"linear_predictor": linear_predictor}
    if expected is not None and stored.response.predicts == "distribution":
        found |= {f"probability[{level}]": expected[:, at] for at, level in enumerate(stored.outcome_levels)}
    elif expected is not None:
        found["prediction"] = expected
    columns = {name: np.full(len(rows), np.nan) for name in found}
    for name, values in found.items():
        columns[name][complete] = values
    missing: list[list[str]] = [[] for _ in numbers]
    for name in inputs:
        for at in np.flatnonzero(np.isnan(rows[name])):
            missing[at].append(name)
    return Predicted(numbers, ids.spellings() if ids else None, columns, missing, notes)


def _settle_na(stored: ExportedModel, file: DataFile) -> tuple[ExportedModel, list[str]]:
    """Where the file does not show whether a stratum of NA is a value, the development data do."""
    variables, notes = dict(stored.variables), []
    for name in stored.strata:
        variable = variables[name]
        if variable.type != "text" or variable.expression or variable.missing is not None:
            continue
        cells = file.find(variable.column or name, Findings(file.source.path))
        if cells is None or not codes_for_text(cells, file.source)[1]:
            continue
        known = any(baseline.stratum[name] == "NA" for baseline in stored.baselines)
        codes = tuple(code for code in stored.missing if code != "NA" or not known)
        variables[name] = variable.model_copy(update={"missing": codes})
        meaning = "the model's stratum of that name" if known else "missing, since the model names no such stratum"
        notes.append(f"{name}: NA was read as {meaning}.")
    return stored.model_copy(update={"variables": variables}), notes


def _load(stored: ExportedModel, source: DataSet, inputs: tuple[str, ...]) -> DataTable:
    """The file is read and checked just as a study's is, under a plan that names only the inputs."""
    model = Model(family=stored.family, terms=inputs, time=stored.time if stored.time in inputs else None)
    plan = Plan(
        prespec=1,
        id="predict",
        title=stored.plan,
        intent="prediction",
        data={source.path: source},
        variables=stored.variables,
        analyses=(Analysis(id="primary", role="primary", model=model),),
    )
    try:
        return load_table(plan, source.path, Path())
    except Refusal as refusal:
        fixed = "The model's variables are fixed as its plan declared them, so it is the file that must change."
        raise Refusal(f"{refusal}\n{fixed}") from None


def _refuse_unseen(stored: ExportedModel, rows: AnalysisData, numbers: Index) -> None:
    for name, labels in stored.unseen_levels.items():
        for label in labels:
            if len(at := numbers[rows[name] == rows.labels[name].index(label)]):
                raise Refusal(
                    f"{name} is {quoted(label)} in {counted(len(at), 'row')} ({row_list(at.tolist())}). No row had "
                    "that level when the model was developed, so it cannot predict for them. Remove those rows."
                )


def _strata_of(stored: ExportedModel, rows: AnalysisData) -> list[dict[str, str]]:
    members = np.unique(rows.groups(stored.strata), return_index=True)[1]
    return [{name: rows.label(name, rows[name][member]) for name in stored.strata} for member in members]


def _at_horizon(stored: ExportedModel, rows: AnalysisData, horizon: float, notes: list[str]) -> ExportedModel:
    """A published model with its baselines at this time, which is exact if the time is one of theirs."""
    present, known = _strata_of(stored, rows), [baseline.stratum for baseline in stored.baselines]
    if not known or any(stratum not in known for stratum in present):
        raise Refusal(
            f"This model has no baseline survival for some of these rows{_by_strata(stored)}. A published model "
            f"calls the values of a text variable '{NEUTRAL} 1' and so on, and leaves out strata of fewer than "
            f"{SMALLEST_GROUP} rows. {_WHOLE_MODEL} Remove the rows of any stratum that development did not have."
        )
    if other := stored.competing_model:
        notes.append(
            f"A cumulative incidence needs the hazards throughout, and these were interpolated. {_WHOLE_MODEL}"
        )
        times = np.unique([horizon, *(time for each in (*stored.baselines, *other.baselines) for time in each.times)])
        competing = other.replace(baselines=_interpolated(other.baselines, times))
        return stored.replace(baselines=_interpolated(stored.baselines, times), competing_model=competing)
    if any(each.stratum in present and horizon not in each.times for each in stored.baselines):
        notes.append(f"The baseline hazard at {horizon:g} was interpolated between round times. {_WHOLE_MODEL}")
    return stored.replace(baselines=_interpolated(stored.baselines, np.array([horizon])))


def _interpolated(baselines: tuple[ExportedBaseline, ...], times: Floats) -> tuple[ExportedBaseline, ...]:
    return tuple(
        each.replace(
            times=times.tolist(), cumulative_hazard=np.interp(times, each.times, each.cumulative_hazard).tolist()
        )
        for each in baselines
    )


def _by_strata(stored: ExportedModel) -> str:
    return f", by their {listed(stored.strata)}" if stored.strata else ""


def _refuse_before_events(stored: ExportedModel, horizon: float) -> None:
    steps = (zip(each.times, each.cumulative_hazard, strict=True) for each in stored.baselines)
    if not any(time <= horizon and hazard > 0 for stratum in steps for time, hazard in stratum):
        raise Refusal(
            f"The development data had no event by {horizon:g}, so every risk would be 0. Give a later --horizon, in "
            f"the units of {stored.time}."
        )


def _refuse_beyond_follow_up(stored: ExportedModel, rows: AnalysisData, horizon: float) -> None:
    """Past the last follow-up the baseline is flat for want of data, which would understate every risk."""
    present = _strata_of(stored, rows)
    for baseline in stored.baselines:
        if baseline.stratum in present and horizon > baseline.follow_up:
            stratum = listed(f"{name} = {label}" for name, label in baseline.stratum.items())
            source = "that the published model covers" if stored.on_grid else "in the development data"
            raise Refusal(
                f"The horizon {horizon:g} is beyond the longest follow-up {source}"
                f"{stratum and f' with {stratum}'}, which is {baseline.follow_up:g} in the units of {stored.time}. "
                "Give a shorter one with --horizon."
            )
