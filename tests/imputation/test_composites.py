"""Variables that can be known while a part of them is missing, and filters on incomplete variables."""

import numpy as np
import pytest

from imputation.incomplete import plan_of
from prespec.data.checks import unchecked_table
from prespec.data.column import DataColumn
from prespec.data.derive import derive
from prespec.data.population import analysis_rows
from prespec.data.selection_bias import composite_notes, selection_biases
from prespec.plan.used_variables import needed_variables
from prespec.strategy.context import Context

N = 4000
COMPLETE_CASES = {"method": "complete_case", "imputations": None, "iterations": None}
PARTS = {"died": {"type": "binary"}, "infarct": {"type": "binary"}}
PARTS["either"] = {"type": "binary", "from": "died or infarct"}
EXPRESSIONS = [
    "died or infarct",
    "not died and not infarct",
    "1 if died else infarct",
    "not either",
    "infarct <= died < 1",
]


def study(lacking=lambda columns, chance: chance < 0.3, part="infarct"):
    rng = np.random.default_rng(1)
    whole = {"died": rng.random(N) < 0.2, "infarct": rng.random(N) < 0.15, "x": rng.normal(size=N)}
    whole["z"] = rng.normal(size=N)
    return whole, whole | {part: np.where(lacking(whole, rng.random(N)), np.nan, whole[part])}


def prepared(columns, expression="died or infarct", missing=None, terms=("x",), **sections):
    plan = plan_of("logistic", terms, PARTS | {"y": {"type": "binary", "from": expression}}, None, missing, **sections)
    variables = needed_variables(plan, plan.top_level, "study")
    read = {
        name: DataColumn(1.0 * columns[name], each.labels or None)
        for name, each in variables.items()
        if name in columns
    }
    return unchecked_table("study", derive(variables, read, N)[0], N), plan, plan.top_level


def share(table, plan, analysis, name="y"):
    rows = Context(plan, analysis, analysis_rows(table, plan, analysis)).fit().rows
    return np.average(rows[name], weights=rows.weights)


@pytest.mark.parametrize("missing", [None, COMPLETE_CASES])
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_a_missing_part_does_not_move_the_risk(expression, missing):
    whole, gapped = (prepared(columns, expression, missing) for columns in study())
    assert share(*gapped) == pytest.approx(share(*whole), abs=0.015)  # the rows where it is known are 0.05 out
    assert not list(selection_biases(*gapped))


def test_rows_that_are_left_out_though_their_outcome_is_known_are_counted():
    _, gapped = study()
    (note,) = composite_notes(*prepared(gapped, missing=COMPLETE_CASES))
    assert f"y counts as missing in {np.sum(gapped['died'] & np.isnan(gapped['infarct']))} more rows" in note
    assert not list(composite_notes(*prepared(gapped)))


def test_a_composite_predictor_is_imputed_through_its_parts():
    whole, gapped = (prepared(columns, "z > 0", terms=["either"]) for columns in study())
    assert share(*gapped, "either") == pytest.approx(share(*whole, "either"), abs=0.015)


@pytest.mark.parametrize(
    ("expression", "lacking"),
    [
        ("died or infarct", lambda columns, chance: columns["died"]),
        ("died or (not missing(infarct) and infarct)", lambda columns, chance: chance < 0.3),
    ],
)
def test_no_row_is_lost_where_the_outcome_is_always_known(expression, lacking):
    found = prepared(study(lacking)[1], expression, COMPLETE_CASES)
    assert len(analysis_rows(*found)) == N and not list(selection_biases(*found))


@pytest.mark.parametrize("among_dead", [0, 0.6, 1])
def test_a_part_whose_absence_depends_on_the_others_must_be_imputed(among_dead):
    whole, gapped = study(lambda columns, chance: chance < np.where(columns["died"], among_dead, 0.3))
    (fault,) = selection_biases(*prepared(gapped, missing=COMPLETE_CASES))
    assert "whether infarct is missing depends" in fault and "method: impute" in fault
    assert not list(
        selection_biases(*prepared(gapped, missing=COMPLETE_CASES, population=[{"keep": "not missing(y)"}]))
    )
    assert not list(selection_biases(*prepared(gapped)))
    assert share(*prepared(gapped)) == pytest.approx(share(*prepared(whole)), abs=0.015)


def test_a_filter_may_not_silently_undo_an_imputation():
    _, gapped = study(part="x")

    def faults(keep, missing=None):
        return list(selection_biases(*prepared(gapped, missing=missing, population=[{"keep": keep}])))

    assert "for lack of x" in faults("x < 2")[0] and "for lack of x" in faults("z > 0 or x < 2")[0]
    assert not faults("missing(x) or x < 2") + faults("not missing(x) and x < 2") + faults("x < 2", COMPLETE_CASES)


def test_rows_that_lack_every_part_are_ordinary_incomplete_cases():
    _, gapped = study(lambda columns, chance: columns["died"])
    lost = gapped["z"] > 1
    gapped |= {name: np.where(lost, np.nan, gapped[name]) for name in ("died", "infarct")}
    found = prepared(gapped, missing=COMPLETE_CASES)
    assert len(analysis_rows(*found)) == N - lost.sum() and not list(selection_biases(*found))
