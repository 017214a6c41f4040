"""Which locks were of data chosen when the results could have been known.

One rule serves for first locks and later ones: the same people's outcomes had been seen, and the file differs from what
it then was in something that the plan reads. Only the register is used, and a difference in the hash counts unless
a recorded comparison clears it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from prespec.plan.schema.plan import Plan
from prespec.register.allocation import allocation_paths
from prespec.register.data_files import data_paths, model_paths, normal_path
from prespec.register.entries import SIGHTS, Entry, FileComparison, RecordedFile, VersionEntry
from prespec.register.timeline import Lock, Timeline


class NewContent(NamedTuple):
    """A lock that gave a path other content than it had."""

    lock: Lock
    previous: Lock | None
    is_first: bool
    """Whether the plan had none of its own there before."""


class ChangeOfData(NamedTuple):
    lock: Lock
    replaced: RecordedFile | None
    after_run: bool
    after_blind_run: bool
    """Whether any results but the comparison of the arms could have been known."""
    new_look: bool
    same_values: bool
    """Whether it replaces a file that held the same in all that the plan reads."""
    unlike: Entry | None
    """The first sight from whose data it departs, where it replaces none of the plan's own."""
    stands: bool
    """Whether it departs from what was known, and that has not been put back."""


@dataclass(frozen=True)
class Changes:
    timeline: Timeline

    @cached_property
    def contents(self) -> list[NewContent]:
        timeline, found = self.timeline, []
        paths = (normal_path(path) for version in timeline.versions for path in data_paths(version.plan))
        for path in dict.fromkeys(paths):
            locks = timeline.locks(path)
            for previous, lock in zip([None, *locks], locks, strict=False):
                if previous is None or lock.file.sha256 != previous.file.sha256:
                    found.append(NewContent(lock, previous, not previous or not self._was_own(previous, lock)))
        return sorted(found, key=lambda content: content.lock.entry.position)

    def _was_own(self, previous: Lock, lock: Lock) -> bool:
        runs = (run for run in self.timeline.runs if run.version and run.position < lock.entry.position)
        return previous.entry.position > self.timeline.registered_at or any(run.holds(previous.file) for run in runs)

    @cached_property
    def of_data(self) -> list[ChangeOfData]:
        return list(map(self._change, self.contents))

    def _change(self, content: NewContent) -> ChangeOfData:
        lock, previous, is_first = content
        timeline, file, version = self.timeline, lock.file, self.timeline.in_force(lock.entry)
        replaced = previous.file if previous else None
        new_look = bool(previous and version) and self._opens_a_later_look(file)
        sights = [sight for sight in self.sights(lock, lock.entry) if self._showed_outcomes(sight, lock)]
        if replaced and not is_first and not new_look:
            known, same_values = [{replaced.sha256}] * len(sights), self.is_same(lock, [replaced.sha256])
        else:
            if lock.entry.predates_comparisons:
                sights = [sight for sight in sights if not previous and self._departs_by_path(sight, lock)]
            elif new_look:
                sights = [sight for sight in sights if self._was_outside_locks(sight, lock)]
            sights = [sight for sight in sights if self._is_planned(lock) and self._departs(sight, lock)]
            known, same_values = [_known_at(sight, file.path) for sight in sights], False
        stands = bool(sights) and not same_values and not self.is_same(timeline.locks(file.path)[-1], known[0])
        after_run = any(version and not timeline.was_blind(sight, version.plan) for sight in sights)
        unlike = sights[0] if sights and (is_first or new_look) else None
        return ChangeOfData(lock, replaced, after_run, bool(sights), new_look, same_values, unlike, stands)

    def registered_for(self, lock: Lock) -> VersionEntry | None:
        """The version by whose variables the lock's file is compared."""
        baseline, version = self.timeline.baseline, self.timeline.in_force(lock.entry)
        return baseline and version and min(baseline, version, key=lambda each: each.position)

    def companions(self, path: str) -> set[str]:
        """The paths that are read with this one. A model is read with all."""
        plans = (version.plan for version in self.timeline.versions)
        groups = ({*map(normal_path, group)} for plan in plans for group in _groups(plan, path))
        return {each for group in groups if path in group for each in group}

    def sights(self, lock: Lock, until: Entry) -> list[Entry]:
        """The entries before `until` after which results on the people of this file could have been known."""
        timeline, version = self.timeline, self.timeline.in_force(lock.entry)
        earlier = [each for each in timeline.chronology if each.action in SIGHTS and each.position < until.position]
        if not version or not earlier:
            return []
        paths = self.companions(lock.file.path)
        used = [file for file in self._files_used if file.path in paths]
        return [
            entry
            for entry in earlier
            if entry in timeline.unblindings(version.plan)
            or (self.is_own_run(entry) and any(file.path in paths for file in entry.files))
            or timeline.shows(entry, used)
        ]

    @cached_property
    def _files_used(self) -> list[RecordedFile]:
        used = (file for version in self.timeline.versions for file in self.timeline.files_used(version.plan))
        return list({(file.path, file.sha256, file.fingerprint): file for file in used}.values())

    def is_own_run(self, entry: Entry) -> bool:
        return any(run is entry and run.version for run in self.timeline.runs)

    def _showed_outcomes(self, sight: Entry, lock: Lock) -> bool:
        if sight.action == "unblind" or self.is_own_run(sight):
            return True
        return not all(
            any(each.columns == sight.columns and not each.had_outcomes for each in self.comparisons(lock, file.sha256))
            for file in people_files(sight)
        )

    def _is_planned(self, lock: Lock) -> bool:
        """A file that only a late amendment reads cannot touch the registered analyses."""
        baseline = self.timeline.baseline
        return baseline is not None and lock.file.path in map(normal_path, data_paths(baseline.plan))

    def _departs(self, sight: Entry, lock: Lock) -> bool:
        """A registered plan names its files, but only the lock fixes what they hold."""
        timeline, file = self.timeline, lock.file
        allocations = {normal_path(path) for version in timeline.versions for path in allocation_paths(version.plan)}
        has_counterpart = any(each.path == file.path for each in sight.files) or timeline.shows(sight, [file])
        # An allocation comes after the data by design, and an unblinding shows nothing of a file that has not come.
        if not has_counterpart and (file.path in allocations or sight.action == "unblind"):
            return False
        return not self.is_same(lock, _known_at(sight, file.path))

    def _departs_by_path(self, sight: Entry, lock: Lock) -> bool:
        """The rule of 0.3.0, which recorded too little to tell an honest extract or copy from any other."""
        baseline, file = self.timeline.baseline, lock.file
        if not baseline or sight.action != "run" or self.is_own_run(sight):
            return False
        is_model = file.path in map(normal_path, model_paths(baseline.plan))
        is_named = any(each.path == file.path for each in sight.files)
        return (is_model or is_named) and not self.timeline.was_blind(sight, baseline.plan)

    def _was_outside_locks(self, sight: Entry, lock: Lock) -> bool:
        """Data grow from look to look, so a sight of those of an earlier look counts for nothing."""
        earlier = [each.lock for each in self.contents if each.lock.entry.position < lock.entry.position]
        return not all(any(self.is_same(each, [file.sha256]) for each in earlier) for file in people_files(sight))

    def _opens_a_later_look(self, file: RecordedFile) -> bool:
        """Interim analyses that were added after the data were seen excuse no change of them."""
        timeline = self.timeline
        if timeline.baseline and not timeline.baseline.plan.planned_looks:
            return False
        runs = [run.position for run in timeline.runs if run.holds(file)]
        return any(entry.holds(file) and all(entry.position < run for run in runs) for entry, _ in timeline.looks[1:])

    def is_same(self, lock: Lock, hashes: Iterable[str]) -> bool:
        """Whether the locked file holds what one of these did, in all that the plan reads."""
        return any(
            sha256 == lock.file.sha256 or any(each.is_same for each in self.comparisons(lock, sha256))
            for sha256 in hashes
        )

    def comparisons(self, lock: Lock, earlier: str) -> list[FileComparison]:
        version = self.registered_for(lock)
        return self._comparisons.get((version.plan_hash, earlier, lock.file.sha256), []) if version else []

    @cached_property
    def _comparisons(self) -> dict[tuple[str, str, str], list[FileComparison]]:
        found: dict[tuple[str, str, str], list[FileComparison]] = {}
        for each in (each for entry in self.timeline.chronology for each in entry.comparisons):
            found.setdefault((each.plan_hash, each.earlier, each.locked), []).append(each)
        return found


def people_files(sight: Entry) -> list[RecordedFile]:
    return [file for file in sight.files if file.fingerprint and not file.lookup]


def _known_at(sight: Entry, path: str) -> set[str]:
    """The hashes of what was seen, and of what then lay at the path: neither was chosen afterwards."""
    return {file.sha256 for file in sight.files} | ({sight.unlocked[path]} if path in sight.unlocked else set())


def _groups(plan: Plan, path: str) -> Iterator[tuple[str, ...]]:
    if path in map(normal_path, model_paths(plan)):
        yield data_paths(plan)
    yield from (plan.paths_of(name) for name in plan.data)
