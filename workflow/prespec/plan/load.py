"""Text to one frozen, typed, fully resolved plan."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from prespec.errors import Refusal
from prespec.files import Record
from prespec.plan.schema.plan import Analysis, Method, Plan, Study
from prespec.plan.schema.base import Section


@dataclass(frozen=True)
class PlanFile:
    path: Path
    text: str
    plan: Plan
    stated: Record


def load_plan(path: Path) -> PlanFile:
    return parse_plan(path.read_text(encoding="utf-8-sig"), path)


def _tree(node, text=False):
    if isinstance(node, yaml.MappingNode):
        return {key.value: _tree(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_tree(item, True) for item in node.value]
    return None if not text and not node.style and node.value in ("", "~", "null") else node.value


def _merged(base, change):
    if not isinstance(change, dict):
        return change
    base = base if isinstance(base, dict) else {}
    both = base | {key: _merged(base.get(key), value) for key, value in change.items()}
    return {key: value for key, value in both.items() if value is not None}


def _stated(raw, typed):
    if isinstance(raw, dict) and isinstance(typed, dict):
        return {key: value and _stated(value, typed.get(key, value)) for key, value in raw.items()}
    if isinstance(raw, list) and isinstance(typed, list) and len(raw) == len(typed):
        return [_stated(*pair) for pair in zip(raw, typed, strict=True)]
    return typed


def parse_plan(text: str, path: Path) -> PlanFile:
    tree = _tree(yaml.compose(text, yaml.CSafeLoader))
    study = {key: value for key, value in tree.items() if key not in Method.model_fields and key != "analyses"}
    method = {key: value for key, value in tree.items() if key in Method.model_fields}
    inherited = {k: v for k, v in method.items() if k not in ("stability", "validation", "sensitivity", "null_benchmark")}
    if tree.get("data") and tree.get("selection"):
        method.setdefault("stability", {"resamples": 200})
    if tree.get("data") and tree["intent"] == "prediction":
        method.setdefault("validation", {"bootstrap": 200})
    trees = [_merged({"id": "primary", "role": "primary"}, method)]
    trees += [_merged(_merged({}, inherited), variation) for variation in tree.get("analyses") or ()]
    plan = Plan.model_validate(_merged({}, study) | {"analyses": trees})
    dump = plan.model_dump(mode="json")
    stated = _stated(tree, dump["analyses"][0] | dump | {"analyses": dump["analyses"][1:]})
    raw = plan.model_dump(mode="json", exclude_unset=True)
    for holder in (raw, *raw.get("data", {}).values()):
        for variable in holder.get("variables", {}).values():
            if variable["type"] == "binary":
                variable.setdefault("levels", ["0", "1"])
    for analysis in raw["analyses"]:
        if analysis["model"]["family"] == "cox":
            analysis["model"].setdefault("ties", "breslow" if analysis.get("penalty") is not None else "efron")
    plan = Plan.model_validate(raw)
    plan = plan.model_copy(update={"analyses": tuple(_resolved(a, plan, a) for a in plan.analyses)})
    return PlanFile(path, text, _resolved(plan, plan, plan.primary), stated)


def _resolved(holder, plan, analysis):
    def resolved(section):
        if faults := [fault.message for fault in section.faults(plan, analysis)]:
            raise Refusal("\n".join(faults))
        return section.resolved(plan, analysis)

    update = {key: resolved(value) for key, value in holder if isinstance(value, Section)}
    key = "components" if isinstance(holder, Analysis) else "data"
    update[key] = {name: resolved(section) for name, section in getattr(holder, key).items()}
    return holder.model_copy(update=update)
