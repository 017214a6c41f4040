"""The registered words, beside those that replaced them after the lock. New words alone could reverse a finding."""

from collections.abc import Collection

from prespec.files import Record
from prespec.plan.schema.variables import Filter


def reworded(results: Record) -> list[Record]:
    """Each as {part, subject, registered, now}."""
    return list(results.get("history", {}).get("reworded", ()))


def beside_registered(results: Record, rule: Filter) -> str:
    """Who a filter keeps, in the plan's words."""
    words = rule.reason or rule.keep
    for each in reworded(results):
        if (each["part"], each["subject"], each["now"]) == ("filter", rule.keep, words):
            return f"{words}, registered as “{each['registered']}”"
    return words


def relabelled(results: Record, variables: Collection[str]) -> str:
    """A sentence on the new labels and units of these variables, or nothing."""
    changes = [
        f"“{each['now']}” was registered as “{each['registered']}” ({each['subject']})"
        for each in reworded(results)
        if each["part"] in ("label", "unit", "level") and each["subject"] in variables
    ]
    return f"Relabelled after the lock: {'; '.join(changes)}." if changes else ""
