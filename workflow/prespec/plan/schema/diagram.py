"""The causal diagram."""

from prespec.plan.schema.base import Section


class Diagram(Section):
    edges: tuple[str, ...] = ()
    unmeasured: tuple[str, ...] = ()
