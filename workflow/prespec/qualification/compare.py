"""Runs the reference cases through the whole pipeline, and sets each number beside the one expected."""

import math
from dataclasses import dataclass
from pathlib import Path

from prespec.files import Record, read_json
from prespec.plan.load import load_plan
from prespec.register.assessment import assess
from prespec.rules.recompute import recompute

CASES = Path(__file__).with_name("cases")


@dataclass(frozen=True)
class CheckedValue:
    case: Record  # what, source and tolerance
    path: list[str]
    expected: float
    observed: float | None

    @property
    def difference(self) -> float:
        return math.inf if self.observed is None else abs(self.observed / self.expected - 1)

    @property
    def passed(self) -> bool:
        return bool(self.difference <= self.case["tolerance"])


def reference() -> Record:
    found: Record = read_json(CASES / "expected.json")
    return found


def run_cases(cores: int) -> dict[str, Record]:
    plans = map(load_plan, sorted(CASES.glob("*.yaml")))
    return {plan.plan.id: recompute(plan, assess(plan), CASES, cores) for plan in plans}


def compare(results: dict[str, Record]) -> list[CheckedValue]:
    return [
        CheckedValue(case, value["path"], value["expected"], _at(results, case, value["path"]))
        for case in reference()["cases"]
        for value in case["values"]
    ]


def _at(results: dict[str, Record], case: Record, path: list[str]) -> float | None:
    found = results[case["plan"]]["analyses"]
    for key in (case["analysis"], *path):
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, float) else None
