"""Runs the reference cases through the whole pipeline, and sets each number beside the one expected."""

import math
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, JsonValue

from prespec.files import read_json
from prespec.plan.load import load_plan
from prespec.register.assessment import assess
from prespec.rules.recompute import recompute

CASES = Path(__file__).with_name("cases")


class ExpectedValue(BaseModel):
    path: tuple[str, ...]
    """Within the analysis, in results.json."""
    expected: float


class ReferenceCase(BaseModel):
    plan: str
    analysis: str
    what: str
    source: str
    tolerance: float
    values: tuple[ExpectedValue, ...]


class References(BaseModel):
    software: dict[str, str]
    cases: tuple[ReferenceCase, ...]


@dataclass(frozen=True)
class CheckedValue:
    case: ReferenceCase
    path: tuple[str, ...]
    expected: float
    observed: float | None

    @property
    def difference(self) -> float:
        return math.inf if self.observed is None else abs(self.observed / self.expected - 1)

    @property
    def passed(self) -> bool:
        return self.difference <= self.case.tolerance


def reference() -> References:
    """From every file of expected values. Different releases of R may have made them."""
    paths = sorted(CASES.glob("expected*.json"), key=lambda path: path.stem)
    parts = [References.model_validate(read_json(path)) for path in paths]
    software = {
        name: " and ".join(dict.fromkeys(each.software[name] for each in parts if name in each.software))
        for part in parts
        for name in part.software
    }
    return References(software=software, cases=tuple(case for part in parts for case in part.cases))


def run_cases(cores: int) -> dict[str, JsonValue]:
    """Each plan's results.json."""
    plans = map(load_plan, sorted(CASES.glob("*.yaml")))
    return {plan.plan.id: recompute(plan, assess(plan), CASES, cores).to_json() for plan in plans}


def compare(results: dict[str, JsonValue]) -> list[CheckedValue]:
    return [
        CheckedValue(
            case, value.path, value.expected, _at(results, (case.plan, "analyses", case.analysis, *value.path))
        )
        for case in reference().cases
        for value in case.values
    ]


def _at(found: JsonValue, path: tuple[str, ...]) -> float | None:
    for key in path:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, float) else None
