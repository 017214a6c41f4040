"""Files of records are locked and recognised, and the choice of sets and records is part of an analysis."""

import numpy as np
import pytest

from prespec.errors import Refusal

RECORDS = """\
  visits: {path: visits.csv, role: records, id: subject, variables: {week: {type: count}, score: {type: continuous}}}
sets:
  adults: {keep: age >= 18, label: Adults}
variables:"""
SCORE = """\
analyses:
  - {id: score, role: primary, based_on: none, title: Score, set: adults, records: {from: visits, keep: week == 8},
     model: {family: linear, outcome: score, exposure: smoke}}"""


@pytest.fixture
def trial(study):
    scores = np.random.default_rng(1).normal(20, 5, 200).round(2)
    rows = (f"{at // 2 + 1},{4 + 4 * (at % 2)},{score}\n" for at, score in enumerate(scores))
    (study.folder / "visits.csv").write_text("subject,week,score\n" + "".join(rows))
    return study.edit("\nvariables:", "\n" + RECORDS).edit("analyses:", SCORE)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("week == 8", "week == 4", {"score"}),
        ("age >= 18", "age >= 21", {"score"}),
        ("score: {type: continuous}", "score: {type: continuous, missing: [20]}", {"score"}),
        ("week == 8", "week==8", set()),
        ("adults", "grown", set()),
        ("title: Score", "title: Test score", set()),
    ],
)
def test_what_changes_an_analysis(trial, old, new, changed):
    statuses = trial.register().lock().edit(old, new).amend().assessment.analysis_status
    assert {id for id, status in statuses.items() if status != "prespecified"} == changed


def test_a_lock_needs_the_records(trial):
    (trial.folder / "visits.csv").unlink()
    with pytest.raises(Refusal, match=r"visits\.csv"):
        trial.register().lock()


def test_records_cannot_change_after_the_lock(trial):
    visits = trial.register().lock().folder / "visits.csv"
    visits.write_text(visits.read_text() + "1,12,3\n")
    with pytest.raises(Refusal, match=r"visits\.csv"):
        trial.look()


def test_records_that_were_analysed_are_recognised_in_a_copy(trial):
    later = trial.look().another("later").edit("births.csv", "others.csv").edit("visits.csv", "copy.csv")
    (trial.folder / "copy.csv").write_text((trial.folder / "visits.csv").read_text().replace(",", ";"))
    assert later.bring("pbc", "others.csv").register().lock().assessment.status == "post_hoc"
