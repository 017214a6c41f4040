"""results.history: the plan's versions, the locks of its data, its deviations and the level of proof."""

from prespec.plan.schema.plan import Plan
from prespec.register.allocation import tests_arms
from prespec.register.amendments import Original
from prespec.register.changes import ChangeOfData, Changes
from prespec.register.deviations import MERGED, deviations
from prespec.register.differences import differences
from prespec.register.entries import AttestationEntry, SignatureEntry, TimestampEntry, VersionEntry
from prespec.register.equivalence import changed_sections
from prespec.register.estimates import earlier_results
from prespec.register.hypotheses import registered_family
from prespec.register.looks import locked_looks
from prespec.register.rewording import ESTIMAND_PARTS, reworded
from prespec.register.timeline import Timeline
from prespec.results.base import PlanStatus
from prespec.results.history import Attestation, DataLock, History, PlanVersion, Proof


def unregistered_history(plan: Plan, status: PlanStatus) -> History:
    never = "The plan was never registered, so nothing shows that its analyses were chosen before the data were seen."
    return History(
        versions=(),
        baseline=None,
        locks=(),
        unblinded=False,
        post_hoc_sections=(),
        reworded=(),
        registered_multiplicity=None,
        earlier_results=(),
        prior_access=plan.prior_access,
        deviations=(never,) if status == "unregistered" else (),
        proof=Proof(timestamp=None, signature=None),
    )


def history(timeline: Timeline, statuses: dict[str, PlanStatus], originals: tuple[Original, ...]) -> History:
    plan, baseline = timeline.versions[-1].plan, timeline.baseline
    changes = Changes(timeline)
    sections = changed_sections(baseline.plan, plan) if baseline else []
    if "multiplicity" not in sections and _family_follows_review(timeline):
        sections.append("multiplicity")
    words = reworded(baseline.plan, plan) if baseline else ()
    if any(each.part in ESTIMAND_PARTS for each in words):
        sections.append("estimand")
    found = History(
        versions=tuple(_version(version, timeline) for version in timeline.versions),
        baseline=baseline.version if baseline else None,
        locks=tuple(_lock(change, timeline) for change in changes.of_data),
        unblinded=bool(timeline.unblindings(plan)),
        post_hoc_sections=tuple(sections),
        reworded=words,
        registered_multiplicity=registered_family(baseline.plan, plan, originals) if baseline else None,
        earlier_results=earlier_results(changes),
        prior_access=plan.prior_access,
        deviations=(),
        proof=Proof(timestamp=_attested(timeline, TimestampEntry), signature=_attested(timeline, SignatureEntry)),
        looks=locked_looks(timeline),
    )
    return found.replace(deviations=tuple(deviations(changes, statuses, originals, found)))


def _version(version: VersionEntry, timeline: Timeline) -> PlanVersion:
    after_data, after_sight = (
        first is not None and first.position < version.position
        for first in (timeline.first_access(version), timeline.first_sight(version))
    )
    changes = version.changes
    if version.version > 1 and any(each.merged_by for each in timeline.versions):
        changes = differences(timeline.versions[version.version - 2].plan, version.plan)
    return PlanVersion(
        version=version.version,
        hash=version.plan_hash,
        reason=version.reason or (MERGED if version.version > 1 else None),
        changes=changes,
        after_data=after_data,
        blind_review=after_sight and not after_data,
    )


def _lock(change: ChangeOfData, timeline: Timeline) -> DataLock:
    entry, file = change.lock
    access = timeline.first_access(timeline.in_force(entry) or timeline.versions[0])
    return DataLock(
        path=file.path,
        sha256=file.sha256,
        replaces=change.replaced.sha256 if change.replaced else None,
        reason=entry.reason,
        after_run=change.after_run,
        blind=bool(entry.blind_to) and (access is None or access.position > entry.position),
        new_look=change.new_look,
        after_other_plan=change.unlike is not None and change.after_run,
        same_values=change.same_values,
    )


def _family_follows_review(timeline: Timeline) -> bool:
    """Whether a blind review changed hypotheses of which some could be tested in the blind data."""
    plan, first = timeline.versions[-1].plan, timeline.before_review
    if not plan.multiplicity or first is timeline.baseline:
        return False
    is_of_arms = all(tests_arms(plan, each) for each in plan.multiplicity.hypotheses)
    return not is_of_arms and (first is None or "multiplicity" in changed_sections(first.plan, plan))


def _attested(timeline: Timeline, kind: type[AttestationEntry]) -> Attestation | None:
    """The latest version that a token or signature covers, and whether one was recorded before the data were seen."""
    entries = timeline.attestations(kind)
    if not entries:
        return None
    latest = max(map(timeline.version_covered, entries))
    baseline = timeline.baseline
    if baseline is None:
        return Attestation(version=latest, before_data=False)
    access = timeline.first_sight(baseline)
    early = (entry for entry in entries if access is None or entry.position < access.position)
    return Attestation(version=latest, before_data=any(entry.covers >= baseline.line_number for entry in early))
