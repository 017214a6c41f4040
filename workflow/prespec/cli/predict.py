"""Scoring new rows with an exported model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prespec.cli import reading
from prespec.cli.console import say
from prespec.errors import Refusal
from prespec.families.responses import NO_COMPETING_EVENT

if TYPE_CHECKING:
    from prespec.prediction.new_rows import Predicted
    from prespec.results.prediction import ExportedModel


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model.json from a run's output folder.")],
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The rows to score; they need no outcome.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")],
    horizon: Annotated[float | None, typer.Option(help="For a Cox model: the time by which risk is given.")] = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    header_row: reading.HeaderRow = None,
    first_row: reading.FirstRow = None,
    last_row: reading.LastRow = None,
    row_names: reading.RowNames = None,
) -> None:
    """Score new rows with an exported model."""
    from prespec.data.files import DataFile
    from prespec.files import write_replaceable
    from prespec.prediction.model_file import read_model
    from prespec.prediction.new_rows import checked_horizon, predict_rows
    from prespec.prediction.prediction_file import predictions_csv
    from prespec.prediction.reading import headings_of
    from prespec.report.spreadsheets import as_cell

    _check_output(out, model, data)
    stored = read_model(model)
    if not data.is_file():
        raise Refusal(f"There is no file {data}.")
    horizon = checked_horizon(stored, horizon)
    rows = {"header_row": header_row, "first_row": first_row, "last_row": last_row, "row_names": row_names}
    source = reading.data_set(
        path=str(data), missing=stored.missing, sheet=sheet, encoding=encoding, decimal=decimal, **rows
    )
    with reading.advice_as_options():
        predicted = predict_rows(stored, DataFile.open(source, Path(), headings_of(stored)), horizon)
    try:
        write_replaceable(out, predictions_csv(predicted, stored.id, as_cell))
    except FileExistsError as error:
        raise Refusal(
            f"{error.filename} exists, and does not hold predictions as prespec wrote them: it is another file, or was "
            "edited. Give --out another file, or delete that one."
        ) from None
    for line in _account(stored, predicted, horizon, out):
        say(line)


def _check_output(out: Path, *inputs: Path) -> None:
    from prespec.plan.schema.data import FORMATS
    from prespec.rules.folder import Folder

    if out.is_dir():
        raise Refusal(f"{out} is a folder. Give --out a file, such as {out / 'predictions.csv'}.")
    for path in inputs:
        if out.exists() and path.exists() and out.samefile(path):
            raise Refusal(f"Writing to {out} would overwrite {path}. Give --out another file.")
    if submission := next((path for path in out.resolve().parents if Folder(path).listed()), None):
        raise Refusal(
            f"{submission} is an output folder, which holds nothing about individuals. Give --out another place."
        )
    if out.suffix.lower() in (*FORMATS, ".json", ".jsonl", ".yaml", ".yml"):
        raise Refusal(f"Predictions are written as CSV. Give --out a name such as {out.with_suffix('.csv')}.")


def _account(stored: "ExportedModel", predicted: "Predicted", horizon: float | None, out: Path) -> list[str]:
    import numpy as np

    from prespec.data.wording import counted

    scored = counted(np.count_nonzero(~np.isnan(predicted.columns["linear_predictor"])), "row")
    lines = [*predicted.tolerated, f"Scored {scored} with the {stored.analysis} model of {stored.plan}; wrote {out}."]
    lines += [_meaning(stored, horizon), *predicted.notes, *predicted.cautions]
    if stored.id and not predicted.ids:
        lines.append(f"The data have no column {stored.id}, so rows are known only by their numbers in the file.")
    if stored.population:
        population = "; ".join(each.reason or each.keep for each in stored.population)
        lines.append(f"Rows were not filtered. The model was developed for this population: {population}.")
    return lines


def _meaning(stored: "ExportedModel", horizon: float | None) -> str:
    if stored.response.is_censored and horizon is None:
        return "The plan states no horizon, so only the linear predictor is given. For risks, add --horizon."
    over_time = f" over each {stored.time}" if stored.time else ""
    meaning = stored.response.prediction.format(
        outcome=stored.outcome, levels=stored.outcome_levels, time=stored.time, horizon=horizon, over_time=over_time
    )
    if stored.competing:
        return f"{meaning} It is a cumulative incidence, with {stored.competing} as a competing event."
    return f"{meaning} {NO_COMPETING_EVENT}" if stored.response.is_censored else meaning
