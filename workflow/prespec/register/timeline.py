"""One plan's course through the register, and the last version of it written before its data could be seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from prespec.data.likeness import same_data
from prespec.plan.schema.plan import Plan
from prespec.register.chronology import chronological
from prespec.register.data_files import data_paths, development_paths, normal_path
from prespec.register.entries import (
    AttestationEntry,
    Entry,
    LockEntry,
    RecordedFile,
    RunEntry,
    SignatureEntry,
    UnblindEntry,
    VersionEntry,
)

Kind = TypeVar("Kind", bound=Entry)
Attesting = TypeVar("Attesting", bound=AttestationEntry)


class Lock(NamedTuple):
    entry: LockEntry
    file: RecordedFile


class ChangeOfData(NamedTuple):
    lock: Lock
    replaced: RecordedFile | None
    after_run: bool


@dataclass(frozen=True)
class Timeline:
    entries: list[Entry]
    plan_id: str

    @cached_property
    def chronology(self) -> list[Entry]:
        return chronological(self.entries)

    def every(self, kind: type[Kind]) -> list[Kind]:
        return [entry for entry in self.chronology if isinstance(entry, kind)]

    def own(self, kind: type[Kind]) -> list[Kind]:
        return [entry for entry in self.every(kind) if entry.plan_id == self.plan_id]

    @cached_property
    def versions(self) -> list[VersionEntry]:
        return self.own(VersionEntry)

    @cached_property
    def runs(self) -> list[RunEntry]:
        return [entry for entry in self.own(RunEntry) if entry.action == "run"]

    @property
    def registered_at(self) -> float:
        return self.versions[0].position if self.versions else 0

    def in_force(self, entry: Entry) -> VersionEntry | None:
        return next((version for version in reversed(self.versions) if version.position < entry.position), None)

    def was_run_before(self, sequence: float) -> bool:
        return any(entry.position < sequence for entry in self.runs)

    @cached_property
    def _links(self) -> set[frozenset[str]]:
        return {frozenset(pair) for entry in self.chronology for pair in entry.same_people}

    def same_people(self, one: RecordedFile, other: RecordedFile) -> bool:
        if not one.fingerprint or not other.fingerprint:
            return False
        hashes = frozenset((one.sha256, other.sha256))
        if len(hashes) == 1:
            return True
        if not self._lookups.isdisjoint((one.path, other.path)):
            return False  # a site's row matches those of all who are treated there
        return hashes in self._links or same_data(one.fingerprint, other.fingerprint)

    def shows(self, entry: Entry, files: list[RecordedFile]) -> bool:
        """Whether the entry is an access to the people in any of these files."""
        return any(self.same_people(seen, file) for seen in entry.files for file in files)

    @cached_property
    def _lookups(self) -> set[str]:
        """Joined files that describe sites or the like. What this plan found of one outweighs what others did."""
        entries = sorted(self.chronology, key=lambda entry: entry.plan_id == self.plan_id)
        found = {file.path: file.lookup for each in entries for file in each.files if file.lookup is not None}
        return {path for path, is_lookup in found.items() if is_lookup}

    def people_paths(self, plan: Plan) -> set[str]:
        """The plan's files that hold participants."""
        joined = {normal_path(join.path) for data in plan.data.values() for join in data.join}
        return {normal_path(data.path) for data in plan.data.values()} | (joined - self._lookups)

    def files_named(self, entry: Entry, plan: Plan) -> list[RecordedFile]:
        """The entry's files from which the plan reads participants."""
        paths = self.people_paths(plan)
        return [file for file in entry.files if file.path in paths]

    def locks(self, path: str) -> list[Lock]:
        """A lock is of a file, so it holds for every plan in the folder that reads the file."""
        locks = self.every(LockEntry)
        return [Lock(entry, file) for entry in locks for file in entry.files if file.path == normal_path(path)]

    def locked_hash(self, path: str) -> str | None:
        locks = self.locks(path)
        return locks[-1].file.sha256 if locks else None

    def is_locked(self, paths: tuple[str, ...]) -> bool:
        return all(map(self.locks, paths))

    def unblindings(self, plan: Plan) -> list[UnblindEntry]:
        """Those recorded under this plan, or under another that names one of its files."""
        paths = self.people_paths(plan)
        return [
            entry
            for entry in self.every(UnblindEntry)
            if entry.plan_id == self.plan_id or paths.intersection(entry.paths)
        ]

    def attestations(self, kind: type[Attesting]) -> list[Attesting]:
        """A token dates every plan in the chain that it covers; a signature approves only the plan that it names."""
        entries = (entry for entry in self.entries if isinstance(entry, kind))
        named = (entry for entry in entries if not isinstance(entry, SignatureEntry) or entry.plan_id == self.plan_id)
        return [entry for entry in named if self.version_covered(entry)]

    def version_covered(self, attestation: AttestationEntry) -> int:
        covered = (version for version in self.versions if version.line_number <= attestation.covers)
        return max((version.version for version in covered), default=0)

    @cached_property
    def baseline(self) -> VersionEntry | None:
        """The version against which analyses are judged; None if every version followed an access to its data."""
        for version in reversed(self.versions):
            access = self.first_access(version)
            if (access is None or version.position < access.position) and (
                version is self.versions[-1] or self.is_locked(development_paths(version.plan))
            ):
                return version
        return None

    def first_access(self, version: VersionEntry) -> Entry | None:
        """The first entry after which this version's authors could have known the results."""
        files = self._files_used(version.plan)
        unblindings = self.unblindings(version.plan)
        for entry in self.chronology:
            if entry in unblindings or self._closes(entry, version.plan) or self.shows(entry, files):
                return entry
        return None

    def _closes(self, entry: Entry, plan: Plan) -> bool:
        """After the plan's lock or first run, pointing it at other data does not make it new."""
        if isinstance(entry, RunEntry) and entry in self.runs:
            # A simulation shows its own results, but nothing of data that are named later.
            return entry.version is not None if entry.files else not plan.data
        version = self.in_force(entry) if entry.action == "lock" else None
        return version is not None and bool(self.files_named(entry, version.plan))

    def _files_used(self, plan: Plan) -> list[RecordedFile]:
        """Every state of the plan's files that it has been locked to or run on since registration."""
        since = (each for each in self.every(LockEntry) if each.position > self.registered_at)
        runs = (entry for entry in self.runs if entry.version)
        current = (locks[-1].file for locks in map(self.locks, self.people_paths(plan)) if locks)
        return [*current, *(file for entry in (*since, *runs) for file in self.files_named(entry, plan))]

    @cached_property
    def changes_of_data(self) -> list[ChangeOfData]:
        """Each state in which a file of the plan has been locked."""
        found = []
        paths = (normal_path(path) for version in self.versions for path in data_paths(version.plan))
        for path in dict.fromkeys(paths):
            before = None
            for lock in self.locks(path):
                if before is None or lock.file.sha256 != before.sha256:
                    found.append(ChangeOfData(lock, before, before is not None and self._was_analysed(before, lock)))
                before = lock.file
        return sorted(found, key=lambda change: change.lock.entry.position)

    def _was_analysed(self, replaced: RecordedFile, lock: Lock) -> bool:
        """Whether the plan's results could have been known, on the file that this lock replaces."""
        if not (version := self.in_force(lock.entry)):
            return False
        used = [file for file in self._files_used(version.plan) if file.sha256 == replaced.sha256]
        unblindings = self.unblindings(version.plan) if used else []
        own_runs = [run for run in self.runs if run.version and replaced.sha256 in (each.sha256 for each in run.files)]
        return any(
            entry in unblindings or self.shows(entry, used) or entry in own_runs
            for entry in self.chronology
            if entry.action in ("run", "look", "unblind") and entry.position < lock.entry.position
        )
