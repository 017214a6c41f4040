"""Checks of the file that brings a blinded trial's allocation."""

from collections.abc import Iterator

from prespec.plan.problems import Problem
from prespec.plan.schema.data import DataSet
from prespec.plan.schema.plan import Analysis, Plan


def allocation_problems(data: DataSet, plan: Plan, analysis: Analysis) -> Iterator[Problem]:
    variables = plan.variables | data.variables
    for index, join in enumerate(data.join):
        at = ("join", index, "allocation")
        if join.allocation and data.role != "development":
            yield Problem(at, "The allocation is joined to the participants' own file. State it there.")
        elif join.allocation and join is not data.allocation_file:
            yield Problem(at, "One file brings the whole allocation. List all its variables under the first.")
        elif join.allocation and any(
            join.path in (other.path, *(each.path for each in other.join if each is not join))
            for other in plan.data.values()
        ):
            yield Problem(at, "The allocation needs a file of its own, which the plan reads nowhere else.")
        for name in join.allocation:
            if variables[name].expression or len(variables[name].levels) < 2:
                message = f"{name} must be a column of this file, declared as binary or categorical with its levels."
                yield Problem(at, f"{message} Other variables may be derived from it.")
