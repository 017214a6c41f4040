"""The output folder is replaced whole, and nothing else in it is touched."""

import errno
import subprocess
from pathlib import Path

import pytest

from prespec.errors import Refusal
from prespec.rules import folder


@pytest.fixture
def publish(tmp_path):
    def publishing(**contents):
        files = {}
        for name, text in {
            "plan.yaml": "plan",
            **{f"tables/{key}.csv": text for key, text in contents.items()},
        }.items():
            files[name] = tmp_path / Path(name).name
            files[name].write_text(text)
        return folder.replace_contents(tmp_path / "out", files, tmp_path / "refuge")

    return publishing


def contents(out):
    return {path.name: path.read_text() for path in out.rglob("*") if path.is_file() and path.name != folder.CHECKSUMS}


def test_old_files_go_and_the_users_stay(tmp_path, publish):
    publish(first="1")
    (tmp_path / "out/tables/notes.csv").write_text("mine")
    publish(second="2")
    assert contents(tmp_path / "out") == {"plan.yaml": "plan", "second.csv": "2", "notes.csv": "mine"}
    subprocess.run(["sha256sum", "-c", folder.CHECKSUMS], cwd=tmp_path / "out", check=True)


@pytest.mark.parametrize("name", ["plan.yaml", "checksums.txt", "tables", "tables/first.csv"])
def test_a_users_file_of_the_same_name_is_never_overwritten(tmp_path, publish, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    with pytest.raises(Refusal, match="did not write"):
        publish(first="1")
    assert path.read_text() == "mine"


def test_an_edited_file_is_kept_elsewhere(tmp_path, publish):
    publish(first="1")
    (tmp_path / "out/tables/first.csv").write_text("an afternoon's work")
    _, (kept,) = publish(first="2")
    assert kept.read_text() == "an afternoon's work"


def test_checksums_cannot_point_outside_the_folder(tmp_path, publish):
    publish()
    (tmp_path / "precious").write_text("mine")
    with (tmp_path / "out" / folder.CHECKSUMS).open("a") as listing:
        listing.write(f"{folder.file_hash(tmp_path / 'precious')}  ../precious\n")
    publish()
    assert (tmp_path / "precious").exists()


def test_a_full_disk_leaves_the_last_folder_whole(tmp_path, publish, monkeypatch):
    hashes, _ = publish(first="1")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        publish(first="2")
    assert folder.holds(tmp_path / "out", hashes)


def test_a_folder_stopped_half_way_has_no_checksums_and_is_mended(tmp_path, publish, monkeypatch):
    publish(first="1", second="1")
    replace = Path.replace

    def stopping(source, target):
        if target == tmp_path / "out/tables/second.csv":
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Path, "replace", stopping)
        publish(first="2", second="2")
    assert not (tmp_path / "out" / folder.CHECKSUMS).exists()
    assert publish(first="3", second="3")[1] == []
    assert contents(tmp_path / "out") == {"plan.yaml": "plan", "first.csv": "3", "second.csv": "3"}
