import math

import pytest

from prespec.report.blocks import Figure, Row, Table, walk
from prespec.report.figures import draw
from prespec.report.sections import sensitivity
from sensitivity.conftest import planned, reported

__all__ = ["planned", "reported"]  # fixtures


EVERYTHING = "e_value: true, influential: true, leave_out: race, specifications: {optional: [age, small]}"


def tables_of(report):
    held = (block.table if isinstance(block, Figure) else block for block in walk(sensitivity.section(report)))
    found = (each for each in held if isinstance(each, Table))
    return {table.key: [list(row.cells if isinstance(row, Row) else row) for row in table.rows] for table in found}


def test_each_analysis_is_shown_with_its_failures(reported):
    report = reported(EVERYTHING, terms="age", rest="diagram: {edges: [smoke <- age -> low -> small, smoke -> low]}")
    tables = tables_of(report)
    assert [row[0] for row in tables["centres-primary-table"][1:3]] == ["All", "Without Race white"]
    sets = {row[1]: row for row in tables["specifications-primary-1-table"]}
    assert (sets["Age"][-1], sets["None"][-1], sets["small"][2]) == ("Yes", "No", "failed: separation")
    assert "Another 2 gave no estimate" in sensitivity.synopsis(report)[-1]
    figures = [block for block in walk(sensitivity.section(report)) if isinstance(block, Figure)]
    assert ["(95% CI)" in draw(figure, "figure") for figure in figures] == [True, True]


def test_a_numeric_exposure_is_per_unit(reported):
    assert tables_of(reported("e_value: true", "slope", "race"))["e-values-primary"][0][0] == "Age, per year"


def test_each_contrast_has_an_e_value(reported):
    rows = tables_of(reported("e_value: true", "poisson", "age"))["e-values-primary"]
    assert [(row[0], row[1] == row[2]) for row in rows] == [
        ("Race: black vs white", True),
        ("Race: other vs white", True),
    ]


def test_an_e_value_is_that_of_the_plans_unit_of_effect(reported):
    report = reported("e_value: true", "slope", "race", rest="report: {per: {age: 10}}")
    found = report.primary.fitted.sensitivity.e_value
    (slope,) = found.contrasts.values()
    difference = 10 * slope.effect.estimate
    ratio = math.exp(0.91 * abs(difference) / found.sd)
    ((label, estimate, _, e_value, _),) = tables_of(report)["e-values-primary"]
    assert (label, float(estimate.split()[0])) == ("Age, per 10 years", pytest.approx(difference, rel=0.01))
    assert float(e_value) == pytest.approx(ratio + math.sqrt(ratio * (ratio - 1)), abs=0.005)
