"""What an analysis is once prose and labels are set aside. Anything not known to be wording counts.

The canonical forms are only ever compared with one another.
"""

import ast
import re
from collections.abc import Mapping
from copy import deepcopy

from pydantic.main import IncEx

from prespec.plan.expressions import parse
from prespec.plan.parts import PLAN_PARTS
from prespec.plan.schema.plan import DESCRIPTIVE, Analysis, Plan
from prespec.plan.schema.summaries import Summary
from prespec.plan.schema.variables import Variable
from prespec.plan.schemes import SCHEMES
from prespec.plan.used_variables import DataUse, needed_variables, summary_uses, summary_variables, use_by
from prespec.register.data_files import external_sets, rivals_of
from prespec.register.labels import relabelled, value_of, with_values

# A range can stop a run, but cannot move an estimate.
WORDING = {"label", "unit", "reason", "range"}
# Nor can the keys that say whether a doubtful file is refused.
_NOT_DECIDING: dict[str, IncEx | bool] = dict.fromkeys(("variables", "population", "ambiguous", "duplicates"), True) | {
    "join": {"__all__": {"ambiguous", "allocation"}}
}


def same_output(old: Plan, new: Plan, id: str) -> bool:
    before, after = old.outputs[id], new.outputs[id]
    if not (isinstance(before, Summary) and isinstance(after, Summary)):
        return type(before) is type(after) and same_analysis(old, new, id)
    is_same = _canonical_summary(old, before) == _canonical_summary(new, after)
    return is_same and not _swapped(summary_variables(old, before), summary_variables(new, after))


def same_analysis(old: Plan, new: Plan, analysis_id: str) -> bool:
    before, after = old.analysis(analysis_id), new.analysis(analysis_id)
    if _canonical_analysis(old, before) != _canonical_analysis(new, after) or _labels_moved(old, new, after):
        return False
    # A comparison is as planned only while its rival is.
    rivals = zip(rivals_of(old, before), rivals_of(new, after), strict=True)
    return all(_canonical_analysis(old, was) == _canonical_analysis(new, now) for was, now in rivals)


def changed_sections(old: Plan, new: Plan) -> list[str]:
    """Which have changed, of the parts that give results of their own outside any one analysis."""
    if family := old.multiplicity:
        hypotheses = tuple(relabelled(each, old, new) for each in family.hypotheses)
        old = old.replace(multiplicity=family.replace(hypotheses=hypotheses))
    reseeded = {"simulation"} if new.simulation and old.seed != new.seed else set()
    sections = (name for name in PLAN_PARTS if name in Plan.model_fields)
    return [name for name in sections if name in reseeded or getattr(old, name) != getattr(new, name)]


def _canonical_analysis(plan: Plan, analysis: Analysis) -> object:
    method = analysis.model_dump(mode="json", exclude={*DESCRIPTIVE, "population", "records"})
    if analysis.model.exposure and plan.development:
        method = with_values(method, plan.development_variables[analysis.model.exposure])
    return {
        "method": method,
        "intent": plan.intent,
        "seed": plan.seed if draws_at_random(plan, analysis) else None,
        "simulation": None if plan.data else plan.simulation,
        "data": [_reading(plan, use_by(plan, analysis, name), name) for name in _data_sets(plan, analysis)],
    }


def _canonical_summary(plan: Plan, summary: Summary) -> object:
    apart: dict[str, IncEx | bool] = dict.fromkeys(("title", "set", "population", "records"), True)
    method = summary.model_dump(exclude=apart | {"disposition": {"completed", "discontinued"}})
    return method, [_reading(plan, use, str(plan.development)) for use in summary_uses(plan, summary)]


def _data_sets(plan: Plan, analysis: Analysis) -> tuple[str, ...]:
    return tuple(dict.fromkeys((plan.main_data, *external_sets(plan, analysis)))) if plan.main_data else ()


def _reading(plan: Plan, use: DataUse, data_set: str) -> object:
    variables, records = use.variables, use.records
    return {
        "records": records and plan.data[records.source].model_dump(exclude=_NOT_DECIDING),
        "records kept": records and records.keep and canonical_expression(records.keep, variables),
        "file": plan.data[data_set].model_dump(exclude=_NOT_DECIDING),
        "filters": [canonical_expression(rule.keep, variables) for rule in use.filters],
        "variables": {name: _definition(variable, variables) for name, variable in variables.items()},
    }


def _definition(variable: Variable, variables: Mapping[str, Variable]) -> object:
    return variable.model_dump(exclude=WORDING) | {
        "levels": [level.value for level in variable.levels],
        "from": variable.expression and canonical_expression(variable.expression, variables),
    }


def canonical_expression(text: str, variables: Mapping[str, Variable]) -> tuple[str, dict[str, tuple[str, ...]]]:
    """Without its spacing, and with a label that it compares against replaced by the value in the file."""
    tree = deepcopy(parse(text))
    compared = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and isinstance(node.left, ast.Name) and node.left.id in variables:
            leaves = [leaf for side in node.comparators for leaf in getattr(side, "elts", [side])]
            if all(isinstance(leaf, ast.Constant) for leaf in leaves):
                compared.append(node.left)
                for leaf in leaves:
                    leaf.value = value_of(variables[node.left.id], leaf.value)
    others = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in compared)
    return ast.dump(tree), {name: variables[name].labels for name in others if name in variables}


def _labels_moved(old: Plan, new: Plan, analysis: Analysis) -> bool:
    return any(
        _swapped(needed_variables(old, old.analysis(analysis.id), was), needed_variables(new, analysis, now))
        for was, now in zip(_data_sets(old, analysis), _data_sets(new, analysis), strict=True)
    )


def _swapped(before: Mapping[str, Variable], after: Mapping[str, Variable]) -> bool:
    """Swapping the labels of two arms reverses the finding, though no estimate moves."""
    for name, variable in after.items():
        for level in variable.levels:
            values = {each.value for each in before[name].levels if _letters(each.label) == _letters(level.label)}
            if values and level.value not in values:
                return True
    return False


def _letters(label: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "", label.casefold())


def draws_at_random(plan: Plan, analysis: Analysis) -> bool:
    selection, penalty = analysis.selection, analysis.penalty
    return any(
        (
            not plan.data,
            external_sets(plan, analysis),
            analysis.validation,
            *(scheme.replicates(analysis) for scheme in SCHEMES.values()),
            analysis.shrinkage,
            analysis.averaging,
            analysis.sensitivity,
            analysis.missing.method == "impute",
            analysis.effects and analysis.effects.method != "conditional",
            selection and (selection.probes or selection.holdout),
            penalty and isinstance(penalty.folds, int),
        )
    )
