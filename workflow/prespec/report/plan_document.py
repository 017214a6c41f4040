"""The plan document: what people sign."""

from prespec.report.blocks import Section
from prespec.report.context import Report


def sections(report: Report) -> list[Section]:
    """What follows the cover and the contents."""
    return []


def appendices(report: Report) -> list[Section]:
    return []
