"""Joined files that describe sites or other groups. Sharing one does not make two studies' people the same."""

from pathlib import Path

from prespec.data.readers.read import read_sheet
from prespec.data.spelling import folded
from prespec.errors import Refusal
from prespec.plan.schema.data import Join
from prespec.plan.schema.plan import Plan
from prespec.plan.used_variables import with_sources


def is_lookup(plan: Plan, data_set: str, join: Join, folder: Path) -> bool:
    """Whether each of its rows serves several people, and it holds no outcome."""
    data, key = plan.data[data_set], folded(join.key)
    if key == folded(data.id or ""):
        return False
    try:
        keys = read_sheet(folder / data.path, data, {key}).by_name.get(key)
        names = read_sheet(folder / join.path, join, {key}).names
    except Refusal:
        return False
    variables = plan.variables_of(data_set)
    outcomes = with_sources(variables.keys() & {analysis.model.outcome for analysis in plan.analyses}, variables)
    columns = {folded(variable.column or name) for name, variable in outcomes.items()} - {key}
    if not keys or not columns.isdisjoint(map(folded, join.columns or names)):
        return False
    return len(set(keys[0].spellings())) < 0.9 * len(keys[0])
