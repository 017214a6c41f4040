"""The commands in any order, against a plain model of whose outcomes have been seen."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from prespec.errors import Refusal
from prespec.plan.load import load_plan
from prespec.register import actions
from prespec.register.assessment import assess
from prespec.register.blinding import record_unblinding
from prespec.register.entries import every_entry
from prespec.register.locking import lock_data
from prespec.register.merging import merge_registers
from prespec.register.runs import record_run
from prespec.register.traces import loose_entries
from support import data_file

PLAN = """\
prespec: 1
id: {id}
title: Smoking
intent: explanation
data:
  study: {{path: {path}, join: {{path: sites.csv, key: site}}}}
variables:
  low: {{type: binary, column: {outcome}}}
  smoke: {{type: binary}}
  age: {{type: continuous}}
population: [{{keep: age > {version}}}]
model: {{family: logistic, outcome: low, exposure: smoke}}
"""
BIRTHS = pd.read_csv(data_file("birthwt"))
COHORTS = [BIRTHS[start::2].assign(subject=range(1, 1 + len(BIRTHS[start::2]))) for start in (0, 1)]
CHANGES = {
    "copy": lambda frame: frame,
    "add": lambda frame: frame.assign(kg=frame.lwt / 2.2),
    "drop": lambda frame: frame.drop(columns="lwt"),
    "rename": lambda frame: frame.rename(columns={"bwt": "grams"}),
    "recode": lambda frame: frame.assign(smoke=1 - frame.smoke),
    "renumber": lambda frame: frame.sort_values("age").assign(subject=range(500, 500 + len(frame))),
    "subgroup": lambda frame: frame[frame.age > 20],
    "outcomes": lambda frame: frame.assign(low=frame.low.where(frame.subject % 30 > 0, 1 - frame.low)),
}
MOVES_RESULTS = ("recode", "subgroup", "outcomes")
NO_OUTCOMES = {"baseline": lambda frame: frame.drop(columns=["low", "bwt"]), "other variables": lambda frame: frame}
EXTRACTS = CHANGES | NO_OUTCOMES
plans, changes = st.integers(0, 3), st.sampled_from(list(reversed(CHANGES)))
beginnings = st.sampled_from(
    [
        ("register", "draft_on_a_copy", "lock_again"),
        ("register", "run", "lock_again"),
        ("register", "run"),
        ("run",),
        ("register", "lock"),
        ("register",),
        (),
    ]
)


class Content(NamedTuple):
    """Of a file. Two with the same `results` give the same results."""

    written: bytes
    results: str


class Sight(NamedTuple):
    """Of a cohort's outcomes."""

    cohort: int
    seen: Content
    lying: dict[str, Content]  # what each plan's file then held


@dataclass
class Planned:
    """What the model knows of a plan, which has a data file of its own."""

    id: str
    cohort: int
    version: int = 0
    honest: list[int] = field(default_factory=list)  # the versions recorded before anyone saw the cohort
    is_registered: bool = False
    content: Content | None = None
    locked: Content | None = None
    data_changed_late: bool = False


class Study(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.folder = self.root / "analysis_plans"
        self.folder.mkdir()
        (self.folder / "sites.csv").write_text("site,beds\n" + "".join(f"{n},{90 * n}\n" for n in range(5)))
        self.plans, self.files = [], {}
        self.seen, self.sights = set(), []
        self.commits = [{}]

    def teardown(self):
        shutil.rmtree(self.root)

    @initialize(change=changes, steps=beginnings, then=changes, extract=st.sampled_from(list(EXTRACTS)))
    def first_plan(self, change, steps, then, extract):
        self.copy(0, change, steps, then, extract)

    @rule(
        cohort=st.integers(0, 1),
        change=changes,
        steps=beginnings,
        then=changes,
        extract=st.sampled_from(list(EXTRACTS)),
    )
    def copy(self, cohort, change, steps, then, extract):
        """A new plan for a changed copy of a cohort's file."""
        number, plan = len(self.plans), Planned(f"plan-{len(self.plans)}", cohort)
        self.plans.append(plan)
        self.write_plan(plan)
        self.resave(number, change)
        for step in steps:
            getattr(self, step)(number, *{"lock_again": [then], "draft_on_a_copy": [extract]}.get(step, ()))
            self.every_status_is_deserved()

    @rule(number=plans, change=changes)
    def resave(self, number, change):
        self.save(self.plan(number), change)

    @rule(number=plans, extract=st.sampled_from(list(EXTRACTS)))
    def draft_on_a_copy(self, number, extract):
        """The copy is then thrown away."""
        draft = Planned("draft", self.plan(number).cohort)
        self.write_plan(draft, "ui" if extract == "other variables" else "low")
        self.save(draft, extract)
        self.analyse(draft)
        self.data(draft).unlink()

    @rule(number=plans)
    def register(self, number):
        plan = self.plan(number)
        self.perform(actions.register_plan, plan)
        if not plan.is_registered and plan.cohort not in self.seen:
            plan.honest.append(plan.version)
        plan.is_registered = True

    @rule(number=plans)
    def amend(self, number):
        plan = self.plan(number)
        plan.version += 1
        self.write_plan(plan)
        if plan.is_registered:
            self.perform(actions.amend_plan, plan, "A stricter limit")
            if plan.cohort not in self.seen:
                plan.honest.append(plan.version)

    @rule(number=plans)
    def lock(self, number):
        plan = self.plan(number)
        if not plan.is_registered:
            with pytest.raises(Refusal, match="--unregistered"):
                self.perform(lock_data, plan, None)
            return
        self.perform(lock_data, plan, "A new extract")
        sights = [sight for sight in self.sights if sight.cohort == plan.cohort]
        for sight in sights:
            lay = sight.lying.get(plan.id)
            # Of a file that only lay there, nothing is known but its hash.
            is_known = lay == plan.content or any(lay == each.seen for each in sights)
            known = [plan.locked] if plan.locked else [sight.seen, *[lay] * is_known]
            plan.data_changed_late |= all(each.results != plan.content.results for each in known)
        plan.locked = plan.content
        self.seen.add(plan.cohort)

    @rule(number=plans, change=changes)
    def lock_again(self, number, change):
        self.resave(number, change)
        self.lock(number)

    @rule(number=plans)
    def run(self, number):
        plan = self.plan(number)
        if plan.is_registered and plan.locked != plan.content:
            with pytest.raises(Refusal, match="prespec lock"):
                self.perform(assess, plan)
            self.lock(number)
        self.analyse(plan)

    def analyse(self, plan):
        register = self.folder / "register.jsonl"
        before = loose_entries(register)
        self.perform(lambda file: record_run(file, assess(file)), plan)
        self.seen.add(plan.cohort)
        entries = list(every_entry(loose_entries(register)))
        if entries[-1].action == "run" and entries[-1] not in before and plan.content.results not in NO_OUTCOMES:
            registered = {entry.plan_id for entry in entries if entry.action == "register"}
            lying = {each.id: each.content for each in self.plans if each.id in registered}
            self.sights.append(Sight(plan.cohort, plan.content, lying))

    @rule()
    def commit(self):
        self.commits.append({file: file.read_bytes() for file in self.folder.glob("register.*")})

    @rule(number=st.integers(0, 3), peek=plans)
    def branch(self, number, peek):
        """Goes back to an earlier register, or to none; runs a draft there; then returns, or stays and merges."""
        self.commit()
        latest, draft = self.commits[-1], self.plan(peek)
        self.check_out(self.commits[number % len(self.commits)])
        if not draft.is_registered:
            self.run(peek)
            self.check_out(latest)
        elif latest:
            (self.root / "theirs.jsonl").write_bytes(latest[self.folder / "register.jsonl"])
            merge_registers(self.folder / "register.jsonl", [self.root / "theirs.jsonl"])

    @rule(number=plans)
    def delete_the_register(self, number):
        if self.seen:
            self.check_out({})
            self.register(number)

    @invariant()
    def every_status_is_deserved(self):
        for plan in self.plans:
            if plan.is_registered and plan.locked == plan.content:
                assessment = self.perform(assess, plan)
                primary = assessment.analysis_status["primary"]
                if not plan.honest:
                    assert (assessment.status, primary) == ("post_hoc", "post_hoc")
                elif plan.honest[-1] != plan.version:
                    assert (assessment.status, primary) == ("amended", "post_hoc")
                elif plan.data_changed_late:
                    assert assessment.status == "amended"
                    assert primary != "post_hoc"
                else:
                    assert (assessment.status, primary) == ("prespecified", "prespecified")

    def perform(self, command, plan, *arguments):
        """As a user who follows the advice to merge."""
        try:
            return command(self.files[plan.id], *arguments)
        except Refusal as refusal:
            if "prespec merge" not in str(refusal):
                raise
        merge_registers(self.folder / "register.jsonl")
        return command(self.files[plan.id], *arguments)

    def check_out(self, files):
        for file in self.folder.glob("register.*"):
            file.unlink()
        for file, content in files.items():
            file.write_bytes(content)

    def plan(self, number):
        return self.plans[number % len(self.plans)]

    def data(self, plan):
        return self.folder / f"{plan.id}.csv"

    def save(self, plan, change):
        frame = COHORTS[plan.cohort].assign(site=lambda frame: frame.subject % 5)
        EXTRACTS[change](frame).to_csv(self.data(plan), index=False)
        results = change if change in (*MOVES_RESULTS, *NO_OUTCOMES) else "whole"
        plan.content = Content(self.data(plan).read_bytes(), results)

    def write_plan(self, plan, outcome="low"):
        path = self.folder / f"{plan.id}.yaml"
        path.write_text(PLAN.format(id=plan.id, path=self.data(plan).name, version=plan.version, outcome=outcome))
        self.files[plan.id] = load_plan(path)


def test_nothing_seen_first_is_prespecified_and_nothing_honest_is_post_hoc(clock):
    quick = settings(max_examples=20, stateful_step_count=20, deadline=None, derandomize=True, database=None)
    run_state_machine_as_test(Study, settings=quick)


TRIAL = """\
prespec: 1
id: {id}
title: Smoking
intent: explanation
data:
  study: {{path: trial.csv, id: subject, join: {{path: arms.csv, key: subject, allocation: smoke}}}}
variables:
  low: {{type: binary}}
  smoke: {{type: binary}}
  age: {{type: continuous}}
population: [{{keep: age > {version}}}]
model: {{family: logistic, outcome: low, exposure: smoke}}
analyses: [{{id: by-age, role: secondary, model: {{exposure: age}}}}]
"""


class BlindTrial(RuleBasedStateMachine):
    """The model knows when the outcomes were first seen, and when they were first seen with the arms."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.arms = self.root / "arms.csv"
        self.version = self.extracts = 0
        self.seen_at = self.unblinded_at = None  # the version then in force
        self.leaks = self.was_locked_blind = self.is_unblinded = False
        actions.register_plan(self.write("trial"))

    def teardown(self):
        """Whatever came before, the trial ends unblinded and locked."""
        try:
            self.release()
            self.unblind()
            lock_data(self.file, "Final")
            assessment = assess(self.file)
            statuses, history = assessment.analysis_status, assessment.history
            assert (statuses["primary"] == "post_hoc") == (self.version > self.unblinded_at)
            assert (statuses["by-age"] == "post_hoc") == (self.version > self.seen_at)
            reviews = [each.version - 1 for each in history.versions if each.blind_review]
            assert reviews == list(range(self.seen_at + 1, self.unblinded_at + 1))
        finally:
            shutil.rmtree(self.root)

    def write(self, id):
        (self.root / f"{id}.yaml").write_text(TRIAL.format(id=id, version=self.version))
        self.file = load_plan(self.root / f"{id}.yaml")
        return self.file

    def see(self, with_arms):
        if self.seen_at is None:
            self.seen_at = self.version
        if with_arms and self.unblinded_at is None:
            self.unblinded_at = self.version

    def unblind_if_told(self, command):
        if self.arms.exists() and self.was_locked_blind and not self.is_unblinded:
            with pytest.raises(Refusal, match="prespec unblind"):
                command()
            self.unblind()

    @initialize(locks=st.booleans())
    def begin(self, locks):
        self.extract(False)
        if locks:
            self.lock()

    @rule(leaks=st.sampled_from([False, False, True]))
    def extract(self, leaks):
        self.extracts, self.leaks = self.extracts + 1, leaks
        frame = BIRTHS.assign(extract=self.extracts, kit=BIRTHS.smoke * leaks).drop(columns="smoke")
        frame.to_csv(self.root / "trial.csv", index=False)

    @rule()
    def release(self):
        BIRTHS[["subject", "smoke"]].to_csv(self.arms, index=False)

    @rule(runs=st.booleans())
    def lock(self, runs=False):
        self.unblind_if_told(lambda: lock_data(self.file, "A new extract"))
        is_blind = not self.arms.exists()
        lock_data(self.file, "A new extract")
        self.see(self.leaks or not is_blind)
        self.was_locked_blind |= is_blind
        if runs:
            assessment = assess(self.file)
            assert (assessment.status == "blind") == is_blind
            record_run(self.file, assessment)

    @rule(times=st.integers(1, 2))
    def amend(self, times):
        for _ in range(times):
            self.unblind_if_told(lambda: actions.amend_plan(self.file, "A stricter limit"))
            self.version += 1
            actions.amend_plan(self.write("trial"), "A stricter limit")

    @precondition(lambda self: self.arms.exists())
    @rule()
    def unblind(self):
        record_unblinding(self.file, None)
        self.see(True)
        self.is_unblinded = True

    @precondition(lambda self: self.arms.exists())
    @rule()
    def peek_and_hide(self):
        """A draft is run with the allocation, which is then taken away if it has not been locked."""
        trial, draft = self.file, self.write("draft")
        record_run(draft, assess(draft))
        self.file, was_unblinded = trial, self.unblinded_at is not None
        self.see(True)
        if not was_unblinded:
            self.arms.unlink()


def test_nothing_is_blind_that_followed_the_allocation_and_no_blind_review_is_post_hoc(clock):
    quick = settings(max_examples=15, stateful_step_count=8, deadline=None, derandomize=True, database=None)
    run_state_machine_as_test(BlindTrial, settings=quick)
