"""Sources, checks, participant flow, missing values and baseline characteristics."""

from prespec.report.blocks import Block
from prespec.report.context import Report


def section(report: Report) -> list[Block]:
    """The body of the section."""
    return []


def appendix(report: Report) -> list[Block]:
    """Sections for the appendix of further results."""
    return []
