"""Adjusted means, contrasts and subgroups."""

from prespec.report.blocks import Block
from prespec.report.context import Report, Reported


def methods(report: Report, analysis: Reported) -> list[Block]:
    """This analysis's method in words, from the plan alone."""
    return []


def results(report: Report, analysis: Reported) -> list[Block]:
    """Under this analysis's heading in the results."""
    return []
