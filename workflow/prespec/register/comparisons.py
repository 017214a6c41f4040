"""What is recorded so that the register alone can tell whether data were changed after they were seen."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from prespec.data.spelling import heading_key
from prespec.files import file_hash
from prespec.plan.schema.plan import Plan
from prespec.plan.used_variables import uses_of, with_sources
from prespec.register.chain import Register
from prespec.register.changes import Changes, NewContent
from prespec.register.data_files import data_paths, normal_path
from prespec.register.entries import AnyEntry, Entry, FileComparison, RecordedFile, VersionEntry, every_entry
from prespec.register.equivalence import draws_at_random
from prespec.register.recognition.reads import Reads
from prespec.register.timeline import Timeline


def with_unlocked(sight: AnyEntry, register: Register) -> AnyEntry:
    """With the hashes of the other files that registered plans have yet to lock."""
    found, seen = {}, {file.path for file in sight.files}
    for timeline in _timelines(register.entries):
        for path in map(normal_path, data_paths(timeline.versions[-1].plan)):
            if path not in seen and all(lock.entry.position < timeline.registered_at for lock in timeline.locks(path)):
                with suppress(OSError):  # It has not come, or is its custodian's alone.
                    found[path] = file_hash(register.path.parent / path)
    return sight.model_copy(update={"unlocked": found}) if found else sight


def with_comparisons(entry: AnyEntry, register: Register) -> AnyEntry:
    """With each comparison that some registered plan then needs, if the files or their cached cells allow it."""
    last = entry.model_copy(update={"sequence": len(register.entries) + 1, "comparisons": ()})
    found = [
        comparison
        for changes in map(Changes, _timelines([*register.entries, last]))
        for content in changes.contents
        for comparison in _missing(changes, content, register.path.parent)
    ]
    return entry.model_copy(update={"comparisons": tuple(dict.fromkeys(found))})


def named_columns(plans: Iterable[Plan]) -> tuple[str, ...]:
    """All that a run of these plans can show."""
    declared = (pair for plan in plans for name in plan.data for pair in plan.variables_of(name).items())
    return tuple(sorted({heading_key(each.column or key) for key, each in declared if not each.expression}))


def _timelines(entries: list[Entry]) -> Iterator[Timeline]:
    ids = (entry.plan_id for entry in every_entry(entries) if isinstance(entry, VersionEntry))
    return (Timeline(entries, str(id)) for id in dict.fromkeys(ids))


def _missing(changes: Changes, content: NewContent, folder: Path) -> Iterator[FileComparison]:
    timeline, lock = changes.timeline, content.lock
    version = changes.registered_for(lock)
    if not version or lock.entry.predates_comparisons or not (earlier := _to_compare(changes, content)):
        return
    from prespec.register.recognition.cells import CellCache
    from prespec.register.recognition.content import compared

    cache, plans = CellCache(folder), [version.plan]
    if timeline.before_review and timeline.before_review.position < version.position:
        plans.append(timeline.before_review.plan)
    tables = {path: _as_locked(timeline, path, lock.entry) for path in changes.companions(lock.file.path)}
    reads, every = _reads(plans), [file for files in tables.values() for file in files]
    for (sha256, columns), files in earlier.items():
        if found := compared(files, columns, tables[lock.file.path], every, reads, cache):
            yield FileComparison(
                plan_hash=version.plan_hash,
                earlier=sha256,
                locked=lock.file.sha256,
                is_same=found.is_same,
                columns=columns,
                had_outcomes=found.had_outcomes,
            )


def _to_compare(changes: Changes, content: NewContent) -> dict[tuple[str, tuple[str, ...]], list[RecordedFile]]:
    """By hash and the columns seen. A later look also asks whether what was seen meanwhile was this lock's data."""
    timeline, lock = changes.timeline, content.lock
    until = max([lock.entry, *(entry for entry, _ in timeline.looks)], key=lambda entry: entry.position)
    sights = changes.sights(lock, until)
    if not sights or (content.is_first and all(sight.holds(lock.file) for sight in sights)):
        return {}
    before = (each.file for each in timeline.locks(lock.file.path) if each.entry.position < lock.entry.position)
    seen = ((file, sight.columns) for sight in sights if not changes.is_own_run(sight) for file in sight.files)
    found: dict[tuple[str, tuple[str, ...]], list[RecordedFile]] = {}
    for file, columns in (*((file, ()) for file in before), *seen):
        if file.fingerprint and all(each.columns != columns for each in changes.comparisons(lock, file.sha256)):
            found.setdefault((file.sha256, columns), []).append(file)
    return found


def _as_locked(timeline: Timeline, path: str, entry: Entry) -> list[RecordedFile]:
    """Each way in which the path was read under the lock then in force. A workbook can give several tables."""
    locks = [lock for lock in timeline.locks(path) if lock.entry.position <= entry.position]
    return [lock.file for lock in locks if lock.file.sha256 == locks[-1].file.sha256 and lock.file.fingerprint]


def _reads(plans: list[Plan]) -> Reads:
    columns, outcomes, ids, inexact = set[str](), set[str](), set[str](), set[str]()
    for plan, name in ((each, name) for each in plans for name in each.data):
        data, declared = plan.data[name], plan.variables_of(name)
        if data.id:
            heading = heading_key((data.id in declared and declared[data.id].column) or data.id)
            ids.add(heading)
            columns |= {heading} if plan.record_files else set()
        columns |= {heading_key(join.key) for join in data.join}
        for use in uses_of(plan, name):
            read = {key: heading_key(each.column or key) for key, each in use.variables.items() if not each.expression}
            columns.update(read.values())
            inexact.update(heading for key, heading in read.items() if Reads.may_pass_for_missing(use.variables[key]))
            if model := use.analysis and use.analysis.model:
                responses, predictors = (
                    with_sources(use.variables.keys() & names, use.variables).keys() & read.keys()
                    for names in ({model.outcome, model.competing}, model.predictors)
                )
                # The baseline of a change from baseline shows no result.
                outcomes.update(read[key] for key in responses - predictors or responses)
    by_order = any(
        draws_at_random(plan, each) or each.model.models_correlation for plan in plans for each in plan.analyses
    )
    return Reads(columns, outcomes or columns, ids, inexact, by_order)
