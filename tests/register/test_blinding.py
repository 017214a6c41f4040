"""A trial is locked and reviewed blind, and nothing is called blind that was not."""

import numpy as np
import pandas as pd
import pytest

from prespec.cli.verify import verify
from prespec.data.load import load_table
from prespec.errors import Refusal
from prespec.plan.schema.data import Source
from prespec.register.runs import record_look
from prespec.register.summary import status_message
from prespec.report.context import Report
from prespec.report.sections import history, trial_course
from prespec.results.storage import load_results

BLINDED = ("id: subject}", "id: subject, join: {path: arms.csv, key: subject, allocation: smoke}}")
BY_AGE = "analyses:\n  - {id: by-age, role: secondary, model: {exposure: age, terms: [kg]}}"


@pytest.fixture
def trial(study):
    """Smoking stands for the arm. The custodian keeps it until `release`."""
    study.whole = pd.read_csv(study.data)
    study.extract = lambda **columns: (
        study.whole.drop(columns="smoke").assign(**columns).to_csv(study.data, index=False)
    )

    def release():
        study.whole[["subject", "smoke"]].to_csv(study.folder / "arms.csv", index=False)
        return study

    study.release = release
    study.extract()
    return study.edit(*BLINDED)


def review(trial):
    return trial.edit("[age, kg]", "[age]").amend()


def test_an_amendment_before_the_unblinding_is_a_blind_review(trial):
    verify(trial.register().lock().publish().folder)
    assert (trial.assessment.status, list(trial.assessment.file_hashes)) == ("blind", ["births.csv"])
    assessment = review(trial).release().unblind().assessment
    assert (assessment.status, assessment.originals, assessment.history.deviations) == ("prespecified", (), ())
    assert [version.blind_review for version in assessment.history.versions] == [False, True]
    assert list(assessment.file_hashes) == ["births.csv", "arms.csv"]
    assert "Version 2 is a blind review" in status_message(trial.file)
    verify(trial.publish().folder)


def test_after_the_unblinding_the_reviewed_plan_is_the_original(trial):
    review(trial.register().lock()).release().unblind()
    assessment = trial.edit("terms: [age]\n", "terms: [kg]\n").amend().assessment
    assert assessment.analysis_status["primary"] == "post_hoc"
    assert assessment.originals[0].plan.top_level.model.terms == ("age",)


def test_a_review_does_not_cover_what_the_blind_data_show(trial):
    trial.edit("analyses:", BY_AGE).register().lock().look()
    trial.edit("terms: [kg]", "terms: []").edit("analyses:", BY_AGE.replace("by-age", "new"))
    assessment = review(trial).release().unblind().assessment
    statuses = assessment.analysis_status
    assert (assessment.status, statuses["primary"]) == ("amended", "prespecified")
    assert (statuses["by-age"], statuses["new"]) == ("post_hoc", "post_hoc")
    assert [each.key for each in assessment.originals] == ["by-age-as-registered"]


def test_data_may_be_corrected_while_blind(trial):
    trial.edit("analyses:", BY_AGE).register().lock().publish()
    assessment = trial.correct_a_cell().lock("A query was answered").release().unblind().assessment
    assert (assessment.analysis_status["primary"], assessment.analysis_status["by-age"]) == ("prespecified", "amended")
    assert "still blind" in assessment.history.deviations[0]
    assert assessment.history.earlier_results == ()


def test_data_that_hold_the_allocation_cannot_be_locked_blind(trial):
    trial.extract(SMOKE=trial.whole.smoke)
    with pytest.raises(Refusal, match=r"not blind.*SMOKE in births\.csv"):
        trial.register().lock()


@pytest.mark.parametrize("is_replaced", [False, True])
@pytest.mark.parametrize(
    "disguised",
    [lambda arm: arm.map({0: "kit A", 1: "kit B"}), lambda arm: arm * np.linspace(1, 9, len(arm))],
    ids=["a code", "a drug level"],
)
def test_the_allocation_under_another_name_undoes_the_review(trial, disguised, is_replaced):
    trial.extract(extra=disguised(trial.whole.smoke))
    review(trial.register().lock())
    if is_replaced:
        trial.extract()
        trial.lock("Without a column")
    assessment = trial.release().unblind().assessment
    assert assessment.analysis_status["primary"] == "post_hoc"
    assert "told apart by extra in births.csv" in assessment.history.deviations[0]
    assert not any(lock.blind for lock in assessment.history.locks)


def test_the_allocation_is_looked_for_in_records_too(trial):
    visits = trial.whole[["subject"]].assign(dose=trial.whole.smoke * 50).merge(pd.DataFrame({"week": [1, 2]}), "cross")
    visits.rename(columns={"subject": "patient"}).to_csv(trial.folder / "visits.csv", index=False)
    trial.edit("variables:\n", "  visits: {path: visits.csv, role: records, id: patient}\nvariables:\n")
    assessment = review(trial.register().lock()).release().unblind().assessment
    assert "told apart by dose in visits.csv" in assessment.history.deviations[0]


@pytest.mark.parametrize(("term", "post_hoc"), [("smoke", ()), ("age", ("multiplicity",))])
def test_a_review_may_choose_only_hypotheses_about_the_arms(trial, term, post_hoc):
    hypotheses = f"[{{id: a, term: {term}}}, {{id: b, analysis: crude, term: smoke}}]"
    trial.register().lock().edit("analyses:", f"multiplicity: {{method: holm, hypotheses: {hypotheses}}}\nanalyses:")
    assert trial.amend().release().unblind().assessment.history.post_hoc_sections == post_hoc


def test_the_documents_tell_of_the_review(trial):
    folder = review(trial.register().lock()).release().unblind().publish().folder
    report = Report(load_results(folder / "results.json"), trial.entries)
    assert trial_course.cover_facts(report.results.history) == [
        ("Blinding", "Locked blind; amended in blind review (version 2); unblinded")
    ]
    assert "A blind review: recorded after the lock" in repr(history.section(report))
    assert "kept apart, in arms.csv" in repr(trial_course.planned_blinding(report))


def test_nothing_is_done_blind_beside_the_allocation(trial):
    trial.register().lock().release()
    for step in (trial.look, trial.lock, lambda: review(trial)):
        with pytest.raises(Refusal, match="prespec unblind"):
            step()


def test_a_lock_with_the_allocation_is_not_blind(trial):
    assert review(trial.register().release().lock()).assessment.analysis_status["primary"] == "post_hoc"


def test_an_earlier_sight_of_the_allocation_is_found_at_the_unblinding(trial):
    trial.register().lock().release()
    record_look(trial.folder, trial.folder / "arms.csv", "A peek", Source(path="arms.csv"))
    (trial.folder / "arms.csv").unlink()
    assert review(trial).release().unblind().assessment.analysis_status["primary"] == "post_hoc"


def test_a_variable_that_was_seen_cannot_become_the_allocation(trial):
    trial.register().lock().edit("allocation: smoke", "allocation: race").edit("exposure: smoke", "exposure: race")
    assert trial.amend().assessment.history.versions[1].after_data
    with pytest.raises(Refusal, match="not blind"):
        trial.look()


def test_a_blind_lock_is_a_sight_for_a_plan_that_is_registered_later(trial):
    late = trial.register().lock().another("late").register().lock()
    trial.release().unblind()
    assert (trial.assessment.status, late.assessment.status) == ("prespecified", "post_hoc")


def test_the_dummy_allocation_is_balanced_and_owes_nothing_to_the_true_one(trial):
    dummy = load_table(trial.release().file.plan, "study", trial.folder, blind=True).columns["smoke"]
    assert sorted(np.bincount(dummy.astype(int))) == [94, 95]
    assert abs(np.corrcoef(dummy, trial.whole.smoke)[0, 1]) < 0.2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("allocation: smoke", "allocation: age", "binary or categorical"),
        ("allocation: smoke", "allocation: smokes", "smokes"),
        ("path: arms.csv", "path: births.csv", "a file of its own"),
    ],
)
def test_check_refuses_an_allocation_that_cannot_be_kept_apart(trial, old, new, message):
    with pytest.raises(Refusal, match=message):
        trial.edit(old, new).register()
