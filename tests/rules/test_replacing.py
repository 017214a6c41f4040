"""An output folder and its private neighbour are replaced all or nothing, and nothing else in them is touched."""

import errno
import itertools
import os
import shutil
import subprocess

import pytest

from prespec.errors import Refusal
from prespec.files import file_hash
from prespec.register.verify.checksums import CHECKSUMS
from prespec.rules import swap
from prespec.rules.folder import PRIVATE_FILES, PRIVATE_NOTICE, Folder, Replacement, replace_contents


def publish(root, plot=None, **tables):
    files = {"plan.yaml": b"plan"} | {f"tables/{name}.csv": text.encode() for name, text in tables.items()}
    private = {"plot.svg": plot.encode(), **PRIVATE_FILES} if plot else {}
    return replace_contents(
        [
            Replacement(Folder(root / "out"), files, root / "refuge"),
            Replacement(Folder(root / "private", PRIVATE_NOTICE), private, root / "private/edited"),
        ]
    )


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}


def published(root):
    return {name: text for name, text in contents(root).items() if swap.WORK not in name}


def test_old_files_go_and_the_users_stay(tmp_path):
    publish(tmp_path, plot="1", first="1")
    (tmp_path / "out/tables/notes.csv").write_text("mine")
    publish(tmp_path, second="2")
    assert set(contents(tmp_path / "out")) == {"plan.yaml", "tables/second.csv", "tables/notes.csv", CHECKSUMS}
    assert not (tmp_path / "private").exists()
    subprocess.run(["sha256sum", "-c", CHECKSUMS], cwd=tmp_path / "out", check=True)


@pytest.mark.parametrize(
    "name", ["out/plan.yaml", "out/checksums.txt", "out/tables", "out/tables/first.csv", "private", "private/plot.svg"]
)
def test_a_users_file_of_the_same_name_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(Refusal, match="did not write"):
        publish(tmp_path, plot="1", first="1")
    assert contents(tmp_path) == {name: "mine"}


def test_an_edited_file_is_kept_and_a_private_one_stays_private(tmp_path):
    publish(tmp_path, plot="1", first="1")
    (tmp_path / "out/tables/first.csv").write_text("an afternoon's work")
    (tmp_path / "private/plot.svg").write_text("an outlier, circled")
    table, plot = publish(tmp_path, first="2")
    assert (table.read_text(), plot.read_text()) == ("an afternoon's work", "an outlier, circled")
    assert plot.is_relative_to(tmp_path / "private")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "check-ignore", "-q", plot], cwd=tmp_path, check=True)


def test_checksums_cannot_point_outside_the_folder(tmp_path):
    publish(tmp_path)
    (tmp_path / "precious").write_text("mine")
    with (tmp_path / "out" / CHECKSUMS).open("a") as listing:
        listing.write(f"{file_hash(tmp_path / 'precious')}  ../precious\n")
    publish(tmp_path)
    assert (tmp_path / "precious").exists()


class Killed(BaseException):
    pass


def stop_at(patched, step, killed):
    """That change to the disk is denied, as for a file that is open on Windows; after a kill, every later one too."""
    count = itertools.count()

    def guarded(operation):
        def call(*arguments, **options):
            number = next(count)
            if killed and number >= step:
                raise Killed
            if number == step:
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return operation(*arguments, **options)

        return call

    for name in ("rename", "replace", "unlink", "rmdir"):
        patched.setattr(os, name, guarded(getattr(os, name)))
    return count


@pytest.fixture
def old_and_new(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    for name in ("old", "new"):
        publish(tmp_path / name, plot="1", same="1", changed="1", dropped="1")
        (tmp_path / name / "out/notes.txt").write_text("mine")
    publish(tmp_path / "new", plot="2", same="1", changed="2", added="2")
    return contents(tmp_path / "old"), contents(tmp_path / "new")


@pytest.mark.parametrize("killed", [False, True])
def test_wherever_it_is_stopped_all_is_old_or_all_is_new(tmp_path, monkeypatch, old_and_new, killed):
    old, new = old_and_new
    outcomes = []
    for step in itertools.count():
        root = shutil.copytree(tmp_path / "old", tmp_path / str(step))
        with monkeypatch.context() as patched:
            count = stop_at(patched, step, killed)
            try:
                publish(root, plot="2", same="1", changed="2", added="2")
                failed = False
            except (Killed, PermissionError):
                failed = True
        left = published(root)
        if killed:
            assert left.items() <= old.items() or left.items() <= new.items()
            assert left in (old, new) or f"out/{CHECKSUMS}" not in left
            assert "private/plot.svg" not in left or "private/.gitignore" in left
        else:
            assert left == (old if failed else new)
        swap.recover([root / "out", root / "private"])
        assert contents(root) in (old, new)
        outcomes.append(contents(root) == new)
        if next(count) <= step:
            break
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {False, True}


def killed_before_the_end(root, monkeypatch):
    """Every new file is in place but for the checksums."""
    rename = os.rename

    def stopping(source, target):
        if target == root / "out" / CHECKSUMS or stopped:
            stopped.append(target)
            raise Killed
        rename(source, target)

    stopped = []
    with monkeypatch.context() as patched, pytest.raises(Killed):
        patched.setattr(os, "rename", stopping)
        publish(root, plot="2", same="1", changed="2", added="2")


def test_putting_the_old_files_back_can_be_killed_too(tmp_path, monkeypatch, old_and_new):
    killed_before_the_end(tmp_path / "old", monkeypatch)
    for step in range(20):
        root = shutil.copytree(tmp_path / "old", tmp_path / str(step))
        with monkeypatch.context() as patched, pytest.raises(Killed):
            stop_at(patched, step, killed=True)
            swap.recover([root / "out", root / "private"])
        swap.recover([root / "out", root / "private"])
        assert contents(root) == old_and_new[0]


def test_a_file_edited_after_a_kill_is_not_lost(tmp_path, monkeypatch, old_and_new):
    root = tmp_path / "old"
    killed_before_the_end(root, monkeypatch)
    (root / "out/tables/changed.csv").write_text("an afternoon's work")
    with pytest.raises(FileExistsError, match=r"changed\.csv"):
        swap.recover([root / "out", root / "private"])
    assert (root / "out/tables/changed.csv").rename(tmp_path / "moved").read_text() == "an afternoon's work"
    swap.recover([root / "out", root / "private"])
    assert contents(root) == old_and_new[0]


def test_a_full_disk_leaves_the_last_folder_whole(tmp_path, monkeypatch):
    publish(tmp_path, first="1")
    before = contents(tmp_path)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        publish(tmp_path, first="2")
    assert contents(tmp_path) == before
