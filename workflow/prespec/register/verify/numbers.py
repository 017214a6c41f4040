"""Compares every number of a recomputation with the one that was reported."""

import math
import re
from collections.abc import Iterator
from typing import Any

from prespec.disclosure.gate import is_redrawn, without_small_groups
from prespec.files import Record
from prespec.register.verify.checks import FolderCheck, failures
from prespec.register.verify.submission import is_of_0_2

# Another processor or linear-algebra library rounds differently, and iterative fits stop at other points.
RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-10
NOT_COMPUTED = ("software", "plan", "history", "model_files")
# Details that 0.2.0 gave, and that no table shows.
_NO_LONGER_GIVEN = re.compile(
    r"\.(validation|external)\..+\.(resamples$|undefined_in\.)|\.leave_out\..*centres\.\d+\.ended_at_horizon\."
    r"|\.influential\.contrasts\.(?!.+\.estimate$)"
)
_BEFORE_FILTERS = re.compile(r"\.rows\.flow\.(arms\..+\.)?(read$|filters\.)")
_NOW_COARSER = re.compile(r"\.diagnostics\.influence\.(cooks_distance|dfbeta\.|leverage\.largest)|\.rounded_to$")
_UNSTEADY = (".sha256", ".model.published.file")
_CORRECTED = re.compile(r"\.validation\.(leave_out|cross_validation)\.(candidates\.[^.]+\.)?r2\.")


def compare(reported: Record, recomputed: Record) -> list[FolderCheck]:
    releases = {results.get("software", {}).get("prespec") for results in (reported, recomputed)}
    is_old = is_of_0_2(reported) and not is_of_0_2(recomputed)
    before, after = (dict(_values("", _computed(results))) for results in (reported, recomputed))
    if is_old:
        before = dict(_values("", _computed(without_small_groups(reported))))
        before, after = (_comparable(values, recomputed) for values in (before, after))
    if len(releases) > 1 or is_old:
        suppressed = tuple(f"{path}." for each in (reported, recomputed) for path in each.get("suppressed", ()))
        before = {key: value for key, value in before.items() if not f"{key}.".startswith(suppressed)}
    if "0.3.0" in releases and len(releases) > 1:
        before = {key: value for key, value in before.items() if not _NOW_COARSER.search(key)}
    # Another release may report more, which contradicts nothing.
    added = after.keys() - before.keys() if len(releases) > 1 or is_old else set()
    unequal = [key for key in before | after if key not in added and not _agree(key, before.get(key), after.get(key))]
    corrected = [key for key in unequal if is_old and _CORRECTED.search(key)]
    unequal = [key for key in unequal if key not in corrected]
    if not unequal:
        numbers = [key for key, value in before.items() if isinstance(value, int | float) and key not in corrected]
        exactly = all(before[key] == after[key] for key in numbers)
        how = "exactly" if exactly else f"to within {RELATIVE_TOLERANCE:g} of their size"
        findings = [FolderCheck("ok", f"Recomputed from the data: all {len(numbers):,} numbers agree {how}")]
        if added:
            findings.append(FolderCheck("note", f"This release gives {len(added):,} more values, such as {min(added)}"))
        if corrected:
            text = "The R² of rows held out has been corrected since 0.2.0, so run the plan again. It differs at"
            findings.append(
                FolderCheck("note", f"{text} {', '.join(sorted({key.rpartition('.')[0] for key in corrected}))}")
            )
        if is_old:
            findings.append(FolderCheck("note", "Plots and baseline hazards are now published in groups: not compared"))
        return findings
    findings = failures(
        [f"{key}: reported {before.get(key, 'nothing')}, recomputed {after.get(key, 'nothing')}" for key in unequal]
    )
    if is_old or reported.get("software") != recomputed.get("software"):
        advice = "see software-versions.txt, and the changelog for any method that has been corrected since"
        findings.append(FolderCheck("note", f"The software here is not that of the run: {advice}"))
    return findings


def _comparable(values: dict[str, Any], recomputed: Record) -> dict[str, Any]:
    """Without what 0.2.0 published in another form, the statuses that it gave, and originals that are not now due."""

    def is_kept(key: str) -> bool:
        part, name, *_ = (*key.split("."), "")
        is_gone = part == "analyses" and name.endswith("-as-registered") and name not in recomputed["analyses"]
        is_gone |= bool(_NO_LONGER_GIVEN.search(key))
        is_gone |= bool(_BEFORE_FILTERS.search(key)) and _has_repeated_ids(recomputed, name)
        return not (is_redrawn(key) or is_gone or key.rpartition(".")[2] == "status")

    return {key: value for key, value in values.items() if is_kept(key)}


def _has_repeated_ids(results: Record, analysis: str) -> bool:
    """0.2.0's flow then counted rows, where it now counts participants."""
    read = results["analyses"].get(analysis, {}).get("rows", {}).get("flow", {}).get("read")
    return read is not None and all(read != each["rows"] for each in results["data"].values())


def _computed(results: Record) -> Record:
    """The files' places differ by design, and the data's part holds no text that a number depends on."""
    data = {key: value for key, value in _values("data", results.get("data")) if not isinstance(value, str)}
    return {key: value for key, value in results.items() if key not in (*NOT_COMPUTED, "data")} | data


def _values(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Numbers, and names such as those of the selected terms.

    Sentences may be reworded by a later release, and an exported model's checksum changes with the least rounding.
    A model file is found by its hash, wherever it now lies. The second fit is a check, which releases make differently.
    """
    if path.endswith(".fit.second_fit"):
        return
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _values(f"{path}.{key}" if path else str(key), item)
    elif value is not None and not (isinstance(value, str) and (" " in value or path.endswith(_UNSTEADY))):
        yield path, value


def _agree(key: str, reported: Any, recomputed: Any) -> bool:
    if isinstance(reported, float) and isinstance(recomputed, int | float):
        if key.endswith(".tau"):  # a root, which magnifies the rounding of a variance near 0
            reported, recomputed = reported**2, recomputed**2
        return math.isclose(reported, recomputed, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    return bool(reported == recomputed)
