"""What the Snakefiles call."""

import atexit
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from prespec.errors import Refusal, RunFailure
from prespec.plan.load import PlanFile, load_plan
from prespec.register.assessment import assess, refuse_drafts
from prespec.register.data_files import data_paths
from prespec.rules.outcome import outcome
from prespec.rules.request import CACHE, RunRequest, refuse_shared_folders
from prespec.rules.run import Run, study_lock
from prespec.settings import EXAMPLE_TITLE, plans_of

RULES = Path(__file__).with_name("stages.smk")
SNAKEFILE = Path(__file__).with_name("Snakefile")

launched: Run | None = None
"""The run that the command line has planned, when it is the caller."""


def _is_unused_example(plan_file: PlanFile) -> bool:
    """The plan that `prespec init` wrote, left lying beside the study's own."""
    files = (plan_file.path.parent / path for path in data_paths(plan_file.plan))
    return plan_file.plan.title == EXAMPLE_TITLE and not all(file.exists() for file in files)


class Hooks:
    """A run as Snakemake sees it, whoever started Snakemake."""

    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        self.run = launched or self._open(Path.cwd())

    def _open(self, study: Path) -> Run:
        held = ExitStack()
        atexit.register(held.close)
        try:
            if self.workflow.is_main_process:
                held.enter_context(study_lock(study))
                requests = [RunRequest.of(plan, assess(plan), "report") for plan in self._plans(study)]
                refuse_shared_folders(requests)
                run = Run.of(requests)
            else:
                run = Run.joined(study)
        except Refusal as refusal:
            print(refusal, file=sys.stderr)
            sys.exit(2)
        if run.study != study:
            sys.exit(f"Those plans belong to the study in {run.study}. Run snakemake there.")
        held.callback(run.pool.stop)
        return run

    def _plans(self, study: Path) -> list[PlanFile]:
        if named := str(self.workflow.config.get("plans", "")):
            return [load_plan(Path(name.strip())) for name in named.split(",") if name.strip()]
        plans = list(map(load_plan, plans_of(study)))
        plans = [plan for plan in plans if not _is_unused_example(plan)] or plans
        refuse_drafts(plans)
        return plans

    def start(self) -> None:
        if not self.workflow.use_threads:
            sys.exit(
                "Snakemake has not read profiles/default/config.yaml, whose options these rules need. "
                "If it is missing, `prespec init .` puts it back and changes nothing else."
            )
        self.run.start()

    @staticmethod
    def output(rule: str) -> str:
        return f"{CACHE}/{{plan}}/{rule}/{{job}}.json"

    def inputs(self, rule: str) -> Callable[[Any], list[str]]:
        from snakemake.io import ancient

        def paths(wildcards: Any) -> list[str]:
            forced = self.workflow.dag_settings.forceall or self.workflow.dag_settings.forcerun
            # A file's name says whether it is current, so its age says nothing.
            return [ancient(path) for path in self.run.inputs(self.output(rule).format(**wildcards), bool(forced))]

        return paths

    def memory(self, wildcards: Any) -> int:
        """In MB, for a cluster: the libraries, and room for several copies of the largest table."""
        tables = (self.run.study / CACHE / wildcards.plan).glob("check_data/*/table.npz")
        return 1000 + 12 * max((table.stat().st_size for table in tables), default=0) // 2**20

    def perform(self, output: Any) -> None:
        from snakemake_interface_common.exceptions import WorkflowError

        try:
            self.run.perform(str(output[0]))
        except (Refusal, RunFailure) as error:
            raise WorkflowError(str(error)) from None

    def succeeded(self) -> None:
        if not launched:
            self.run.tidy()
            print(outcome(self.run))
            if lacking := self.run.lacking():
                sys.exit(lacking)

    def failed(self) -> None:
        if not launched and self.run.error:
            print(f"\n{self.run.error}", file=sys.stderr)
            sys.exit(2 if isinstance(self.run.error, Refusal) else 1)
