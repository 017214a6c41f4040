"""A small study, driven as the commands drive it."""

import json
import shutil
from datetime import datetime, timedelta
from itertools import count
from types import SimpleNamespace

import pytest

from prespec.cli.verify import verify
from prespec.errors import Refusal
from prespec.files import content_hash, write_atomically
from prespec.plan.load import load_plan
from prespec.register import actions
from prespec.register.assessment import assess
from prespec.register.blinding import record_unblinding
from prespec.register.cache import cache_folder
from prespec.register.chain import read_entries
from prespec.register.locking import lock_data
from prespec.register.runs import record_documents, record_results, record_run
from prespec.register.verify.checksums import folder_hashes
from prespec.results.results import FORMAT, Results
from prespec.results.storage import save_results
from support import data_file

PLAN = """\
prespec: 1
id: smoking
title: Smoking and low birth weight
intent: explanation
data:
  study: {path: births.csv, id: subject}
variables:
  low: {type: binary}
  smoke: {type: binary, levels: {0: No, 1: Yes}}
  age: {type: continuous, range: [10, 60], unit: years}
  lwt: {type: continuous}
  kg: {type: continuous, from: lwt / 2.2046}
  race: {type: categorical, levels: [white, black, other]}
population:
  - {keep: age >= 16, reason: Aged 16 or over}
model:
  family: logistic
  outcome: low
  exposure: smoke
  terms: [age, kg]
analyses:
  - {id: crude, role: sensitivity, reason: Without adjustment, model: {terms: []}}
  - {id: young, role: sensitivity, reason: Under 30, population: [{keep: age < 30}]}
"""


class Output:
    def __init__(self, folder):
        self.folder = folder

    def edit(self, name, old, new):
        content = (self.folder / name).read_bytes()
        assert old.encode() in content
        (self.folder / name).write_bytes(content.replace(old.encode(), new.encode()))
        return self

    def sealed(self):
        """With its checksums made again."""
        lines = (f"{sha256}  {name}\n" for name, sha256 in folder_hashes(self.folder).items())
        (self.folder / "checksums.txt").write_text("".join(lines))
        return self

    def failures(self, **options):
        with pytest.raises(Refusal) as refusal:
            verify(self.folder, **options)
        return str(refusal.value)


class Study:
    def __init__(self, path, text):
        self.path = path
        self.folder = path.parent
        self.data = self.folder / "births.csv"
        self.register_path = self.folder / "register.jsonl"
        path.write_text(text)

    @property
    def file(self):
        return load_plan(self.path)

    @property
    def entries(self):
        return read_entries(self.register_path)

    @property
    def assessment(self):
        return assess(self.file)

    def edit(self, old, new):
        text = self.path.read_text()
        assert old in text
        self.path.write_text(text.replace(old, new))
        return self

    def register(self):
        actions.register_plan(self.file)
        return self

    def lock(self, reason=None, unregistered=True, look=None, information=None):
        lock_data(self.file, reason, unregistered, look, information)
        return self

    def amend(self, reason="Asked for by the steering committee"):
        actions.amend_plan(self.file, reason)
        return self

    def unblind(self):
        record_unblinding(self.file, None)
        return self

    def look(self):
        """The start of a run."""
        record_run(self.file, self.assessment)
        return self

    def publish(self, **found):
        """An output folder as a run leaves it, without the cost of the statistics."""
        assessment, folder = self.look().assessment, self.folder.parent / "out"
        rows = len(self.data.read_text().splitlines()) - 1
        plans = {each.id: (assessment.analysis_status[each.id], each) for each in assessment.plan.analyses}
        plans |= {each.key: (each.status, each.plan.analysis(each.analysis_id)) for each in assessment.originals}
        flow = {"read": rows, "filters": [], "population": rows, "incomplete": 0, "analysed": rows}
        baseline = {"by": None, "groups": [], "variables": [], "outcomes": []}
        fit = {"n": rows, "events": None, "coefficients": {}, "checks": [], "decisions": [], **found}
        fit["rows"] = {"flow": flow, "missing": [], "baseline": baseline}
        data = {"files": [], "rows": rows, "checks": [], "tolerated": [], "hashes": assessment.file_hashes}
        plan = {"resolved": assessment.plan, "text": assessment.text}
        results = Results(
            prespec=FORMAT,
            status=assessment.status,
            plan=plan | {"hash": assessment.plan_hash, "version": assessment.version},
            history=assessment.history,
            software={},
            withheld=(),
            data={"study": data},
            analyses={key: fit | {"status": status, "plan": plan} for key, (status, plan) in plans.items()},
        )
        save_results(folder / "results.json", results)
        write_atomically(folder / "plan.yaml", assessment.text.encode())
        write_atomically(folder / "tables" / "primary.csv", b"Odds ratio\n2.02\n")
        record_results(self.file, assessment, folder / "results.json")
        hashes = {name: sha256 for name, sha256 in folder_hashes(folder).items() if name != "register.jsonl"}
        record_documents(self.file, assessment, hashes)
        shutil.copy(self.register_path, folder)
        return Output(folder).sealed()

    def another(self, plan_id):
        return Study(self.folder / f"{plan_id}.yaml", self.path.read_text().replace("id: smoking", f"id: {plan_id}"))

    def correct_a_cell(self):
        header, first, *others = self.data.read_text().splitlines()
        cells = first.split(",")
        cells[header.replace('"', "").split(",").index("lwt")] += "1"
        self.data.write_text("\n".join([header, ",".join(cells), *others, ""]))
        return self

    def bring(self, name, as_name):
        shutil.copy(data_file(name), self.folder / as_name)
        return self


@pytest.fixture
def study(tmp_path):
    (tmp_path / "analysis_plans").mkdir()
    return Study(tmp_path / "analysis_plans" / "smoking.yaml", PLAN).bring("birthwt", "births.csv")


@pytest.fixture
def locked(study):
    return study.register().lock()


@pytest.fixture
def rewrite():
    """Changes a register's entries and makes its chain whole again, as its keeper could."""

    def rewritten(path, change):
        entries = [json.loads(line) for line in path.read_text().splitlines()]
        change(entries)
        previous = None
        for sequence, entry in enumerate(entries, 1):
            del entry["hash"]
            entry.update(sequence=sequence, previous=previous)
            previous = entry["hash"] = content_hash(entry)
        path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        path.with_suffix(".head").unlink(missing_ok=True)
        shutil.rmtree(cache_folder(path.parent), ignore_errors=True)

    return rewritten


@pytest.fixture
def clock(monkeypatch):
    """Each entry is made a minute after the last."""
    times = (datetime(2030, 1, 1) + timedelta(minutes=minute) for minute in count())
    monkeypatch.setattr("prespec.register.chain.datetime", SimpleNamespace(now=lambda zone: next(times)))
