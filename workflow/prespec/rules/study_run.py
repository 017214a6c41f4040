"""A run that plain `snakemake` has started in a study. A plan is assessed only once a target needs it."""

import atexit
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from prespec.errors import Refusal, RunFailure
from prespec.files import file_hash
from prespec.plan.load import PlanFile, load_plan
from prespec.register.assessment import assess, refuse_drafts
from prespec.register.data_files import data_paths
from prespec.rules.data_rules import expected, file_name, modified, paths_read, unsettled_paths
from prespec.rules.occupant import refuse_deleting
from prespec.rules.request import RunRequest, refuse_shared_folders
from prespec.rules.run import Run, study_lock
from prespec.rules.steps import LONG_AGO, Steps
from prespec.settings import EXAMPLE_TITLE, plans_of


@contextmanager
def _exit_on_refusal() -> Iterator[None]:
    """While it builds the DAG, Snakemake would bury the message in a traceback."""
    try:
        yield
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(2)


class StudyRun(Run):
    file_pattern = (
        r"(?:report|plan-document|reviewer-guide|calculator|tables)\.(?:html|pdf|docx)|(?:results|model)\.json"
        r"|(?:estimates|list-of-tables)\.csv|(?:checksums|software-versions)\.txt|plan\.yaml"
        r"|tables/[^/]+\.csv|figures/[^/]+\.svg|models/[^/]+\.json"
    )
    """The output folder's files, but for its copy of the register."""

    def __init__(self, study: Path, workflow: Any) -> None:
        super().__init__(study)
        named = workflow.config.get("plans", [])
        if not isinstance(named, list):
            named = [name.strip() for name in str(named).split(",") if name.strip()]
        self.named, self.workflow = named, workflow
        # Snakemake has no hook for --delete-all-output, which takes any file that has the name of an output.
        self._delete_output, workflow.delete_output = workflow.delete_output, self.delete_output
        self.is_deleting = False
        self.held = ExitStack()
        atexit.register(self.held.close)
        atexit.register(self.pool.stop)
        with _exit_on_refusal():
            plans = map(load_plan, map(Path, named) if named else plans_of(study))
            requests = [RunRequest.of(each, expected(each), "report") for each in plans]
            # Where the example shares an id with a plan of the study's own, the latter has the folder.
            examples = [each for each in requests if not named and _is_unused_example(each.plan_file)]
            others = [each for each in requests if each not in examples]
            refuse_shared_folders(others)
        if other := next((each.study for each in requests if each.study != study), None):
            sys.exit(f"Those plans belong to the study in {other}. Run snakemake there.")
        self.requests = {each.cache.name: each for each in (*examples, *others)}
        self.examples = examples
        # An output folder may be a link to somewhere else, so its name is not that of `out`.
        self.folders = {plan.replace(".", "-"): plan for plan in self.requests}
        self.folder_pattern = "|".join(map(re.escape, self.folders))

    def _usual(self) -> list[RunRequest]:
        """The plans that run when no target is named."""
        requests = list(self.requests.values())
        return [each for each in requests if each not in self.examples or self._awaited(each)] or requests

    def targets(self, wildcards: object) -> list[str]:
        requests = self._usual()
        return [
            f"reports/{folder}/{name}"
            for folder, plan in self.folders.items()
            if self.requests[plan] in requests
            for name in ("results.json", *_reports(self.requests[plan]))
        ]

    def data_targets(self, wildcards: object) -> list[str]:
        return [name for request in self._usual() for name in self._awaited(request).values()]

    def delete_output(self, only_temp: bool = False, dryrun: bool = False) -> None:
        self.is_deleting = not only_temp
        self._delete_output(only_temp=only_temp, dryrun=dryrun)

    def publication(self, wildcards: Any) -> str:
        steps = self.steps(self.folders[wildcards.folder])
        if self.is_deleting:
            with _exit_on_refusal():
                refuse_deleting(steps.request, wildcards.file)
        return steps.last

    def confirm(self, folder: str, name: str, log: str) -> None:
        steps = self.steps(self.folders[folder])
        path = steps.request.out / name
        if not (steps.is_published and path.is_file()):
            lacking = steps.receipt().lacking if steps.is_published else None
            failure = RunFailure(lacking or f"The run made no {path}. checksums.txt there lists what it made.")
            self.error = self.error or failure
            Path(log).write_text(f"{failure}\n", "utf-8")
            raise failure
        Path(log).write_text(f"{file_hash(path)}  {name}\n", "utf-8")

    def steps(self, plan: str) -> Steps:
        if plan not in self.planned:
            if not self.planned:
                self.held.enter_context(study_lock(self.study))
            with _exit_on_refusal():
                self.planned[plan] = self._plan(self.requests[plan])
        return self.planned[plan]

    def _plan(self, request: RunRequest) -> Steps:
        if not self.named and not request.assessment.version:
            usual = self._usual()
            refuse_drafts([each.plan_file for each in self.requests.values() if each in (request, *usual)])
        awaited = self._awaited(request)
        try:
            request = RunRequest.of(request.plan_file, assess(request.plan_file), "report")
        except Refusal as refusal:
            if not awaited:
                # With no executor, as for --dag, nothing runs, and the stages can be shown before the data have come.
                if self.workflow.executor_plugin:
                    raise
                print(f"A run would be refused: {refusal}", file=sys.stderr)
            request = replace(request, assessed=False)
        steps = Steps(replace(request, awaited=tuple(awaited)))
        steps.lay_markers(max([LONG_AGO, *(modified(self.study / name) for name in awaited.values())]))
        return steps

    def _awaited(self, request: RunRequest) -> dict[str, str]:
        """The data files that a rule may make: Snakemake's name for each, by the plan's."""
        paths = unsettled_paths(request.plan_file, request.assessment)
        names = {path: next(filter(self._has_rule, self._names(request.data_folder / path)), "") for path in paths}
        return {path: name for path, name in names.items() if name}

    def _has_rule(self, name: str) -> bool:
        return any(rule.is_producer(name) for rule in self.workflow.rules)

    def sources(self, plan: str) -> list[str]:
        """Whether a file has changed is for its hash to say, unless a rule is about to change it."""
        from snakemake.io import ancient
        from snakemake.ioflags import before_update

        request = self.requests[plan]
        awaited = self._awaited(request)
        others = [request.data_folder / path for path in paths_read(request.assessment) if path not in awaited]
        names = [name for file in (request.plan_file.path, *others) for name in self._names(file)[:1]]
        given = [before_update(ancient(name)) for name in names if Path(name).exists()]
        return [*awaited.values(), *given, *super().sources(plan)]

    def _names(self, file: Path) -> list[str]:
        """None for a file that Snakemake cannot take: braces are its wildcards, and it rejects a time in the future."""
        names = [file_name(file, self.study)]
        with suppress(ValueError):  # Windows has no relative path to another drive.
            names.append(Path(os.path.relpath(file, self.study)).as_posix())
        return [name for name in names if "{" not in name and modified(file) <= time.time_ns()]


def _is_unused_example(plan_file: PlanFile) -> bool:
    """The plan that `prespec init` wrote, left lying beside the study's own."""
    files = (plan_file.path.parent / path for path in data_paths(plan_file.plan))
    return plan_file.plan.title == EXAMPLE_TITLE and not all(file.exists() for file in files)


def _reports(request: RunRequest) -> list[str]:
    return [f"report.{ending}" for ending in dict.fromkeys(("html", *request.settings.formats))]
