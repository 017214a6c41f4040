"""No command overwrites or deletes a file that it did not write, and no output replaces another's."""

import os
import shutil
import subprocess

from prespec.cli.main import app
from prespec.files import file_hash
from support import data_file

PLAN = "analysis_plans/plan.yaml"
# A command with no entry fails the test below. Give it the arguments with which it writes the most.
ARGUMENTS = {
    "init": ["second", "--from-data", "second/data/gbsg.csv"],
    "check": [PLAN],
    "rehearse": [PLAN, "--results-only"],
    "register": [PLAN],
    "amend": [PLAN, "--reason", "A fuller title"],
    "timestamp": [PLAN, "--request", "request.tsq"],
    "sign": [PLAN, "--key", "key", "--signer", "statistician@example.org"],
    "lock": [PLAN],
    "unblind": [PLAN],
    "run": [PLAN, "--results-only"],
    "merge": ["reports/births"],
    "status": [PLAN],
    "verify": ["reports/births"],
    "predict": ["model.json", "data/births.csv", "--out", "data/predictions.csv"],
    "qualify": ["--out", "records"],
}
WORKING = (".prespec", ".snakemake")


def files(study):
    """All but the working files and the study's register."""
    paths = (path.relative_to(study.folder) for path in study.folder.rglob("*") if path.is_file())
    return {
        path: file_hash(study.folder / path)
        for path in paths
        if set(path.parts).isdisjoint(WORKING) and not path.match("analysis_plans/*register*")
    }


def test_every_command_is_tried():
    assert {command.callback.__name__ for command in app.registered_commands} == set(ARGUMENTS)


def test_no_command_touches_the_users_files_even_where_it_would_write(study, tmp_path, monkeypatch):
    """Each command runs once to show where it writes, and once more with a user's file in each of those places."""
    monkeypatch.setattr("prespec.qualification.compare.run_cases", lambda cores: {})
    monkeypatch.setattr("prespec.qualification.compare.compare", lambda results: [])
    monkeypatch.setattr("prespec.report.pdf.print_pdf", lambda page: b"%PDF")
    (study.folder / "config/config.yaml").write_text("formats: [html]")
    (study.folder / "second/data").mkdir(parents=True)
    shutil.copy(data_file("gbsg"), study.folder / "second/data")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", study.folder / "key"], check=True)
    study.edit("intent: explanation", "intent: prediction")
    study.edit("  exposure: smoke\n", "")
    for command, arguments in ARGUMENTS.items():
        if command == "amend":
            study.edit("birth weight", "low birth weight")
        if command == "predict":
            shutil.copy(study.out / "model.json", study.folder)
        before = files(study)
        study.command(command, *arguments)
        after = files(study)
        assert before.items() <= after.items(), command
        if written := after.keys() - before.keys():
            done = shutil.copytree(study.folder, tmp_path / command)
            for path in written:
                (study.folder / path).write_text("subject,low\n1,0\n")
            planted = files(study)
            study._call(command, *arguments)
            assert planted.items() <= files(study).items(), command
            shutil.rmtree(study.folder)
            done.rename(study.folder)


def test_predictions_replace_only_earlier_predictions(study):
    study.edit("intent: explanation", "intent: prediction")
    study.edit("  exposure: smoke\n", "")
    study.run()
    locked = shutil.copy(study.data, study.data.with_name("locked.csv"))
    predict = ("predict", study.out / "model.json", study.data, "--out")
    assert "does not hold predictions" in study.command(*predict, locked, status=2)
    assert locked.read_bytes() == study.data.read_bytes()
    assert "is an output folder" in study.command(*predict, study.out / "risks.csv", status=2)
    for _ in range(2):
        study.command(*predict, "risks.csv")
    risks = study.folder / "risks.csv"
    written = risks.read_bytes()
    for edited in (written.replace(b"\r\n", b",checked\r\n"), written[:-2] + b"seen in clinic\r\n"):
        risks.write_bytes(edited)
        study.command(*predict, "risks.csv", status=2)
        assert risks.read_bytes() == edited


def test_no_output_replaces_anothers(study, tmp_path):
    study.run()
    study.run("--out", tmp_path / "sent")
    twin, other = study.plan.with_name("twin.yaml"), study.plan.with_name("other.yaml")
    twin.write_text(study.plan.read_text().replace("[age, lwt]", "[age]"))
    other.write_text(twin.read_text().replace("id: births", "id: other"))
    elsewhere = tmp_path / "elsewhere"
    shutil.copytree(study.folder, elsewhere, ignore=shutil.ignore_patterns(*WORKING, "reports", "register*"))
    before = files(study)
    for arguments, message in [
        (["run", other, "--out", study.out], "real results of plan births"),
        (["rehearse", study.plan, "--out", study.out], "which a rehearsal of births would replace"),
        (["run", study.plan, "--out", study.data.parent], "which holds the data file"),
        (["run", twin], "Give each plan its own id"),
        (["run", elsewhere / PLAN, "--out", tmp_path / "sent"], "of another study"),
    ]:
        assert message in study.command(*arguments, "--results-only", status=2)
    assert files(study) == before
    study.command("verify", tmp_path / "sent")


def test_a_file_that_is_open_leaves_the_old_folder_whole(study, monkeypatch):
    study.run()
    study.edit("[age, lwt]", "[age]")
    before, rename = files(study), os.rename

    def as_windows(source, target):
        if source == study.out / "plan.yaml":
            raise PermissionError(13, "The file is being used by another process", str(source))
        rename(source, target)

    with monkeypatch.context() as patched:
        patched.setattr(os, "rename", as_windows)
        assert "close it" in study.run(status=1)
    assert files(study) == before
    study.run()
    assert "lwt" not in study.results()["analyses"]["primary"]["coefficients"]
    study.command("verify", study.out)


def test_a_file_that_the_user_added_to_the_checksums_is_kept(study):
    study.run()
    (study.out / "letter.txt").write_text("Dear editor")
    with (study.out / "checksums.txt").open("a") as listing:
        listing.write(f"{file_hash(study.out / 'letter.txt')}  letter.txt\n")
    study.edit("[age, lwt]", "[age]")
    assert "letter.txt" in study.run()
    assert [path.read_text() for path in study.folder.rglob("letter.txt")] == ["Dear editor"]


def test_a_missing_font_costs_only_the_pdfs(study):
    (study.folder / "config/config.yaml").write_text("formats: [html, pdf]")
    study.edit("smoke: {type: binary}", "smoke: {type: binary, label: Smoking \U0010fabc}")
    assert "U+10FABC" in study.command("register", study.plan, status=1)
    assert [path.suffix for path in study.folder.glob("reports/*/plan-document.*")] == [".html"]
    study.command("verify", "reports/births-plan-v1")
