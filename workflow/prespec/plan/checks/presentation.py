"""What is wrong with a plan's `report` section."""

from collections.abc import Iterator

from prespec.plan.problems import Problem
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.presentation import Presentation
from prespec.plan.wording import quoted, suggestion


def presentation_problems(section: Presentation, plan: Plan, _: Analysis) -> Iterator[Problem]:
    numeric = [name for name, variable in plan.variables.items() if variable.is_numeric]
    choices = {
        "decimals": ([*plan.outputs, *numeric], "the id of an analysis or a numeric variable"),
        "per": (numeric, "a numeric variable"),
        "better": ([each.model.outcome for each in plan.analyses if each.model.outcome], "the outcome of an analysis"),
    }
    for key, (known, kind) in choices.items():
        for name in getattr(section, key):
            if name not in known:
                yield Problem((key, name), f"{quoted(name)} is not {kind}.{suggestion(name, known)}")
    taken: dict[str, str] = {}
    for name, number in section.numbers.items():
        if taken.setdefault(number, name) != name:
            yield Problem(("numbers", name), f"{number} is already the number of {taken[number]}. Give each its own.")
