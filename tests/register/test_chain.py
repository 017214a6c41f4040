"""Damage to the register is found, and neither a crowd nor a kill causes any."""

import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prespec.errors import Refusal
from prespec.register.chain import open_register, read_chain, read_entries
from prespec.register.entries import LookEntry

WRITER = """
import os, signal, sys
from pathlib import Path
from prespec.register.chain import open_register
from prespec.register.entries import LookEntry

path, fatal_call = Path(sys.argv[1]), int(sys.argv[2])
calls, fsync = 0, os.fsync

def dying_fsync(descriptor):
    global calls
    calls += 1
    if calls == fatal_call:
        os.ftruncate(descriptor, 10)
        os.kill(os.getpid(), signal.SIGKILL)
    fsync(descriptor)

os.fsync = dying_fsync
print("ready", flush=True)
sys.stdin.read()
for _ in range(15):
    with open_register(path) as register:
        register.append(LookEntry(reason=str(os.getpid())))
"""


def append(path, count=1):
    for _ in range(count):
        with open_register(path) as register:
            register.append(LookEntry(reason="Drafted the variables"))
    return path


@pytest.fixture
def path(tmp_path):
    return append(tmp_path / "register.jsonl", 4)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: [lines[0], lines[1].replace("Drafted", "Listed"), *lines[2:]], "entry 2 has been edited"),
        (lambda lines: [lines[0], lines[2], lines[1], lines[3]], "entry 3 is where entry 2 belongs"),
        (lambda lines: [lines[0], *lines[2:]], "entry 3 is where entry 2 belongs"),
        (lambda lines: lines[1:], "entry 2 is where entry 1 belongs"),
        (lambda lines: [*lines, lines[3]], "entry 4 is where entry 5 belongs"),
        (lambda lines: [*lines[:3], lines[3][:50]], "entry 4 is incomplete"),
        (lambda lines: [*lines, "[1]"], "entry 5 is incomplete or is not an entry"),
        (lambda lines: [*lines[:3], "Checked by hand", lines[3]], "entry 4 is incomplete or is not an entry"),
        (lambda lines: lines[:3], "cut short: it ends at entry 3"),
        (lambda lines: [], "cut short: it ends at entry 0"),
    ],
)
def test_damage_is_named_and_stops_reading_and_writing(path, damage, message):
    path.write_text("\n".join(damage(path.read_text().splitlines())))
    for attempt in (read_entries, append):
        with pytest.raises(Refusal, match=f"{message}.*Restore it"):
            attempt(path)


def test_no_byte_can_be_changed_unnoticed(path):
    content, entries = path.read_bytes(), read_entries(path)

    @given(st.integers(0, len(content) - 1), st.integers(0, 255))
    def check(position, byte):
        path.write_bytes(content[:position] + bytes([byte]) + content[position + 1 :])
        try:
            assert read_entries(path) == entries
        except Refusal as refusal:
            assert "broken" in str(refusal)

    check()


def test_an_entry_replaced_with_its_own_hash_made_again_is_found(path, rewrite):
    last = path.read_text().splitlines()[-1]
    rewrite(path, lambda entries: entries[2].update(reason="Another"))
    path.write_text("\n".join([*path.read_text().splitlines()[:3], last]))
    with pytest.raises(Refusal, match="entry 4 does not follow"):
        read_entries(path)


def test_a_broken_chain_refuses_a_run(locked):
    locked.register_path.write_text(locked.register_path.read_text().replace("age >= 16", "age >= 18"))
    with pytest.raises(Refusal, match="entry 1 has been edited"):
        locked.look()


def test_a_copy_in_an_output_folder_shows_a_cut_or_a_rewriting(locked, rewrite):
    output = locked.folder.parent / "reports" / "smoking"
    output.mkdir(parents=True)
    shutil.copy(locked.look().register_path, output)
    rewrite(locked.register_path, list.pop)
    with pytest.raises(Refusal, match=r"cut short.*reports"):
        locked.look()
    shutil.copy(output / "register.jsonl", locked.folder)
    rewrite(locked.register_path, lambda entries: entries[1].update(who="Another"))
    with pytest.raises(Refusal, match=r"rewritten.*reports"):
        locked.look()


def test_the_register_alone_with_converted_line_ends_is_whole(path):
    entries = read_entries(path)
    path.with_suffix(".head").unlink()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_entries(append(path))[:-1] == entries


def test_a_later_format_asks_for_an_upgrade(path, rewrite):
    rewrite(path, lambda entries: entries[3].update(format=3))
    with pytest.raises(Refusal, match="Upgrade prespec"):
        read_chain(path)


def start_writer(path, fatal_call=0):
    arguments = [sys.executable, "-c", WRITER, path, str(fatal_call)]
    return subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_commands_at_once_lose_nothing_and_readers_see_no_damage(path):
    writers = [start_writer(path) for _ in range(3)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for _ in range(30):
        assert len(read_entries(path)) >= 4
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    reasons = [entry.reason for entry in read_entries(path)]
    assert [reasons.count(str(writer.pid)) for writer in writers] == [15, 15, 15]


@pytest.mark.parametrize(("fatal_call", "entries_left"), [(1, 4), (2, 5)], ids=["in the register", "in the head"])
def test_a_kill_during_a_write_leaves_a_whole_register_and_no_stale_lock(path, fatal_call, entries_left):
    writer = start_writer(path, fatal_call)
    writer.communicate()
    assert writer.returncode == -signal.SIGKILL
    assert len(read_entries(path)) == entries_left
    assert len(read_entries(append(path))) == entries_left + 1
