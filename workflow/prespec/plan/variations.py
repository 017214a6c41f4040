"""Each analysis's whole tree: the primary's with its safe defaults, and a variation's with what it inherits."""

from copy import deepcopy
from typing import Any

from prespec.files import Record
from prespec.plan.problems import Scope
from prespec.plan.schema.base import Keys
from prespec.plan.schema.plan import NOT_INHERITED, Method
from prespec.plan.wording import quoted, suggestion

# Mappings whose keys are the author's own names, so that the schema cannot tell a misspelt one.
_NAMED = (("components",), ("model", "shape"), ("model", "expected_signs"))


def primary_tree(tree: Record) -> Record:
    method = {key: deepcopy(value) for key, value in tree.items() if key in Method.model_fields}
    if tree.get("data") and tree.get("selection") is not None:
        method.setdefault("stability", {"resamples": 200})
    if tree.get("data") and tree.get("intent") == "prediction":
        method.setdefault("validation", _default_validation(tree.get("averaging")))
    return {"id": "primary", "role": "primary"} | method


def _default_validation(averaging: Any) -> Record:
    """The bootstrap flatters a forest. The tree is not checked yet, so it may have any shape."""
    candidates = averaging.get("candidates") if isinstance(averaging, dict) else None
    for candidate in candidates if isinstance(candidates, list) else [candidates]:
        if isinstance(candidate, dict) and candidate.get("method") == "forest":
            return {"cross_validation": {"folds": 10, "repeats": 5}}
    return {"bootstrap": 200}


def variation_tree(tree: Record, variation: Record, scope: Scope) -> Record:
    inherited = {key: value for key, value in tree.items() if key in Method.model_fields and key not in NOT_INHERITED}
    return deepcopy(_merged(inherited, variation, (), scope))


def _merged(base: Any, change: Any, at: Keys, scope: Scope) -> Any:
    """Mappings merge and lists replace. A null stays in the tree, for the schema to check its key."""
    is_one_shape = at[:-1] == ("model", "shape")  # a spline or a polynomial, never both
    if not isinstance(base, dict) or not isinstance(change, dict) or is_one_shape:
        return change
    for name in change if at in _NAMED else ():
        if change[name] is None and name not in base:
            scope.add((*at, name), f"There is no inherited {quoted(name)} to remove.{suggestion(name, base)}")
    return base | {key: _merged(base.get(key), value, (*at, key), scope) for key, value in change.items()}
