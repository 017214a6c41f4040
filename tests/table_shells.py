"""Compares a report's tables with its plan document's shells."""

import re

from prespec.report.documents import plan_document
from prespec.report.shells import result_sections, tables_in

# A failed assumption stays beside its result, and is a check; these others are left out where they would be empty.
CHECKS = ("proportional-", "signs-")
IF_NEEDED = ("flow", "missing", "complete-cases-", "imputed-", "pairs-", "median-time-", "quartiles-")


def shells_of(report):
    document = plan_document(report)
    shells = tables_in(each for each in document.sections if each.key == "shells")
    return [(placed, table) for placed, table in document.tables() if table in shells]


def _frames(tables):
    return {each.key: [each.title, *(re.sub(r"= [\dx,]+", "= N", name) for name in each.headings)] for each in tables}


def assert_shells_correspond(report):
    shells = _frames(table for _, table in shells_of(report))
    tables = _frames(each for each in tables_in(result_sections(report)) if not each.key.startswith(CHECKS))
    assert tables
    assert {key: shells.get(key) for key in tables} == tables
    if not any(each.failure for each in report.analyses):
        assert [key for key in shells if key not in tables and not key.startswith(IF_NEEDED)] == []
