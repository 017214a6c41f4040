"""A plan with only external data is guarded as any other is, and a model file as its data are."""

from types import SimpleNamespace

import pytest

from prespec.errors import Refusal
from prespec.plan.load import load_plan
from prespec.plan.migrations import with_current_defaults
from prespec.plan.summary import summary
from prespec.register.actions import register_plan
from prespec.register.assessment import assess
from prespec.register.locking import lock_data
from prespec.register.runs import record_run
from prespec.register.verify.data import find_data, reading_from
from prespec.register.verify.numbers import compare
from prespec.rules.folder import Folder, Replacement, replace_contents
from prespec.rules.occupant import refuse_anothers_output

PLAN = """\
prespec: 1
id: smoking
title: Two models of low birth weight
intent: prediction
data:
  study: {path: births.csv, id: subject, role: external}
variables:
  low: {type: binary}
  lwt: {type: continuous}
  kg: {type: continuous, from: lwt / 2.2}
model: {family: logistic, outcome: low, terms: [kg], published: {file: model.json}}
validation: {compare: [rival]}
analyses:
  - {id: rival, role: secondary, model: {published: {coefficients: {intercept: 1, kg: -0.03}}}}
"""


@pytest.fixture
def registered(study):
    study.path.write_text(PLAN)
    (study.folder / "model.json").write_text("{}")
    return study.register()


def test_nothing_runs_until_the_data_and_the_model_are_locked(registered):
    with pytest.raises(Refusal, match=r"not locked \(births.csv and model.json\)"):
        _ = registered.assessment
    assessment = registered.lock().assessment
    assert (assessment.status, set(assessment.file_hashes)) == ("prespecified", {"births.csv", "model.json"})
    (registered.folder / "model.json").write_text("{ }")
    with pytest.raises(Refusal, match=r"model\.json: locked with"):
        _ = registered.assessment


def test_check_counts_no_coefficients_for_a_model_file(registered):
    _, _, of_file, of_equation = summary(registered.file).splitlines()
    assert "on kg, with any curves and products of model.json;" in of_file
    assert "on kg (1 df);" in of_equation


def test_a_recomputation_finds_the_model_wherever_it_lies(registered):
    assessment = registered.lock().assessment
    moved = (registered.folder / "model.json").rename(registered.folder / "moved.json")
    found = reading_from(assessment, find_data(assessment, registered.folder, registered.folder)).plan.top_level
    assert found.model.published.file == moved.resolve().as_posix()
    assert with_current_defaults(found, registered.file.plan) is None
    plans = (assessment.plan.top_level, found)
    (check,) = compare(*({"analyses": {"primary": {"plan": each.model_dump(mode="json")}}} for each in plans))
    assert "agree exactly" in str(check)


@pytest.mark.parametrize(("old", "new"), [("kg: -0.03", "kg: -0.01"), ("lwt / 2.2", "lwt / 2")])
def test_a_later_change_to_the_rival_or_a_variable_makes_both_post_hoc(registered, old, new):
    assessment = registered.lock().look().edit(old, new).amend().assessment
    assert assessment.analysis_status == {"primary": "post_hoc", "rival": "post_hoc"}


@pytest.mark.parametrize("changed", [None, "model.json", "births.csv"])
def test_a_file_chosen_after_a_draft_saw_the_data_is_not_prespecified(registered, changed):
    (path := registered.folder / "draft.yaml").write_text(PLAN.replace("id: smoking", "id: draft"))
    record_run(draft := load_plan(path), assess(draft))
    if changed == "model.json":
        (registered.folder / changed).write_text("{ }")
    elif changed:
        registered.correct_a_cell()
    assessment = registered.lock().assessment
    assert {assessment.status, *assessment.analysis_status.values()} == {"amended" if changed else "prespecified"}
    assert [f"before {changed} was locked" in each for each in assessment.history.deviations] == [True] * bool(changed)


@pytest.mark.parametrize("is_registered", [False, True])
def test_a_model_that_another_plan_fitted_to_the_data_is_not_prespecified(registered, is_registered):
    fitted = PLAN.partition(", published")[0].replace(", role: external", "").replace("id: smoking", "id: draft")
    (path := registered.folder / "draft.yaml").write_text(fitted + "}")
    if is_registered:
        register_plan(load_plan(path))
        lock_data(load_plan(path), None, False, None, None)
    record_run(draft := load_plan(path), assess(draft))
    (registered.folder / "model.json").write_text('{"fitted": true}')
    assert registered.lock().assessment.status == "amended"


def test_a_plan_s_output_does_not_replace_the_model_that_it_validates(registered):
    out = registered.folder.parent / "reports" / "smoking"
    replace_contents([Replacement(Folder(out), {"plan.yaml": b"id: smoking", "model.json": b"{}"}, out / "kept")])
    registered.edit("file: model.json", "file: ../reports/smoking/model.json").amend().lock()
    request = SimpleNamespace(assessment=registered.assessment, data_folder=registered.folder)
    with pytest.raises(Refusal, match="which its own output would replace"):
        refuse_anothers_output(request, Folder(out))
