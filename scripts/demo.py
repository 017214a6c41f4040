"""Takes the examples from registration to their reports, in a study of their own: python scripts/demo.py FOLDER.

Every step may be repeated, so a second run picks up where the first ended. Delete the folder to start afresh.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from prespec.plan.load import load_plan
from prespec.register.allocation import allocation_paths
from prespec.register.data_files import data_paths
from prespec.settings import PLANS, plans_in

EXAMPLES = Path(__file__).parents[1] / PLANS
AMENDED = "smoking-birthweight.yaml"
AMENDMENT = """\
  - id: all-ages
    role: sensitivity
    reason: Includes the mothers under 16
    population: []
"""
BLINDED = "udca-trial.yaml"
REVIEW = """\
  - id: unstratified
    role: sensitivity
    reason: Does not depend on the staging, which divides the patients unevenly
    model: {strata: []}
    effects: {landmarks: [], subgroups: []}
"""
REVIEW_REASON = "Adds an analysis in the blind review, to show how that is reported"
REASON = "Adds an analysis after the lock, to show how that is reported"


def copy(names: Iterable[str], study: Path) -> None:
    for name in names:
        if not (target := study / PLANS / name).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(EXAMPLES / name, target)


def copy_examples(study: Path) -> list[Path]:
    """Without a trial's allocation, or any register or output that running them in place has left."""
    for path in plans_in(EXAMPLES):
        plan = load_plan(path).plan
        copy([path.name, *(name for name in data_paths(plan) if name not in allocation_paths(plan))], study)
    copy((path.name for path in EXAMPLES.glob("*.conclusions.txt")), study)
    return [Path(PLANS, path.name) for path in plans_in(EXAMPLES)]


def main(study: Path) -> None:
    def prespec(*arguments: str | Path) -> None:
        words = list(map(str, arguments))
        print(f"\n$ prespec {shlex.join(words)}", flush=True)
        if status := subprocess.run([sys.executable, "-m", "prespec", *words], cwd=study, check=False).returncode:
            sys.exit(status)

    def amend(plan: Path, addition: str, reason: str) -> None:
        if addition not in (text := (study / plan).read_text(encoding="utf-8")):
            (study / plan).write_text(text + addition, encoding="utf-8")
            prespec("amend", plan, "--reason", reason)

    plans, blinded = copy_examples(study), Path(PLANS, BLINDED)
    # All are registered first, since a lock closes every plan for the same data.
    for plan in plans:
        prespec("register", plan)
    for plan in plans:
        if load_plan(study / plan).plan.data:
            prespec("lock", plan)
    amend(Path(PLANS, AMENDED), AMENDMENT, REASON)
    allocation = allocation_paths(load_plan(study / blinded).plan)
    if not all((study / PLANS / name).exists() for name in allocation):
        prespec("run", blinded)
        amend(blinded, REVIEW, REVIEW_REASON)
        copy(allocation, study)
    prespec("unblind", blinded)
    prespec("run", *plans)
    print(f"\nEach folder in {study / 'reports'} has a report.pdf and a plan-document.pdf.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
