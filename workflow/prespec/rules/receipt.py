"""Whether the output folder already holds what an order asks for."""

from pathlib import Path

from prespec.disclosure.private import private_folder
from prespec.files import Record, file_hash, read_json
from prespec.register.chain import read_entries, register_path
from prespec.rules.finished import is_finished
from prespec.rules.folder import Hashes, holds
from prespec.rules.jobs import code_digest, digest
from prespec.rules.order import Order


def receipt(order: Order, results: str, hashes: Hashes, private: Hashes, lacking: str | None) -> Record:
    return {
        "folder": str(order.out),
        "results": _results_key(order, results),
        "documents": None if order.product == "results" or lacking else _documents_key(order),
        "hashes": hashes,
        "private": private,
        "lacking": lacking,
    }


def receipts(order: Order) -> dict[Path, Record]:
    """Those for the order's output folder."""
    paths = filter(is_finished, sorted((order.study / order.cache / "publish").glob("*.json")))
    return {path: found for path in paths if (found := read_json(path))["folder"] == str(order.out)}


def current_receipt(order: Order, results: str) -> Path | None:
    key = _results_key(order, results)
    for path, found in receipts(order).items():
        enough = order.product == "results" or found["documents"] == _documents_key(order)
        written = {order.out: found["hashes"], private_folder(order.out): found.get("private", {})}
        if found["results"] == key and enough and all(holds(*each) for each in written.items()):
            return path
    return None


def _results_key(order: Order, results: str) -> str:
    entries = read_entries(register_path(order.plan_file.path)) if order.recorded else []
    own = [entry["hash"] for entry in entries if entry["plan"] == order.standing.plan.id]
    return digest([results, own])


def _documents_key(order: Order) -> str:
    settings = order.settings
    files = [settings.logo, *sorted(settings.templates.rglob("*") if settings.templates else ())]
    looks = {str(path): file_hash(path) for path in files if path and path.is_file()}
    return digest([settings.formats, settings.paper, looks, order.conclusions, code_digest(documents=True)])
