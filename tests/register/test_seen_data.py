"""Data that change after their people's outcomes were seen, in whatever file."""

import shutil

import numpy as np
import pandas as pd
import pytest

from prespec.plan.schema.data import Source
from prespec.register.merging import merge_registers
from prespec.register.runs import record_look
from support import data_file

BIRTHS = pd.read_csv(data_file("birthwt"))
BASELINE = BIRTHS.drop(columns=["low", "bwt"])
INTERIM = "effects: {}\ninference: {interim: {information: [0.5, 1], spending: pocock}}\nanalyses:"


def disguised(frame):
    frame = frame.sample(frac=1, random_state=1).assign(subject=range(len(frame)))
    return frame.rename(columns=lambda name: name if name == "subject" else f"{name}_x")


def fewer(frame):
    return frame[frame.index % 9 > 0]


def other_outcomes(frame):
    return frame.assign(low=np.where(frame.index % 12, frame.low, 1 - frame.low))


def run_draft(study, frame):
    """It names every column."""
    frame.to_csv(study.folder / "copy.csv", index=False)
    named = "".join(f"\n  v{at}: {{type: continuous, column: {name}}}" for at, name in enumerate(frame))
    return study.another("draft").edit("births.csv", "copy.csv").edit("variables:", f"variables:{named}").look()


def locked_as(study, frame, reason=None, **options):
    frame.to_csv(study.data, index=False)
    return study.lock(reason, **options).assessment


def statuses(assessment):
    return {assessment.status, *assessment.analysis_status.values()}


@pytest.mark.parametrize("edit", [fewer, other_outcomes])
@pytest.mark.parametrize(
    "seen",
    [BIRTHS, disguised(BIRTHS), BIRTHS.drop(columns="low"), BASELINE.assign(small=BIRTHS.low.map({0: "", 1: "Y"}))],
    ids=["copy", "disguised", "the outcome before it was cut", "recoded"],
)
def test_data_edited_after_a_draft_ran_on_a_copy_are_amended(study, seen, edit):
    run_draft(study.register(), seen)
    assessment = locked_as(study, edit(BIRTHS))
    assert statuses(assessment) == {"amended"}
    assert (
        "under plan draft (copy.csv) before births.csv was locked. The locked file differs"
        in assessment.history.deviations[0]
    )


@pytest.mark.parametrize(
    "seen",
    [BASELINE, disguised(BASELINE), BASELINE.assign(low=None), BASELINE.assign(crp=np.arange(189) ** 2 % 97)],
    ids=["baseline", "disguised", "outcomes still blank", "other variables"],
)
def test_an_extract_without_the_outcomes_excuses_later_cleaning(study, seen):
    run_draft(study.register(), seen)
    assert statuses(locked_as(study, fewer(BIRTHS))) == {"prespecified"}
    assert statuses(locked_as(study, fewer(other_outcomes(BIRTHS)), "Queries answered")) == {"prespecified"}


@pytest.mark.parametrize("is_relocked", [False, True])
@pytest.mark.parametrize(
    ("saved", "status"),
    [
        (BIRTHS[BIRTHS.columns[::-1]].astype({"age": float}).assign(note="x", bwt=0), "prespecified"),
        (BIRTHS[::-1].assign(subject=range(189)), "prespecified"),
        (BIRTHS.assign(smoke=BIRTHS.smoke.to_numpy()[::-1]), "amended"),
        (BIRTHS.rename(columns={"low": "ht", "ht": "low"}), "amended"),
    ],
    ids=["other columns", "sorted and renumbered", "a column sorted alone", "names swapped"],
)
def test_only_what_the_plan_reads_counts(study, is_relocked, saved, status):
    study.register().lock().look() if is_relocked else run_draft(study.register(), BIRTHS)
    assessment = locked_as(study, saved, "Saved again")
    assert statuses(assessment) == {status}
    if is_relocked:
        assert ("no change to any value" in assessment.history.deviations[0]) == (status == "prespecified")


def test_the_order_of_rows_counts_where_an_analysis_draws_at_random(study):
    study.edit("analyses:", "missing: {method: impute}\nanalyses:").register().lock().look()
    assert locked_as(study, BIRTHS[::-1], "Sorted").status == "amended"


@pytest.mark.parametrize(("labels", "status"), [(("No", "Yes"), "prespecified"), (("Yes", "No"), "amended")])
def test_value_labels_count(study, labels, status):
    def save(path, named):
        BIRTHS.to_stata(study.folder / path, write_index=False, value_labels={"smoke": dict(enumerate(named))})

    save("copy.dta", ("No", "Yes"))
    study.edit("births.csv", "births.dta").register().another("draft").edit("births.dta", "copy.dta").look()
    save("births.dta", labels)
    assert study.lock().assessment.status == status


def test_long_keys_are_compared_exactly(study):
    arms = BIRTHS[["smoke"]].assign(subject=10**9 + np.arange(189))
    BIRTHS.drop(columns="smoke").assign(subject=arms.subject).to_csv(study.data, index=False)
    arms.to_csv(study.folder / "arms.csv", index=False)
    study.edit("id: subject", "id: subject, join: {path: arms.csv, key: subject}").register().lock().look()
    arms.assign(subject=arms.subject.to_numpy()[[2, 1, 0, *range(3, 189)]]).to_csv(
        study.folder / "arms.csv", index=False
    )
    assert study.lock("Two were mixed up").assessment.status == "amended"


def test_a_file_that_lay_untouched_was_not_chosen(study):
    run_draft(study.register(), disguised(BIRTHS[BIRTHS.age > 22]))
    (study.folder / "copy.csv").unlink()
    shutil.rmtree(study.folder.parent / ".prespec")
    assert statuses(study.lock().assessment) == {"prespecified"}


def test_the_better_of_two_versions_that_were_tried_is_amended(study):
    run_draft(study.register(), BIRTHS)
    run_draft(study, fewer(BIRTHS))
    assert locked_as(study, fewer(BIRTHS)).status == "amended"
    assessment = locked_as(study, BIRTHS, "Put back")
    assert (assessment.status, set(assessment.analysis_status.values())) == ("amended", {"prespecified"})


@pytest.mark.parametrize("see", ["unblind", "init"])
def test_any_sight_counts_before_the_first_lock(study, see):
    study.register()
    study.unblind() if see == "unblind" else record_look(study.folder, study.data, "A draft", Source(path="births.csv"))
    assert locked_as(study, fewer(BIRTHS)).status == "amended"


def test_a_joined_file_edited_after_its_outcomes_were_seen_in_one_table(study):
    BIRTHS[["subject", "low"]].to_csv(study.folder / "outcomes.csv", index=False)
    BASELINE.to_csv(study.data, index=False)
    record = study.edit("id: subject", "id: subject, join: {path: outcomes.csv, key: subject}").register()
    disguised(BIRTHS.drop(columns="bwt")).to_csv(study.folder / "all.csv", index=False)
    record_look(study.folder, study.folder / "all.csv", "A draft", Source(path="all.csv"))
    assert locked_as(record, fewer(BASELINE)).status == "amended"


def test_an_outcome_far_to_the_right_is_found_in_the_cache(study):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(189, 70))).add_prefix("x")
    run_draft(study.register(), pd.concat([BASELINE, noise, BIRTHS.low.rename("y")], axis=1))
    (study.folder / "copy.csv").unlink()
    assert locked_as(study, fewer(BIRTHS)).status == "amended"


def test_a_file_that_cannot_be_compared_counts_until_it_is_brought_back(study):
    run_draft(study.register(), BASELINE)
    away = (study.folder / "copy.csv").rename(study.folder / "away")
    shutil.rmtree(study.folder.parent / ".prespec")
    assert locked_as(study, BIRTHS.assign(note="")).status == "amended"
    away.rename(study.folder / "copy.csv")
    assert study.lock().assessment.status == "prespecified"


@pytest.mark.parametrize(("seen", "status"), [(BIRTHS, "amended"), (BASELINE, "prespecified")])
def test_a_draft_on_another_branch_is_judged_at_the_merge(study, tmp_path, clock, seen, status):
    theirs = type(study)(
        shutil.copytree(study.register().folder, tmp_path / "b" / "plans") / "smoking.yaml", study.path.read_text()
    )
    run_draft(theirs, seen)
    locked_as(study, fewer(BIRTHS))
    shutil.copy(theirs.folder / "copy.csv", study.folder)
    merge_registers(study.register_path, [theirs.register_path])
    assert study.assessment.status == status


@pytest.mark.parametrize(
    ("seen", "edit", "status"),
    [
        (BIRTHS, fewer, "amended"),
        (BIRTHS, other_outcomes, "amended"),
        (BIRTHS, pd.DataFrame.copy, "prespecified"),
        (BIRTHS[1::2], fewer, "prespecified"),
        (BASELINE, fewer, "prespecified"),
    ],
)
def test_a_later_look_excuses_no_change_to_data_seen_between_looks(study, seen, edit, status):
    locked_as(study.edit("analyses:", INTERIM).register(), BIRTHS[1::2], look=1)
    run_draft(study.look(), seen.assign(copied=1))
    assert locked_as(study, edit(BIRTHS), look=2).status == status
    assert len(study.entries) == len(study.lock().entries)


@pytest.mark.parametrize(("path", "status"), [("copy.csv", "prespecified"), ("births.csv", "amended")])
def test_a_lock_of_0_3_0_keeps_its_label(study, rewrite, path, status):
    def as_0_3_0_wrote_them(entries):
        for entry in entries:
            for key in ("columns", "unlocked", "comparisons"):
                entry.pop(key, None)

    BASELINE.to_csv(study.folder / path, index=False)
    study.register().another("draft").edit("births.csv", path).look()
    locked_as(study, BIRTHS)
    rewrite(study.register_path, as_0_3_0_wrote_them)
    assert study.assessment.status == study.lock().assessment.status == status


@pytest.mark.parametrize("path", ["copy.csv", "births.csv"])
@pytest.mark.parametrize(("outcome", "status"), [("ui", "prespecified"), ("bwt", "amended")])
def test_a_draft_shows_only_the_columns_that_it_names(study, path, outcome, status):
    BIRTHS.to_csv(study.folder / path, index=False)
    draft = study.register().another("draft").edit("births.csv", path)
    draft.edit("low: {type: binary}", f"low: {{type: binary, column: {outcome}}}").look()
    assert locked_as(study, fewer(BIRTHS)).status == status


def test_external_data_may_come_after_an_unblinding(study):
    study.edit("variables:", "  later: {path: later.csv, role: external}\nvariables:").edit("explanation", "prediction")
    study.path.write_text(study.path.read_text().replace("  exposure: smoke\n", "").partition("analyses:")[0])
    locked_as(study.register(), BIRTHS[::2])
    BIRTHS[1::2].to_csv(study.unblind().look().folder / "later.csv", index=False)
    assert statuses(study.lock().assessment) == {"prespecified"}
