"""Which analyses an amendment after the lock leaves pre-specified, and which originals are still run."""

from dataclasses import dataclass, replace

from prespec.plan.schema.plan import Plan
from prespec.register.allocation import compares_arms, with_allocation_of
from prespec.register.changes import Changes
from prespec.register.data_files import data_paths, with_paths
from prespec.register.equivalence import same_output
from prespec.register.timeline import Timeline
from prespec.results.base import PlanStatus


@dataclass(frozen=True)
class Original:
    """An analysis or a summary as registered, which has since been changed or removed."""

    key: str
    """Its key in results.analyses or results.summaries."""
    plan: Plan
    analysis_id: str
    status: PlanStatus = "prespecified"

    @property
    def compares_arms(self) -> bool:
        return compares_arms(self.plan, self.plan.outputs[self.analysis_id])


def judged(timeline: Timeline) -> tuple[dict[str, PlanStatus], tuple[Original, ...]]:
    """The status of each analysis of the latest version, and the originals that are run beside them."""
    plan, baseline, first = timeline.versions[-1].plan, timeline.baseline, timeline.before_review
    statuses, earlier = _against(baseline.plan if baseline else None, timeline)
    if baseline and first is not baseline:
        # A blind review shows every result but the comparison of the arms.
        strict, firsts = _against(with_allocation_of(first.plan, baseline.plan) if first else None, timeline)
        statuses |= {each.id: strict[each.id] for each in plan.outputs.values() if not compares_arms(plan, each)}
        kept = [each for each in firsts if not each.compares_arms and statuses.get(each.analysis_id) != "prespecified"]
        earlier = tuple({each.key: each for each in (*kept, *(e for e in earlier if e.compares_arms))}.values())

    changes = Changes(timeline).of_data

    def status(planned: PlanStatus, is_of_arms: bool) -> PlanStatus:
        """Amended: the methods are as registered, but the data were chosen when the results were known."""
        late = (each for each in reversed(changes) if (each.after_run if is_of_arms else each.after_blind_run))
        # Putting a file back undoes its first change, and all since.
        is_changed = any({each.lock.file.path: each.stands for each in late if not each.same_values}.values())
        return "amended" if is_changed and planned == "prespecified" else planned

    return (
        {each.id: status(statuses[each.id], compares_arms(plan, each)) for each in plan.outputs.values()},
        tuple(replace(each, status=status(each.status, each.compares_arms)) for each in earlier),
    )


def _against(registered: Plan | None, timeline: Timeline) -> tuple[dict[str, PlanStatus], tuple[Original, ...]]:
    plan = timeline.versions[-1].plan
    registered = _relocated(registered, plan, timeline) if registered else None
    statuses = _statuses(registered, plan)
    return statuses, _originals(registered, plan, statuses, timeline) if registered else ()


def _statuses(registered: Plan | None, plan: Plan) -> dict[str, PlanStatus]:
    kept = registered.outputs if registered else {}
    return {
        id: "prespecified" if registered and id in kept and same_output(registered, plan, id) else "post_hoc"
        for id in plan.outputs
    }


def _originals(
    registered: Plan, plan: Plan, statuses: dict[str, PlanStatus], timeline: Timeline
) -> tuple[Original, ...]:
    """The registered analyses to run too, without any external file that never came and is no longer awaited."""
    awaited = {(name, data.paths) for name, data in plan.data.items()}
    kept = {
        name: data
        for name, data in registered.data.items()
        if (name, data.paths) in awaited or timeline.is_locked(data.paths)
    }
    runnable = registered.replace(data=kept)
    ids = (id for id in registered.outputs if statuses.get(id) != "prespecified")
    return tuple(Original(f"{id}-as-registered", runnable, id) for id in ids)


def _relocated(registered: Plan, plan: Plan, timeline: Timeline) -> Plan:
    """The registered plan, pointing to where its files now are: a file that was only moved is the same data."""
    paths = data_paths(plan)
    homes = {lock.file.sha256: path for path in paths for lock in timeline.locks(path)}
    gone = (path for path in data_paths(registered) if path not in paths)
    return with_paths(registered, {path: homes.get(timeline.locked_hash(path) or "", path) for path in gone})
