"""Raw model output."""

from prespec.report.blocks import Block
from prespec.report.context import Report


def appendix(report: Report) -> list[Block]:
    """The body of the appendix."""
    return []
