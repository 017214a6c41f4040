"""Each look of a trial has its own lock, and knows those before it."""

import pandas as pd
import pytest

from prespec.analysis.information import check_information
from prespec.cli.verify import verify
from prespec.errors import Refusal
from prespec.register.looks import taken_looks
from prespec.rules.request import RunRequest
from prespec.rules.statistics_jobs import statistics_jobs

INTERIM = "effects: {}\ninference: {interim: {information: [0.4, 0.7, 1], spending: obrien_fleming}}\nanalyses:"


@pytest.fixture
def trial(study):
    whole = pd.read_csv(study.data).sample(frac=1, random_state=1)

    def grown(rows):
        whole[:rows].to_csv(study.data, index=False)
        return study

    study.grown = grown
    return grown(75)


@pytest.fixture
def looked(trial):
    trial.edit("analyses:", INTERIM).register().lock(look=1).publish()
    return trial


def taken(trial):
    return [(look.information, look.final) for look in taken_looks(trial.assessment.history, "primary", "primary")]


def test_planned_looks_at_grown_data_are_prespecified(looked):
    looked.grown(140).lock(look=2, information=0.74).publish()
    verify(looked.grown(189).lock(look=3).publish().folder)
    assessment = looked.assessment
    assert (assessment.status, assessment.history.deviations) == ("prespecified", ())
    assert taken(looked) == [(0.4, False), (0.74, False), (1, True)]
    assert [look.analyses["primary"].n for look in assessment.history.looks[:2]] == [75, 140]
    assert assessment.history.earlier_results == ()


def test_the_fit_is_given_the_boundary_that_an_earlier_run_recorded(trial):
    first = {"look": 1, "looks": [{"information": 0.4, "z": 3.36, "nominal": 0.0008, "spent": 0.0008}]}
    trial.edit("analyses:", INTERIM).register().lock(look=1).publish(interim=first)
    jobs = statistics_jobs(RunRequest.of(trial.file, trial.grown(189).lock(look=3).assessment, "results"))
    fit = next(job for job in jobs if job.rule == "fit")
    assert [(look.information, look.z) for look in fit.looks] == [(0.4, 3.36), (1, None)]


def test_the_planned_information_is_not_taken_where_the_data_show_another(trial):
    trial.edit("analyses:", "sample_size: {per_arm: 90, risks: [0.4, 0.2]}\n" + INTERIM).register()
    assert check_information(trial.file, 1) is None
    with pytest.raises(Refusal, match=r"(?s)of the 180 participants.*planned at 70%.*--look 2 --information 0\.[34]"):
        check_information(trial.file, 2)
    trial.data.write_text(trial.data.read_text().replace("white", "Jane Doe"))
    trial.edit("[age, kg]", "[age, race]").amend()
    assert check_information(trial.file, 2).endswith("the data fail their checks; a run says how.")


def test_information_that_cannot_be_counted_is_said_to_be_assumed(looked):
    assert check_information(looked.file, 1) is None
    assert "taken to have 70% of the information" in check_information(looked.file, 2)


def test_an_amendment_after_a_look_is_post_hoc(looked):
    assessment = looked.edit("[age, kg]", "[age]").amend().grown(140).lock(look=2).assessment
    assert (assessment.analysis_status["primary"], assessment.originals[0].status) == ("post_hoc", "prespecified")


def test_unplanned_and_skipped_looks_show(looked):
    looked.grown(100).lock("The committee asked", information=0.5).look().grown(189).lock(look=3)
    assert taken(looked) == [(0.4, False), (0.5, False), (1, True)]
    unplanned, skipped = looked.assessment.history.deviations
    assert "unplanned look was taken at 50%" in unplanned
    assert "look 2 was not taken" in skipped


def test_a_peek_under_another_plan_shows(looked):
    looked.grown(140).another("peek").look()
    (deviation,) = looked.lock(look=2).assessment.history.deviations
    assert "Outside the locked looks, births.csv had been analysed under plan peek" in deviation


def test_grown_data_that_are_no_look_are_a_change_of_data(looked):
    assert looked.grown(100).lock("More came").assessment.status == "amended"
    assert looked.look().grown(189).lock(look=3).assessment.status == "amended"


def test_looks_that_were_added_late_excuse_no_change(trial):
    trial.register().lock().look().edit("analyses:", INTERIM).amend().lock(look=1)
    assert {each.status for each in trial.grown(189).lock(look=3).assessment.originals} == {"amended"}


def test_locking_a_look_twice_records_it_once(looked):
    before = looked.entries
    assert looked.lock(look=1).lock().entries == before


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (140, {}, "--look N"),
        (140, {"look": 4}, "has 3 looks"),
        (75, {"look": 2}, "needs later data"),
        (140, {"look": 2, "information": 0.4}, "more --information"),
        (140, {"look": 2, "information": 55}, "a share"),
        (140, {"information": 0.5}, "needs --reason"),
        (75, {"look": 1, "information": 0.5}, "for good"),
    ],
)
def test_a_look_that_cannot_follow_is_refused(looked, rows, options, message):
    with pytest.raises(Refusal, match=message):
        looked.grown(rows).lock(**options)


def test_the_first_lock_names_its_look_and_none_follows_the_last(trial):
    with pytest.raises(Refusal, match="--look N"):
        trial.edit("analyses:", INTERIM).register().lock()
    with pytest.raises(Refusal, match="no alpha is left"):
        trial.lock(look=3).grown(189).lock("One more", information=1.2)
