"""All the diagnostics of one fit."""

from prespec.data.rows import Rows
from prespec.files import Record
from prespec.models.estimate import Estimate
from prespec.plan.schema.plan import Analysis


def diagnose(analysis: Analysis, estimate: Estimate, rows: Rows) -> Record:
    return {}
