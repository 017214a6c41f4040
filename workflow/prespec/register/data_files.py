"""Data files as the register knows them: {path, sha256, reading, fingerprint}."""

import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from prespec.data.likeness import VERSION
from prespec.files import Record
from prespec.plan.schema.data import Source
from prespec.plan.schema.plan import Analysis, Plan
from prespec.register.chronology import every_entry

# The options that decide which cells a file is read as, and so its fingerprint.
READING = set(Source.model_fields) - {"path", "missing", "catalogue", "ambiguous"}


def normal_path(path: str) -> str:
    """One spelling of a path, so that plans in one folder share its lock."""
    return posixpath.normpath(path)


def data_paths(plan: Plan) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for data_set in plan.data.values() for path in data_set.paths))


def development_paths(plan: Plan) -> tuple[str, ...]:
    return plan.data[plan.development].paths if plan.development else ()


def external_sets(plan: Plan, analysis: Analysis) -> tuple[str, ...]:
    """The data sets on which the analysis is validated."""
    return plan.external if analysis.validation or analysis.role == "primary" else ()


def data_files(entries: Iterable[Record]) -> list[Record]:
    """A format catalogue holds no data, so it has no fingerprint."""
    return [file for entry in every_entry(entries) for file in entry.get("files", ()) if "fingerprint" in file]


def describe_plans(plans: Iterable[Plan], hashes: dict[str, str], folder: Path, entries: list[Record]) -> Record:
    """Those of the plans' files that have a hash."""
    files: list[Record] = []
    for plan in plans:
        for name, data in plan.data.items():
            files += _files(data, hashes)
            for join in (join for join in data.join if join.path in hashes):
                from prespec.register.recognition.lookups import is_lookup

                file, *catalogue = _files(join, hashes)
                files += [file | {"lookup": is_lookup(plan, name, join, folder)}, *catalogue]
    return _described(files, folder, entries)


def describe_file(source: Source, sha256: str, folder: Path, entries: list[Record]) -> Record:
    return _described(list(_files(source, {source.path: sha256})), folder, entries)


def _files(source: Source, hashes: dict[str, str]) -> Iterator[Record]:
    if source.path in hashes:
        reading = source.model_dump(mode="json", include=READING, exclude_defaults=True)
        yield {"path": normal_path(source.path), "sha256": hashes[source.path], "reading": reading}
    if source.catalogue and source.catalogue in hashes:
        yield {"path": normal_path(source.catalogue), "sha256": hashes[source.catalogue]}


def _described(files: list[Record], folder: Path, entries: list[Record]) -> Record:
    """An entry's `files`, and `same_people`: the hashes of each new file and of a known one that it overlaps."""
    files = [file for index, file in enumerate(files) if file not in files[:index]]
    known, new = data_files(entries), []
    for file in (file for file in files if "reading" in file):
        same = (each for each in known if (each["sha256"], each["reading"]) == (file["sha256"], file["reading"]))
        if found := next((each["fingerprint"] for each in same if each["fingerprint"].startswith(VERSION)), None):
            file["fingerprint"] = found
        else:
            new.append(file)
    if not new:
        return {"files": files, "same_people": []}
    from prespec.register.recognition.cells import CellCache

    cache = CellCache(folder)
    for file in new:
        file["fingerprint"] = cache.fingerprint(file)
    return {"files": files, "same_people": cache.links(new, [*known, *new])}


def with_paths(plan: Plan, moved: dict[str, str]) -> Plan:
    """The plan, reading its files from other places."""
    if not moved:
        return plan
    dump = plan.model_dump(mode="json")
    for data_set in dump["data"].values():
        for source in (data_set, *data_set["join"]):
            source.update({key: moved.get(source[key], source[key]) for key in ("path", "catalogue")})
    return Plan.model_validate(dump)
