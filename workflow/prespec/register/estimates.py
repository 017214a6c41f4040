"""The main numbers of each run, kept in the register so that later results cannot replace them unseen."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from prespec.files import Record, file_hash, read_json
from prespec.register.cache import CACHE
from prespec.register.timeline import Timeline
from prespec.settings import study_folder

MOST_ESTIMATES = 30
_KEPT = ("estimate", "ci_low", "ci_high", "p")


def find_estimates(plan_path: Path, results_hash: str) -> Record | None:
    """By analysis, from the results.json with this hash, if the cache or an output folder still has it."""
    study = study_folder(plan_path)
    for place in (f"{CACHE}/*/results/*", "reports/*", "*"):
        for path in study.glob(f"{place}/results.json"):
            with suppress(OSError):
                if file_hash(path) == results_hash:
                    return {key: _main_numbers(each) for key, each in read_json(path)["analyses"].items()}
    return None


def _main_numbers(analysis: Record) -> Record:
    """In the shape of results.json. The exposure's effects, or where there is none the first coefficients."""
    exposure = analysis.get("plan", {}).get("model", {}).get("exposure")
    coefficients = {
        name: found
        for name, found in analysis.get("coefficients", {}).items()
        if name != "intercept" and (not exposure or name.partition("[")[0] == exposure)
    }
    numbers = {key: analysis[key] for key in ("n", "events") if analysis.get(key) is not None}
    numbers["coefficients"] = _estimates({} if "exposure" in analysis else coefficients)
    if contrasts := analysis.get("effects", {}).get("contrasts"):
        numbers["effects"] = {"contrasts": _estimates(contrasts)}
    if joint := analysis.get("exposure"):
        comparisons = islice(joint["comparisons"], MOST_ESTIMATES)
        kept = (*_KEPT, "value", "versus", "at")
        numbers["exposure"] = {"comparisons": [{key: each.get(key) for key in kept} for each in comparisons]}
    validation = analysis.get("validation") or {}
    schemes = {key: validation.get(key) or {} for key in ("bootstrap", "cross_validation")}
    schemes |= {f"external data ‘{name}’": found for name, found in validation.get("external", {}).items()}
    numbers["performance"] = [
        {"scheme": scheme, "metric": metric, "estimate": found[metric].get("corrected", found[metric].get("estimate"))}
        for scheme, found in schemes.items()
        for metric in ("c_index", "r2")
        if metric in found
    ]
    return numbers


def _estimates(named: Record) -> Record:
    return {name: {key: found.get(key) for key in _KEPT} for name, found in islice(named.items(), MOST_ESTIMATES)}


def unrecorded_estimates(plan_path: Path, timeline: Timeline) -> Record:
    """By the hash of their results: those of runs by 0.2.0, whose entries have none."""
    lacking = (entry for entry in timeline.chronology if entry["action"] == "results" and "analyses" not in entry)
    found = {entry["results_hash"]: find_estimates(plan_path, entry["results_hash"]) for entry in lacking}
    return {results_hash: estimates for results_hash, estimates in found.items() if estimates}


def earlier_results(timeline: Timeline) -> list[Record]:
    """The first results on each state of the data that a later lock replaced."""
    rescued = {key: found for entry in timeline.chronology for key, found in entry.get("estimates", {}).items()}
    first: dict[str, Record] = {}
    for entry in timeline.own("results"):
        hashes = entry["data_hashes"]
        if entry["version"] and any(timeline.locked_hash(path) != sha256 for path, sha256 in hashes.items()):
            found = {key: entry[key] for key in ("version", "plan_hash", "data_hashes", "results_hash")}
            analyses = entry.get("analyses") or rescued.get(entry["results_hash"], {})
            first.setdefault(str(sorted(hashes.items())), found | {"analyses": analyses})
    return list(first.values())


def same_numbers(one: Record, other: Record) -> bool:
    """Of two `results` entries. Labels may have been reworded in between."""
    if one.get("analyses") and other.get("analyses"):
        return list(_numbers(one["analyses"])) == list(_numbers(other["analyses"]))
    return all(one[key] == other[key] for key in ("plan_hash", "data_hashes"))


def _numbers(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)
    elif isinstance(value, int | float):
        yield f"{value:.6g}"
