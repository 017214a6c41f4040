"""Which analyses an amendment after the lock leaves pre-specified, and which originals are still run."""

from dataclasses import dataclass

from prespec.plan.schema.plan import Plan
from prespec.register.data_files import data_paths, with_paths
from prespec.register.substance import same_analysis
from prespec.register.timeline import Timeline


@dataclass(frozen=True)
class Original:
    """An analysis as registered, which has since been changed or removed."""

    key: str
    """Its key in results.analyses."""
    plan: Plan
    analysis_id: str
    status: str = "prespecified"


def analysis_statuses(registered: Plan | None, plan: Plan) -> dict[str, str]:
    kept = {analysis.id for analysis in registered.analyses} if registered else set()
    return {
        id: "prespecified" if registered and id in kept and same_analysis(registered, plan, id) else "post_hoc"
        for id in (analysis.id for analysis in plan.analyses)
    }


def originals(registered: Plan, plan: Plan, statuses: dict[str, str]) -> tuple[Original, ...]:
    taken = {analysis.id for analysis in plan.analyses}
    found = []
    for analysis in registered.analyses:
        if statuses.get(analysis.id) != "prespecified":
            key = f"{analysis.id}-as-registered"
            while key in taken:  # A new analysis must not be able to take the original's place.
                key += "-original"
            taken.add(key)
            found.append(Original(key, registered, analysis.id))
    return tuple(found)


def relocated(registered: Plan, plan: Plan, timeline: Timeline) -> Plan:
    """The registered plan, pointing to where its files now are: a file that was only moved is the same data."""
    paths = data_paths(plan)
    homes = {lock.file["sha256"]: path for path in paths for lock in timeline.locks(path)}
    gone = (path for path in data_paths(registered) if path not in paths)
    return with_paths(registered, {path: homes.get(timeline.locked_hash(path), path) for path in gone})
