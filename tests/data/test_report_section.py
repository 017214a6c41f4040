from prespec.data.describe import describe_rows
from prespec.report.blocks import Bullets, Table, walk
from prespec.report.context import Report
from prespec.report.sections import data

CONTENT = "Y,age,arm\n1,15,0\n2,,0\n3,20,0\n4,30,0\n5,40,1\n6,50,\n7,60,1\n"
VARIABLES = {"age": "continuous, label: Age, unit: years", "arm": "binary, label: Arm"}
ADULTS = "population: [{keep: age >= 18, reason: Adults}]\n"
SPARSE = {"check": "Sparse cells", "outcome": "caution", "message": "Few rows."}


def blocks_of(study, variation):
    study.write(CONTENT)
    rest = ADULTS + f"analyses: [{{id: other, role: sensitivity, reason: r, {variation}}}]"
    plan = study.plan(VARIABLES, rest, model="family: linear, outcome: y, exposure: arm, terms: [age]")
    table = study.table(plan)
    analyses = {
        each.id: {"rows": describe_rows(table, plan, each).to_json(), "checks": [SPARSE]} for each in plan.analyses
    }
    sets = {"study": table.summary.to_json() | {"hashes": {"data.csv": "0" * 64}}}
    report = Report({"plan": {"resolved": plan.model_dump(mode="json")}, "data": sets, "analyses": analyses})
    return list(walk([*data.section(report), *data.appendix(report)]))


def tables_of(blocks):
    found = (block for block in blocks if isinstance(block, Table))
    return {table.key: [list(getattr(row, "cells", row)) for row in (table.columns, *table.rows)] for table in found}


def test_the_section_accounts_for_every_row_and_check(study):
    blocks = blocks_of(study, "model: {terms: []}")
    tables = tables_of(blocks)
    assert list(tables) == ["checks", "flow", "missing", "baseline-primary", "outcome-primary"]
    assert [row[1:] for row in tables["flow"][1:]] == [["", "7"], ["1", "6"], ["1", "5"], ["1", "4"], ["", "4"]]
    assert tables["missing"][1:] == [["Arm", "1 (20.0%)", "Row excluded"]]
    assert tables["baseline-primary"][:3] == [
        ["Characteristic", "Arm: 0\nn = 2", "Arm: 1\nn = 2", "All\nn = 4"],
        ["Age (years)"],
        ["Mean (SD)", "25.0 (7.1)", "50.0 (14.1)", "37.5 (17.1)"],
    ]
    assert ["Sparse cells", "Caution", "Few rows."] in tables["checks"]
    assert ["Sparse cells", "Caution", "In ‘other’: as in the primary analysis."] in tables["checks"]
    assert any("'Y' as y" in block.items[0] for block in blocks if isinstance(block, Bullets))


def test_a_variation_with_other_rows_has_its_own_flow(study):
    assert tables_of(blocks_of(study, "population: []"))["flow-other-analyses"][-1] == ["Analysed", "", "5"]
