import re

import pytest

from prespec.analysis.fit import fit_analysis
from prespec.data.describe import describe_rows
from prespec.data.dummy.tables import dummy_table
from prespec.data.population import analysis_rows
from prespec.files import plain
from prespec.report import outline
from prespec.report.blocks import Figure, Table, walk
from prespec.report.shells import shells
from prespec.strategy.context import Context
from real_studies import report_of

MODEL = "family: logistic, outcome: low, terms: [age, race]"
CRUDE = "analyses: [{id: crude, role: sensitivity, model: {terms: []}}]"


def rehearsed(plan):
    table, analyses = dummy_table(plan, "study"), {}
    for analysis in plan.analyses:
        fit = fit_analysis(Context(plan, analysis, analysis_rows(table, plan, analysis))).to_json()
        analyses[analysis.id] = fit | {"rows": describe_rows(table, plan, analysis).to_json()}
    return plain({"analyses": analyses, "data": {"study": table.summary.to_json() | {"hashes": {}}}})


def headings(blocks):
    tables = (block for block in walk(blocks) if isinstance(block, Table))
    return {(table.title, *(re.sub(r"N = \d+", "N = xxx", name) for name in table.headings)) for table in tables}


@pytest.mark.parametrize(
    ("model", "rest", "count"),
    [
        (f"{MODEL}, exposure: smoke", CRUDE, 5),
        (f"{MODEL}, exposure: smoke", "effects: {method: standardised, subgroups: [sex]}", 5),
        (MODEL, "selection: {method: backward}\nstability: null", 4),
    ],
)
def test_each_shell_has_the_title_and_headings_of_a_real_table(loaded, model, rest, count):
    plan = loaded(f"population: [keep: visits > 0]\n{rest}", model=model)
    report, empty = report_of(plan, **rehearsed(plan)), headings(shells(report_of(plan)))
    real = list(walk([*outline.body(report), *outline.back_matter(report)]))
    assert len(empty) == count
    assert empty <= headings([*real, *(each.table for each in real if isinstance(each, Figure) and each.table)])
