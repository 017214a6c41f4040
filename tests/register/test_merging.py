"""A look outlives its register, and two branches' registers can be joined."""

import shutil

import pytest

from prespec.cli.verify import verify
from prespec.errors import Refusal
from prespec.register.merging import merge_registers
from prespec.register.summary import events
from prespec.register.timeline import Timeline

pytestmark = pytest.mark.usefixtures("clock")


def commit(study):
    return {file: file.read_bytes() for file in study.folder.glob("register.*")}


def check_out(study, files):
    for file in study.folder.glob("register.*"):
        file.unlink()
    for file, content in files.items():
        file.write_bytes(content)


@pytest.mark.parametrize("lost", [[], [".prespec"], ["out"], [".prespec", "out/register.jsonl"]])
def test_a_deleted_register_hides_no_look(study, lost):
    study.publish()
    check_out(study, {})
    for path in (study.folder.parent / name for name in lost):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(Refusal, match=r"(?s)shows that births.csv had been.*prespec merge"):
        study.register()
    assert merge_registers(study.register_path)
    assert study.register().lock().assessment.status == "post_hoc"
    assert not merge_registers(study.register_path)


def test_an_unregistered_run_needs_no_merge_and_erases_nothing(study):
    study.look()
    check_out(study, {})
    study.bring("colon", "births.csv").look().bring("birthwt", "births.csv")
    with pytest.raises(Refusal, match="prespec merge"):
        study.register()
    merge_registers(study.register_path)
    assert study.register().lock().assessment.status == "post_hoc"


@pytest.mark.parametrize(("peek_first", "status"), [(True, "post_hoc"), (False, "prespecified")])
def test_a_look_on_another_branch_counts_from_its_time(study, peek_first, status):
    base = commit(study.another("other").edit("births.csv", "later.csv").register())
    steps, branches = [study.another("peek").look, study.register], {}
    for step in steps if peek_first else reversed(steps):
        check_out(study, base)
        shutil.rmtree(study.folder.parent / ".prespec", ignore_errors=True)
        branches[step] = commit(step())
    theirs, ours = (branches[step][study.register_path] for step in steps)
    start = base[study.register_path]
    sides = (b"<<<<<<< HEAD\n", ours[len(start) :], b"=======\n", theirs[len(start) :], b">>>>>>> peek\n")
    study.register_path.write_bytes(start + b"".join(sides))
    with pytest.raises(Refusal, match=r"(?s)two branches.*prespec merge"):
        study.lock()
    assert merge_registers(study.register_path) == 1
    assert study.register_path.read_bytes().startswith(ours)
    assert study.lock().assessment.status == status
    verify(study.publish().folder)


def test_a_plan_amended_on_both_branches_keeps_every_version(locked, tmp_path):
    base, text = commit(locked), locked.path.read_text()
    locked.edit("[age, kg]", "[age]").amend().look()
    shutil.copy(locked.register_path, tmp_path / "theirs.jsonl")
    check_out(locked, base)
    shutil.rmtree(tmp_path / ".prespec")
    locked.path.write_text(text)
    locked.edit("[age, kg]", "[kg]").amend()
    assert merge_registers(locked.register_path, [tmp_path / "theirs.jsonl"]) == 2
    assessment = locked.assessment
    assert (assessment.status, assessment.version, assessment.history.baseline) == ("amended", 3, 1)
    assert "in the merged register" in str(events(Timeline(locked.entries, "smoking")))
    verify(locked.publish().folder)


def test_a_damaged_register_is_not_merged(locked):
    locked.look()
    damaged = "".join(locked.register_path.read_text().splitlines(keepends=True)[::2])
    locked.register_path.write_text(damaged)
    with pytest.raises(Refusal, match="cannot be merged"):
        merge_registers(locked.register_path)
    assert locked.register_path.read_text() == damaged
