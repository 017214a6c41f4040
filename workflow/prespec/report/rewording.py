"""The registered words, beside those that replaced them after the lock. New words alone could reverse a finding."""

from collections.abc import Collection

from prespec.plan.schema.variables import Filter
from prespec.results.history import History


def beside_registered(history: History, rule: Filter) -> str:
    """Who a filter keeps, in the plan's words."""
    words = rule.reason or rule.keep
    for each in history.reworded:
        if (each.part, each.subject, each.now) == ("filter", rule.keep, words):
            return f"{words}, registered as “{each.registered}”"
    return words


def relabelled(history: History, variables: Collection[str]) -> str:
    """A sentence on the new labels and units of these variables, or nothing."""
    changes = [
        f"“{each.now}” was registered as “{each.registered}” ({each.subject})"
        for each in history.reworded
        if each.part in ("label", "unit", "level") and each.subject in variables
    ]
    return f"Relabelled after the lock: {'; '.join(changes)}." if changes else ""
