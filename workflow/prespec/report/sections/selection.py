"""Selection decisions and stability."""

from prespec.report.blocks import Block
from prespec.report.context import Report, Reported


def methods(report: Report, analysis: Reported) -> list[Block]:
    """This analysis's method in words, from the plan alone."""
    return []


def section(report: Report) -> list[Block]:
    """The body of the section."""
    return []


def decision_log(report: Report) -> list[Block]:
    """The whole log of each search, for the appendix."""
    return []


def synopsis(report: Report) -> list[str]:
    """A sentence or two for the synopsis."""
    return []
