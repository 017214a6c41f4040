"""Takes the examples from registration to their reports, in a study of their own: python scripts/demo.py FOLDER.

Every step may be repeated, so a second run picks up where the first ended. Delete the folder to start afresh.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from prespec.plan.load import load_plan
from prespec.settings import PLANS, plans_in

EXAMPLES = Path(__file__).parents[1] / PLANS
AMENDED = "smoking-birthweight.yaml"
AMENDMENT = """\
  - id: all-ages
    role: sensitivity
    reason: Includes the mothers under 16
    population: []
"""
REASON = "Adds an analysis after the lock, to show how that is reported"


def copy_examples(study: Path) -> list[Path]:
    """Without any register or output that running them in place has left."""
    (study / PLANS).mkdir(parents=True, exist_ok=True)
    names = []
    for path in plans_in(EXAMPLES):
        names += [path.name, *(file for data in load_plan(path).plan.data.values() for file in data.paths)]
    for name in (*names, *(path.name for path in EXAMPLES.glob("*.conclusions.txt"))):
        if not (copy := study / PLANS / name).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(EXAMPLES / name, copy)
    return [Path(PLANS, path.name) for path in plans_in(EXAMPLES)]


def main(study: Path) -> None:
    def prespec(*arguments: str | Path) -> None:
        words = list(map(str, arguments))
        print(f"\n$ prespec {shlex.join(words)}", flush=True)
        if status := subprocess.run([sys.executable, "-m", "prespec", *words], cwd=study, check=False).returncode:
            sys.exit(status)

    plans, amended = copy_examples(study), study / PLANS / AMENDED
    # All are registered first, since a lock closes every plan for the same data.
    for plan in plans:
        prespec("register", plan)
    for plan in plans:
        if load_plan(study / plan).plan.data:
            prespec("lock", plan)
    if AMENDMENT not in (text := amended.read_text(encoding="utf-8")):
        amended.write_text(text + AMENDMENT, encoding="utf-8")
        prespec("amend", amended.relative_to(study), "--reason", REASON)
    prespec("run", *plans)
    print(f"\nEach folder in {study / 'reports'} has a report.pdf and a plan-document.pdf.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
