"""The causal diagram."""

from prespec.report.blocks import Block
from prespec.report.context import Report


def section(report: Report) -> list[Block]:
    """A section that follows the objectives, here and in the plan document."""
    return []
