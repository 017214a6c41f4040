"""Methods, written from the resolved plan."""

from prespec.report.blocks import Block
from prespec.report.context import Report


def section(report: Report) -> list[Block]:
    """The body of the section."""
    return []
