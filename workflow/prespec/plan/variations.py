"""Each analysis's whole tree: what it states, what it inherits and, for a primary analysis, the safe defaults."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from prespec.plan.problems import Scope
from prespec.plan.schema.base import Keys
from prespec.plan.schema.plan import NO_BASE, NOT_INHERITED, TOP_LEVEL, Method
from prespec.plan.tree import Tree
from prespec.plan.wording import quoted, suggestion

# Mappings whose keys are the author's own names, so that the schema cannot tell a misspelt one.
_NAMED = (("components",), ("model", "shape"), ("model", "expected_signs"))


def top_level_tree(tree: Tree) -> Tree:
    method = {key: deepcopy(value) for key, value in tree.items() if key in Method.model_fields}
    return _with_safe_defaults({"id": TOP_LEVEL, "role": "primary"} | method, tree)


def variation_trees(tree: Tree, listed: Iterable[tuple[int, Tree]], top: Scope) -> Iterator[tuple[Tree, Scope]]:
    """Each listed analysis, with what it inherits. One whose base is unknown is left out."""
    bases = {TOP_LEVEL: (tree, top)}
    for index, variation in listed:
        name = variation.get("based_on", TOP_LEVEL)
        if name == NO_BASE:
            base, scope = {}, top.variation(index, None)
        elif isinstance(name, str) and name in bases:
            base, scope = bases[name][0], top.variation(index, bases[name][1])
        else:
            hint = suggestion(str(name), [*bases, NO_BASE], "The choices are")
            top.add(("analyses", index, "based_on"), f"Name an analysis that is listed above this one, or none.{hint}")
            continue
        keys = (Method.model_fields.keys() - NOT_INHERITED) | ({"estimand"} & variation.keys())
        whole = _merged({key: value for key, value in base.items() if key in keys}, variation, (), scope)
        bases.setdefault(str(variation.get("id")), ({"estimand": base.get("estimand")} | whole, scope))
        yield _with_safe_defaults(deepcopy(whole), tree), scope


def _with_safe_defaults(analysis: Tree, tree: Tree) -> Tree:
    if tree.get("data") and analysis.get("role") == "primary":
        if analysis.get("selection") is not None:
            analysis.setdefault("stability", {"resamples": 200})
        if tree.get("intent") == "prediction":
            folds = {"cross_validation": {"folds": 10, "repeats": 5}}  # the bootstrap flatters a forest
            analysis.setdefault("validation", folds if _has_forest(analysis.get("averaging")) else {"bootstrap": 200})
    return analysis


def _has_forest(averaging: Any) -> bool:
    """The tree is not checked yet, so it may have any shape."""
    candidates = averaging.get("candidates") if isinstance(averaging, dict) else None
    listed = candidates if isinstance(candidates, list) else [candidates]
    return any(isinstance(each, dict) and each.get("method") == "forest" for each in listed)


def _merged(base: Any, change: Any, at: Keys, scope: Scope) -> Any:
    """Mappings merge and lists replace. A null stays in the tree, for the schema to check its key."""
    is_one_shape = at[:-1] == ("model", "shape")  # a spline or a polynomial, never both
    if not isinstance(base, dict) or not isinstance(change, dict) or is_one_shape:
        return change
    for name in change if at in _NAMED else ():
        if change[name] is None and name not in base:
            scope.add((*at, name), f"There is no inherited {quoted(name)} to remove.{suggestion(name, base)}")
    return base | {key: _merged(base.get(key), value, (*at, key), scope) for key, value in change.items()}
