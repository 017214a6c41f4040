"""Sensitivity analyses that take one line of plan."""

from prespec.plan.schema.base import Section


class Sensitivity(Section):
    e_value: bool = False
