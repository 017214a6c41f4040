"""One plan's course through the register, and the last version of it written before its data could be seen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from prespec.data.likeness import same_data
from prespec.plan.schema.plan import Plan
from prespec.register.allocation import allocation_columns, allocation_paths, blind_paths
from prespec.register.chronology import chronological
from prespec.register.data_files import normal_path
from prespec.register.entries import (
    AnyEntry,
    AttestationEntry,
    Entry,
    LockEntry,
    RecordedFile,
    RunEntry,
    SignatureEntry,
    UnblindEntry,
    VersionEntry,
)
from prespec.results.history import Look

AnyAttestation = TypeVar("AnyAttestation", bound=AttestationEntry)


class Lock(NamedTuple):
    entry: LockEntry
    file: RecordedFile


class LookLock(NamedTuple):
    entry: LockEntry
    look: Look


@dataclass(frozen=True)
class Timeline:
    entries: list[Entry]
    plan_id: str

    @cached_property
    def chronology(self) -> list[Entry]:
        return chronological(self.entries)

    def every(self, kind: type[AnyEntry]) -> list[AnyEntry]:
        return [entry for entry in self.chronology if isinstance(entry, kind)]

    def own(self, kind: type[AnyEntry]) -> list[AnyEntry]:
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

    @property
    def planned_looks(self) -> tuple[float, ...]:
        """The information at each. An amendment after the data were seen does not number the looks anew."""
        plans = (version.plan for version in (self.baseline, *self.versions[-1:]) if version)
        return next((plan.planned_looks for plan in plans if plan.planned_looks), ())

    def in_force(self, entry: Entry) -> VersionEntry | None:
        return next((version for version in reversed(self.versions) if version.position < entry.position), None)

    def was_run_before(self, sequence: float) -> bool:
        return any(entry.position < sequence and not entry.blind_to for entry in self.runs)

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

    def attestations(self, kind: type[AnyAttestation]) -> list[AnyAttestation]:
        """A token dates every plan in the chain that it covers; a signature approves only the plan that it names."""
        entries = (entry for entry in self.entries if isinstance(entry, kind))
        named = (entry for entry in entries if not isinstance(entry, SignatureEntry) or entry.plan_id == self.plan_id)
        return [entry for entry in named if self.version_covered(entry)]

    def version_covered(self, attestation: AttestationEntry) -> int:
        covered = (version for version in self.versions if version.line_number <= attestation.covers)
        return max((version.version for version in covered), default=0)

    def awaits_allocation(self, plan: Plan) -> bool:
        """Whether the plan names an allocation that is neither locked nor known to have been revealed."""
        return not self.is_locked(allocation_paths(plan)) and not self.unblindings(plan)

    def awaits_unblinding(self, plan: Plan) -> bool:
        """Whether data were locked blind, and have not yet been compared with the allocation."""
        locks = (lock for path in blind_paths(plan) for lock in self.locks(path) if lock.entry.blind_to)
        is_compared = any(entry.revealed_by is not None for entry in self.unblindings(plan))
        return bool(allocation_paths(plan)) and any(locks) and not is_compared

    def revealed_by(self, plan: Plan) -> list[str]:
        return list(dict.fromkeys(column for entry in self.unblindings(plan) for column in entry.revealed_by or ()))

    def was_blind(self, entry: Entry, plan: Plan) -> bool:
        """Whether it followed registration, and its files did not hold this plan's allocation under any name."""
        if not entry.blind_to or entry.position < self.registered_at or not (columns := allocation_columns(plan)):
            return False
        is_unchecked = self.is_locked(allocation_paths(plan)) and self.awaits_unblinding(plan)
        return set(columns) <= set(entry.blind_to) and not is_unchecked and not self.revealed_by(plan)

    @property
    def is_blind(self) -> bool:
        """Whether the data have been seen, but only blind."""
        return self.first_sight(self.versions[-1]) is not None and self.first_access(self.versions[-1]) is None

    @cached_property
    def baseline(self) -> VersionEntry | None:
        """The version against which analyses are judged; None if every version followed an access to its data."""
        return self._last_before(self.first_access)

    @cached_property
    def before_review(self) -> VersionEntry | None:
        """The last version before even a blind sight. Analyses that do not compare the arms are judged against it."""
        return self._last_before(self.first_sight)

    def _last_before(self, first: Callable[[VersionEntry], Entry | None]) -> VersionEntry | None:
        for version in reversed(self.versions):
            access = first(version)
            if (access is None or version.position < access.position) and (
                version is self.versions[-1] or self.is_locked(blind_paths(version.plan))
            ):
                return version
        return None

    def first_access(self, version: VersionEntry) -> Entry | None:
        """The first entry after which this version's authors could have known the results."""
        return next((entry for entry in self.sights(version.plan) if not self.was_blind(entry, version.plan)), None)

    def first_sight(self, version: VersionEntry) -> Entry | None:
        return next(self.sights(version.plan), None)

    def sights(self, plan: Plan) -> Iterator[Entry]:
        """The entries that show the plan's data, blind or not."""
        files, unblindings = self.files_used(plan), self.unblindings(plan)
        for entry in self.chronology:
            if entry in unblindings or self._closes(entry, plan) or self.shows(entry, files):
                yield entry

    def _closes(self, entry: Entry, plan: Plan) -> bool:
        """After the plan's lock or first run, pointing it at other data does not make it new."""
        if isinstance(entry, RunEntry) and entry in self.runs:
            # A simulation shows its own results, but nothing of data that are named later.
            return entry.version is not None if entry.files else not plan.data
        version = self.in_force(entry) if entry.action == "lock" else None
        return version is not None and bool(self.files_named(entry, version.plan))

    def files_used(self, plan: Plan) -> list[RecordedFile]:
        """Every state of the plan's files that it has been locked to or run on since registration."""
        since = (each for each in self.every(LockEntry) if each.position > self.registered_at)
        runs = (entry for entry in self.runs if entry.version)
        current = (locks[-1].file for locks in map(self.locks, self.people_paths(plan)) if locks)
        return [*current, *(file for entry in (*since, *runs) for file in self.files_named(entry, plan))]

    @cached_property
    def looks(self) -> list[LookLock]:
        """A look that is locked again while it is still blind counts once."""
        looks: list[LookLock] = []
        for entry in self.own(LockEntry):
            if entry.look:
                is_restated = looks and entry.look.number and looks[-1].look.number == entry.look.number
                looks = [*looks[: -1 if is_restated else None], LookLock(entry, entry.look)]
        return looks
