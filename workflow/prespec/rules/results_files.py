"""Writes what the statistics found: the part that passes the gate, and the rest for the private folder."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

from prespec.disclosure.earlier import without_near
from prespec.disclosure.gate import publishable
from prespec.disclosure.names import Names
from prespec.disclosure.private import PRIVATE
from prespec.disclosure.suppression import Disclosures, suppressed
from prespec.files import write_atomically, write_json
from prespec.register.estimates import main_numbers
from prespec.report.spreadsheets import as_cell
from prespec.results.analysis import AnalysisResult
from prespec.results.prediction import ExportedModel
from prespec.results.results import Results
from prespec.results.storage import save_results

INDIVIDUALS = f"{PRIVATE}individuals.json"


def write_results(folder: Path, whole: Results, names: Names, outputs: Mapping[tuple[str, ...], Disclosures]) -> None:
    public = Results.model_validate(suppressed(publishable(whole.to_json(), names), outputs))
    models = {key: each.plan.model for key, each in public.analyses.items()}
    public = public.replace(history=without_near(public.history, main_numbers(public), models))
    save_results(folder / "results.json", public)
    for path, model in _models(public).items():
        write_json(folder / path, model, indent=1)
    if whole.status == "rehearsal" or not whole.analyses:
        return
    write_json(folder / INDIVIDUALS, whole)
    for path, model in _models(whole).items():
        if model.private or path not in _models(public):
            write_json(folder / PRIVATE / path, model.private or model, indent=1)
    if names.key:
        write_atomically(folder / PRIVATE / "names.csv", _key(names))


def _models(results: Results) -> dict[str, ExportedModel]:
    return {
        "model.json" if name == "primary" else f"models/{name.lower()}.json": analysis.equation
        for name, analysis in results.analyses.items()
        if isinstance(analysis, AnalysisResult) and isinstance(analysis.equation, ExportedModel)
    }


def _key(names: Names) -> bytes:
    rows = [[variable, shown, as_cell(value)] for variable, own in names.key.items() for value, shown in own.items()]
    text = io.StringIO()
    csv.writer(text).writerows([["variable", "published as", "value"], *rows])
    return text.getvalue().encode("utf-8-sig")
