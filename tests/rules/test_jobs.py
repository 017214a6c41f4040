"""A change reruns what it affects, and nothing else."""

import os

import pytest

from prespec.plan.load import load_plan
from prespec.register.assessment import assess
from prespec.rules import jobs
from prespec.rules.request import RunRequest
from prespec.rules.statistics_jobs import statistics_jobs

RESAMPLED = """\
selection: {method: backward, criterion: aic}
stability: {resamples: 20}
validation: {bootstrap: 20}
analyses:
  - {id: other, role: sensitivity, reason: Fewer terms, model: {terms: [age]}}
"""
EVERYTHING = {"data checks", "model fits", "primary: stability", "primary: bootstrap", "primary: performance"}


def planned(study):
    plan_file = load_plan(study.plan)
    return {job.output: job for job in statistics_jobs(RunRequest.of(plan_file, assess(plan_file), "results"))}


def steps_rerun(study, change):
    study.append(RESAMPLED)
    before = planned(study)
    change()
    return {job.step for output, job in planned(study).items() if output not in before} - {"results.json"}


@pytest.mark.parametrize(
    ("old", "new", "steps"),
    [
        ("title: Smoking", "title: Tobacco", set()),
        ("reason: Fewer terms", "reason: Simpler", set()),
        ("resamples: 20", "resamples: 30", {"data checks", "primary: stability"}),
        ("bootstrap: 20", "bootstrap: 30", {"data checks", "primary: bootstrap"}),
        ("terms: [age]}", "terms: [lwt]}", {"data checks", "model fits"}),
        ("variables:\n", "variables:\n  ht: {type: binary}\n", {"data checks"}),
        ("age: {type: continuous}", "age: {type: continuous, column: ftv}", EVERYTHING),
        ("intent:", "seed: 2\nintent:", EVERYTHING),
    ],
)
def test_an_edit_reruns_what_it_affects(study, old, new, steps):
    assert steps_rerun(study, lambda: study.edit(old, new)) == steps


def test_changed_data_with_an_older_time_rerun_everything(study):
    def change():
        study.data.write_text(study.data.read_text().replace("85,0,19", "85,1,19"))
        os.utime(study.data, (0, 0))

    assert steps_rerun(study, change) == EVERYTHING


@pytest.mark.parametrize("name", ["code_digest", "software"])
def test_changed_code_or_libraries_rerun_everything(study, monkeypatch, name):
    assert steps_rerun(study, lambda: monkeypatch.setattr(jobs, name, lambda **_: "other")) == EVERYTHING
