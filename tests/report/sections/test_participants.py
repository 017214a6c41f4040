from data.conftest import study
from prespec.data.describe import describe_rows
from prespec.report.blocks import Bullets, Figure, Table, walk
from prespec.report.sections import data, participants
from real_studies import report_of

__all__ = ["study"]  # fixtures


CONTENT = "Y,age,arm\n1,15,0\n2,,0\n3,20,0\n4,30,0\n5,40,1\n6,50,\n7,60,1\n"
VARIABLES = {"age": "continuous, label: Age, unit: years", "arm": "binary, label: Arm"}
ADULTS = "population: [{keep: age >= 18, reason: Adults}]\n"


def blocks_of(study, variation):
    study.write(CONTENT)
    rest = ADULTS + f"analyses: [{{id: other, role: sensitivity, reason: r, {variation}}}]"
    plan = study.plan(VARIABLES, rest, model="family: linear, outcome: y, exposure: arm, terms: [age]")
    table = study.table(plan)
    analyses = {each.id: {"rows": describe_rows(table, plan, each).to_json()} for each in plan.analyses}
    sets = {"study": table.summary.to_json() | {"hashes": {"data.csv": "0" * 64}}}
    report = report_of(plan, data=sets, analyses=analyses)
    return list(walk([*participants.section(report), *data.appendix(report), *participants.appendix(report)]))


def tables_of(blocks):
    held = (block.table if isinstance(block, Figure) else block for block in blocks)
    found = (each for each in held if isinstance(each, Table))
    return {table.key: [list(getattr(row, "cells", row)) for row in (table.headings, *table.rows)] for table in found}


def test_the_section_accounts_for_every_row_and_check(study):
    blocks = blocks_of(study, "model: {terms: []}")
    tables = tables_of(blocks)
    assert list(tables) == ["flow", "baseline-primary", "missing", "checks"]
    assert [row[1:] for row in tables["flow"][1:]] == [
        ["4", "2", "7"],
        ["1", "0", "1"],
        ["1", "0", "1"],
        ["0", "0", "1"],
        ["2", "2", "4"],
    ]
    assert tables["missing"][1:] == [["Arm", "1/5 (20.0%)", "Excluded"]]
    assert tables["baseline-primary"][:3] == [
        ["Characteristic", "Arm: 0\nN = 2", "Arm: 1\nN = 2", "All\nN = 4"],
        ["Age (years)"],
        ["Mean (SD)", "25.0 (7.1)", "50.0 (14.1)", "37.5 (17.1)"],
    ]
    assert any("'Y' as y" in block.items[0] for block in blocks if isinstance(block, Bullets))


def test_a_variation_with_other_rows_has_its_own_flow(study):
    assert tables_of(blocks_of(study, "population: []"))["flow-other-analyses"][-1] == ["Analysed", "3", "2", "5"]
