"""A study that tests drive through the commands."""

import io
import json
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from prespec.cli.init import init
from prespec.cli.main import main
from support import data_file

PLAN = """\
prespec: 1
id: births
title: Smoking and birth weight
intent: explanation
data:
  study: {path: ../data/births.csv, id: subject}
variables:
  low: {type: binary}
  smoke: {type: binary}
  age: {type: continuous}
  lwt: {type: continuous}
model:
  family: logistic
  outcome: low
  exposure: smoke
  terms: [age, lwt]
"""


class Study:
    """A study folder made by `prespec init`, driven as a user drives it."""

    def __init__(self, folder):
        self.folder = folder
        self.plan = folder / "analysis_plans" / "plan.yaml"
        self.data = folder / "data" / "births.csv"
        self.out = folder / "reports" / "births"

    def start(self, *arguments, module="prespec", **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, **pipes, **options)

    def command(self, *arguments, status=0, **options):
        """In this process, which has paid for its imports already, unless the options call for another."""
        if options:
            process = self.start(*arguments, **options)
            said, code = process.communicate(timeout=240)[0], process.returncode
        else:
            said, code = self._call(*map(str, arguments))
        assert code == status, said
        assert "Traceback" not in said
        return said

    def _call(self, *arguments):
        with (
            chdir(self.folder),
            redirect_stdout(io.StringIO()) as said,
            redirect_stderr(said),
            patch("sys.argv", ["prespec", *arguments]),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return said.getvalue(), ended.value.code

    def run(self, *arguments, **options):
        return self.command("run", self.plan, "--results-only", *arguments, **options)

    def edit(self, old, new):
        assert old in self.plan.read_text()
        self.plan.write_text(self.plan.read_text().replace(old, new))

    def append(self, text):
        self.plan.write_text(self.plan.read_text() + text)

    def results(self):
        return json.loads((self.out / "results.json").read_text())


@pytest.fixture
def study(tmp_path):
    # Each of these characters has broken a shell command or a Snakemake pattern somewhere.
    made = Study(tmp_path / "étude {one} it's $HOME")
    init(made.folder)
    made.example = made.plan.read_text()
    made.plan.write_text(PLAN)
    shutil.copy(data_file("birthwt"), made.data)
    return made
