"""Which analyses an amendment after the lock leaves pre-specified, and which originals are still run."""

from dataclasses import dataclass

from prespec.plan.schema.plan import Plan
from prespec.register.data_files import data_paths, with_paths
from prespec.register.equivalence import same_analysis
from prespec.register.timeline import Timeline
from prespec.results.base import PlanStatus


@dataclass(frozen=True)
class Original:
    """An analysis as registered, which has since been changed or removed."""

    key: str
    """Its key in results.analyses."""
    plan: Plan
    analysis_id: str
    status: PlanStatus = "prespecified"


def analysis_statuses(registered: Plan | None, plan: Plan) -> dict[str, PlanStatus]:
    kept = {analysis.id for analysis in registered.analyses} if registered else set()
    return {
        id: "prespecified" if registered and id in kept and same_analysis(registered, plan, id) else "post_hoc"
        for id in (analysis.id for analysis in plan.analyses)
    }


def originals(
    registered: Plan, plan: Plan, statuses: dict[str, PlanStatus], timeline: Timeline
) -> tuple[Original, ...]:
    """They go without any external file that never came and that the plan has ceased to await."""
    awaited = {(name, data.paths) for name, data in plan.data.items()}
    kept = {
        name: data
        for name, data in registered.data.items()
        if (name, data.paths) in awaited or timeline.is_locked(data.paths)
    }
    runnable = registered.model_copy(update={"data": kept})
    ids = (analysis.id for analysis in registered.analyses if statuses.get(analysis.id) != "prespecified")
    return tuple(Original(f"{id}-as-registered", runnable, id) for id in ids)


def relocated(registered: Plan, plan: Plan, timeline: Timeline) -> Plan:
    """The registered plan, pointing to where its files now are: a file that was only moved is the same data."""
    paths = data_paths(plan)
    homes = {lock.file.sha256: path for path in paths for lock in timeline.locks(path)}
    gone = (path for path in data_paths(registered) if path not in paths)
    return with_paths(registered, {path: homes.get(timeline.locked_hash(path) or "", path) for path in gone})
