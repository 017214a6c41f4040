"""The sample size that developing the model needs."""

from prespec.report.blocks import Block
from prespec.report.context import Report


def section(report: Report) -> list[Block]:
    """A section of the methods, and of the plan document."""
    return []
