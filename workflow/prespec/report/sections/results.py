"""The fitted models."""

from prespec.report.blocks import Block
from prespec.report.context import Report, Reported


def results(report: Report, analysis: Reported) -> list[Block]:
    """Under this analysis's heading in the results."""
    return []


def appendix(report: Report) -> list[Block]:
    """Sections for the appendix of further results."""
    return []
