"""One plan's course through the register, and the last version of it written before its data could be seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from prespec.files import Record
from prespec.plan.schema.plan import Plan
from prespec.register.data_files import data_paths, development_paths, normal_path, same_content
from prespec.register.versions import Version


class Lock(NamedTuple):
    entry: Record
    file: Record


@dataclass(frozen=True)
class Timeline:
    entries: list[Record]
    plan_id: str

    def own(self, *actions: str) -> list[Record]:
        return [entry for entry in self.entries if entry["plan"] == self.plan_id and entry["action"] in actions]

    @cached_property
    def versions(self) -> list[Version]:
        return [Version(entry) for entry in self.own("register", "amend")]

    @property
    def registered_at(self) -> int:
        return self.versions[0].sequence if self.versions else 0

    def in_force(self, entry: Record) -> Version | None:
        return next((version for version in reversed(self.versions) if version.sequence < entry["sequence"]), None)

    def was_run_before(self, sequence: int) -> bool:
        return any(entry["sequence"] < sequence for entry in self.own("run"))

    def locks(self, path: str) -> list[Lock]:
        """A lock is of a file, so it holds for every plan in the folder that reads the file."""
        locks = (entry for entry in self.entries if entry["action"] == "lock")
        return [Lock(entry, file) for entry in locks for file in entry["files"] if file["path"] == normal_path(path)]

    def locked_hash(self, path: str) -> str | None:
        locks = self.locks(path)
        return locks[-1].file["sha256"] if locks else None

    def is_locked(self, paths: tuple[str, ...]) -> bool:
        return all(map(self.locks, paths))

    def unblindings(self, plan: Plan) -> list[Record]:
        """Those recorded under this plan, or under another that names one of its files."""
        paths = set(map(normal_path, data_paths(plan)))
        return [
            entry
            for entry in self.entries
            if entry["action"] == "unblind" and (entry["plan"] == self.plan_id or paths.intersection(entry["paths"]))
        ]

    def attestations(self, action: str) -> list[Record]:
        """A token dates every plan in the chain that it covers; a signature approves only the plan that it names."""
        entries = self.own(action) if action == "signature" else [e for e in self.entries if e["action"] == action]
        return [entry for entry in entries if 0 < self.registered_at <= entry["covers"]]

    def version_covered(self, attestation: Record) -> int:
        return max(version.number for version in self.versions if version.sequence <= attestation["covers"])

    @cached_property
    def baseline(self) -> Version | None:
        """The version against which analyses are judged; None if every version followed a sight of its data."""
        for version in reversed(self.versions):
            sight = self.first_sight(version)
            if (sight is None or version.sequence < sight["sequence"]) and (
                version is self.versions[-1] or self.is_locked(development_paths(version.plan))
            ):
                return version
        return None

    def first_sight(self, version: Version) -> Record | None:
        """The first entry after which this version's authors could have known the results."""
        files = self._files_used(version.plan)
        unblindings = self.unblindings(version.plan)
        for entry in self.entries:
            if (
                entry in unblindings
                or self._closes(entry, version.plan)
                or any(same_content(seen, file) for seen in entry.get("files", ()) for file in files)
            ):
                return entry
        return None

    def _closes(self, entry: Record, plan: Plan) -> bool:
        """After the plan's lock or first run, pointing it at other data does not make it new."""
        if entry["action"] == "run" and entry["plan"] == self.plan_id:
            # A simulation shows its own results, but nothing of data that are named later.
            return entry["version"] is not None if entry["files"] else not plan.data
        version = self.in_force(entry) if entry["action"] == "lock" else None
        return version is not None and bool(files_named(entry, version.plan))

    def _files_used(self, plan: Plan) -> list[Record]:
        """Every state of the plan's files that it has been locked to or run on since registration."""
        since = (entry for entry in self.entries[self.registered_at :] if entry["action"] == "lock")
        runs = (entry for entry in self.own("run") if entry["version"])
        current = (locks[-1].file for locks in map(self.locks, data_paths(plan)) if locks)
        return [*current, *(file for entry in (*since, *runs) for file in files_named(entry, plan))]


def files_named(entry: Record, plan: Plan) -> list[Record]:
    """The entry's files that the plan reads."""
    paths = set(map(normal_path, data_paths(plan)))
    return [file for file in entry.get("files", ()) if file["path"] in paths]
