"""The parts of a plan that give results of their own, outside any one analysis."""

from typing import NamedTuple


class PlanPart(NamedTuple):
    needs_data: bool = False
    implementation: str | None = None
    """The function, by name, that finds its results from the plan in one step."""


PLAN_PARTS = {
    "multiplicity": PlanPart(needs_data=True),
    "sample_size": PlanPart(implementation="prespec.analysis.sample_size:planned_size"),
    "planned_looks": PlanPart(implementation="prespec.effects.interim:planned_looks"),
    "simulation": PlanPart(),
    "diagram": PlanPart(implementation="prespec.effects.diagram:describe_diagram"),
}
WITHOUT_DATA = (
    "plan",
    "status",
    "history",
    "software",
    *(key for key, part in PLAN_PARTS.items() if not part.needs_data),
)
"""The keys of results.json that hold nothing of the data."""
