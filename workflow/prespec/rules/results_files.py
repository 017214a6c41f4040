"""Writes what the statistics found: the part that passes the gate, and the rest for the private folder."""

import csv
import io
from pathlib import Path

from prespec.disclosure.gate import publishable
from prespec.disclosure.names import Names
from prespec.disclosure.private import OWN, PRIVATE
from prespec.files import Record, plain, write_atomically, write_json
from prespec.report.spreadsheets import as_cell

INDIVIDUALS = f"{PRIVATE}individuals.json"


def write_results(folder: Path, whole: Record, names: Names) -> None:
    whole = plain(whole)
    public = publishable(whole, names)
    write_json(folder / "results.json", public, indent=1)
    for path, model in _models(public).items():
        write_json(folder / path, model, indent=1)
    if whole["status"] == "rehearsal" or not whole["analyses"]:
        return
    write_json(folder / INDIVIDUALS, whole)
    for path, model in _models(whole).items():
        if OWN in model:
            write_json(folder / PRIVATE / path, model[OWN], indent=1)
    if names.key:
        write_atomically(folder / PRIVATE / "names.csv", _key(names))


def _models(results: Record) -> dict[str, Record]:
    return {
        "model.json" if name == "primary" else f"models/{name.lower()}.json": analysis["equation"]
        for name, analysis in results["analyses"].items()
        if analysis.get("equation", {}).get("exportable")
    }


def _key(names: Names) -> bytes:
    rows = [[variable, shown, as_cell(value)] for variable, own in names.key.items() for value, shown in own.items()]
    text = io.StringIO()
    csv.writer(text).writerows([["variable", "published as", "value"], *rows])
    return text.getvalue().encode("utf-8-sig")
