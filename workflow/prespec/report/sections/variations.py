"""Sensitivity analyses beside the primary result."""

from prespec.report.blocks import Block
from prespec.report.context import Report


def section(report: Report) -> list[Block]:
    """One table and one forest plot."""
    return []


def synopsis(report: Report) -> list[str]:
    """The range across sensitivity analyses."""
    return []
