"""Hypotheses tested together."""

from prespec.report.blocks import Block
from prespec.report.context import Report


def methods(report: Report) -> list[Block]:
    """The procedure in words, from the plan alone."""
    return []


def section(report: Report) -> list[Block]:
    """A section that ends the results."""
    return []


def synopsis(report: Report) -> list[str]:
    """A sentence or two for the synopsis."""
    return []
