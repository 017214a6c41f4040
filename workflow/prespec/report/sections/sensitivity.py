"""Sensitivity analyses that take one line of plan."""

from prespec.report.blocks import Block
from prespec.report.context import Report, Reported


def methods(report: Report, analysis: Reported) -> list[Block]:
    """This analysis's method in words, from the plan alone."""
    return []


def section(report: Report) -> list[Block]:
    """Sections that follow the table of sensitivity analyses."""
    return []


def synopsis(report: Report) -> list[str]:
    """A sentence or two for the synopsis."""
    return []
