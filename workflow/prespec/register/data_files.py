"""Data files as the register knows them: {path, sha256, sheet, fingerprint}."""

import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from prespec.errors import Refusal
from prespec.files import Record
from prespec.plan.schema.data import Source
from prespec.plan.schema.plan import Plan


def normal_path(path: str) -> str:
    """One spelling of a path, so that plans in one folder share its lock."""
    return posixpath.normpath(path)


def data_paths(plan: Plan) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for data_set in plan.data.values() for path in data_set.paths))


def development_paths(plan: Plan) -> tuple[str, ...]:
    return plan.data[plan.development].paths if plan.development else ()


def sources(plans: Iterable[Plan]) -> Iterator[Source]:
    return (source for plan in plans for data_set in plan.data.values() for source in (data_set, *data_set.join))


def describe_files(read: Iterable[Source], hashes: dict[str, str], folder: Path, entries: list[Record]) -> list[Record]:
    """Those of the sources' files that have a hash. A format catalogue holds no data, so it has no fingerprint."""
    files: dict[tuple[str, str | None], Record] = {}
    for source in read:
        if source.path in hashes and (source.path, source.sheet) not in files:
            file = {"path": normal_path(source.path), "sha256": hashes[source.path], "sheet": source.sheet}
            files[source.path, source.sheet] = file | {"fingerprint": _fingerprint(file, source, folder, entries)}
        if source.catalogue and source.catalogue in hashes:
            files[source.catalogue, None] = {"path": normal_path(source.catalogue), "sha256": hashes[source.catalogue]}
    return list(files.values())


def _fingerprint(file: Record, source: Source, folder: Path, entries: list[Record]) -> object:
    for entry in entries:
        for known in entry.get("files", ()):
            if known.get("fingerprint") and (known["sha256"], known["sheet"]) == (file["sha256"], file["sheet"]):
                return known["fingerprint"]
    from prespec.data.fingerprint import fingerprint

    try:
        return fingerprint(folder / source.path, source)
    except Refusal:  # The run says why the file cannot be read; it is still known by its hash.
        return None


def same_content(one: Record, other: Record) -> bool:
    if "fingerprint" not in one or "fingerprint" not in other:
        return False
    return one["sha256"] == other["sha256"] or bool(one["fingerprint"] and one["fingerprint"] == other["fingerprint"])


def with_paths(plan: Plan, moved: dict[str, str]) -> Plan:
    """The plan, reading its files from other places."""
    if not moved:
        return plan
    dump = plan.model_dump(mode="json")
    for data_set in dump["data"].values():
        for source in (data_set, *data_set["join"]):
            source.update({key: moved.get(source[key], source[key]) for key in ("path", "catalogue")})
    return Plan.model_validate(dump)
