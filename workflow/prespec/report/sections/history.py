"""The plan's history."""

from prespec.report.blocks import Block
from prespec.report.context import Report


def section(report: Report) -> list[Block]:
    """The body of the section."""
    return []


def synopsis(report: Report) -> list[str]:
    """The deviations, or that there were none."""
    return []
