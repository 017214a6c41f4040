"""Opens a file with the reader for its format. Each reader's libraries are imported only when it is used."""

from pathlib import Path

from prespec.data.readers.sheet import Sheet, Wanted
from prespec.errors import Refusal
from prespec.plan.schema.data import FORMATS, TEXT, Source
from prespec.plan.wording import listed

_UNREAD = {
    ".por": "an SPSS portable file, which is not read. Open it in SPSS or PSPP, and save it as .sav",
    ".dsjc": "compressed Dataset-JSON, which is not read. Export it as .json or .ndjson",
    ".sas7bcat": "a SAS format catalogue, which holds no rows. Give the .sas7bdat file, and name this under catalogue",
}


def read_sheet(path: Path, source: Source, wanted: Wanted, catalogue: Path | None = None) -> Sheet:
    for needed in filter(None, (path, catalogue)):
        if not needed.is_file():
            raise Refusal(f"There is no file {needed}. Paths in a plan are relative to the plan's own folder.")
    if kind := _UNREAD.get(path.suffix.lower()):
        raise Refusal(f"{source.path} is {kind}.")
    try:
        return _read(path, source, wanted, catalogue)
    except OSError as error:
        raise Refusal(f"{source.path} cannot be read: {error.strerror or error}.") from None
    except ValueError as error:
        raise Refusal(
            f"{source.path} cannot be read ({source.format}: {str(error).splitlines()[0][:200]}). Check that it is "
            f"whole, and that its ending names its format: .csv, {listed(FORMATS, 'or')}."
        ) from None


def _read(path: Path, source: Source, wanted: Wanted, catalogue: Path | None) -> Sheet:
    if source.format == TEXT:
        from prespec.data.readers.delimited import read_delimited

        return read_delimited(path, source, wanted)
    if source.format == "Excel":
        from prespec.data.readers.excel import read_excel

        return read_excel(path, source, wanted)
    if source.format == "Parquet":
        from prespec.data.readers.parquet import read_parquet

        return read_parquet(path, wanted)
    if source.format == "Dataset-JSON":
        from prespec.data.readers.dataset_json import read_dataset_json

        return read_dataset_json(path, source, wanted)
    from prespec.data.readers.labelled import read_labelled

    return read_labelled(path, source, wanted, catalogue)
