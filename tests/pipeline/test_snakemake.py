"""Plain snakemake in a study, with rules of the user's own."""

import os
import shutil
import time

import pytest

from prespec.plan.load import load_plan
from prespec.register.actions import register_plan
from prespec.register.chain import read_entries
from prespec.register.locking import lock_data

OWN_RULES = """
rule extract:
    input: "raw data.csv"
    output: "data/births.csv"
    run: import shutil; shutil.copy(input[0], output[0])

rule slide:
    input: "reports/births/results.json"
    output: "slide.json"
    run: import shutil; shutil.copy(input[0], output[0])
"""


def snakemake(study, *arguments, **options):
    return study.command(*arguments, "--cores", 2, module="snakemake", **options)


def looks(study):
    return sum(entry.action == "run" for entry in read_entries(study.plan.with_name("register.jsonl")))


def drop_last_row(path):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))


@pytest.fixture
def raw(study):
    (study.folder / "config/config.yaml").write_text("formats: [html]")
    with (study.folder / "Snakefile").open("a") as snakefile:
        snakefile.write(OWN_RULES)
    return study.data.rename(study.folder / "raw data.csv")


def test_own_rules_make_the_data_and_read_the_results(study, raw):
    study.plan = study.plan.rename(study.plan.with_name("births.yaml"))
    study.plan.with_name("plan.yaml").write_text(study.example)
    graph = snakemake(study, "--dag", "dot")
    assert all(label in graph for label in ('"extract"', r'"fit\npart: primary"', "file: report.html"))
    assert not looks(study) and not study.data.exists()

    said = snakemake(study, "slide.json", "reports/births/report.html", "--no-hooks")
    assert "Warning" not in said and looks(study) == 1
    by_snakemake = (study.out / "results.json").read_bytes()
    assert (study.folder / "slide.json").read_bytes() == by_snakemake
    assert "Finished" in (study.folder / ".prespec/births/fit/primary.log").read_text()
    assert "Nothing to be done" in snakemake(study, "slide.json", "reports/births/report.html")

    folder = {path: path.read_bytes() for path in study.out.rglob("*.*")}
    whole = raw.read_text()
    raw.write_text(whole + whole.splitlines(keepends=True)[-1])
    assert "subject" in snakemake(study, status=2)
    assert {path: path.read_bytes() for path in study.out.rglob("*.*")} == folder
    assert looks(study) == 2

    raw.write_text(whole)
    shutil.rmtree(study.folder / ".prespec")
    study.run("--out", "elsewhere")
    assert (study.folder / "elsewhere/results.json").read_bytes() == by_snakemake


def test_locked_data_are_not_made_again_and_other_data_do_not_pass_for_them(study, raw):
    register_plan(load_plan(study.plan))
    assert "prespec lock" in snakemake(study, "reports/births/results.json", status=2)
    lock_data(load_plan(study.plan), None)
    drop_last_row(raw)
    assert "extract" not in snakemake(study, "--dry-run")
    study.data.unlink()
    assert "changed since the lock" in snakemake(study, "slide.json", "--until", "check_data", status=2)
    assert not looks(study)


def test_a_hash_says_that_data_have_changed_whatever_their_name_and_time(study):
    (study.folder / "config/config.yaml").write_text("formats: [html]")
    study.run()
    drop_last_row(study.data)
    os.utime(study.data, (1e9, 1e9))
    assert "rule fit" in snakemake(study, "reports/births/results.json", "--dry-run")

    future = time.time() + 3600
    os.utime(study.data, (future, future))
    study.plan = study.plan.rename(study.plan.with_name("the {first} plan.yaml"))
    assert "Error" not in snakemake(study, "--until", "assess")
    assert looks(study) == 2


def test_a_draft_beside_a_registered_plan_is_not_run_for_a_target(study):
    register_plan(load_plan(study.plan))
    study.plan.with_name("draft.yaml").write_text(study.plan.read_text().replace("id: births", "id: draft"))
    assert "post hoc for good" in snakemake(study, "reports/draft/report.html", status=2)


def test_the_stages_are_drawn_before_the_data_have_come(study):
    study.data.unlink()
    said = snakemake(study, "--rulegraph", "dot")
    assert "A run would be refused" in said and '"check_data"' in said


def test_snakemake_says_when_it_lacks_its_profile(study):
    shutil.rmtree(study.folder / "profiles")
    assert "prespec init ." in snakemake(study, status=1)


def test_deleting_the_output_spares_a_file_that_no_run_wrote(study):
    (study.folder / "config/config.yaml").write_text("formats: [html]")
    study.run("--results-only")
    (study.out / "report.html").write_text("My notes")
    assert "report.html is not as a run" in snakemake(study, "--delete-all-output", status=2)
    assert (study.out / "report.html").read_text() == "My notes" and (study.out / "results.json").exists()

    (study.out / "report.html").unlink()
    snakemake(study, "--delete-all-output")
    assert not (study.out / "results.json").exists()
