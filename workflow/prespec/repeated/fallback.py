"""Tries the plan's covariance structures in order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prespec.errors import FitFailure
from prespec.plan.schema.repeated import STRUCTURE_WORDS, StructureName
from prespec.repeated.layout import VisitLayout
from prespec.repeated.likelihood import RestrictedLikelihood
from prespec.repeated.patterns import VisitData
from prespec.repeated.reml import NoMaximum, fit_reml
from prespec.repeated.structures import STRUCTURES
from prespec.results.decisions import Decision

RULE = "The first covariance structure in the plan’s list that converges is used"


class ChosenStructure(NamedTuple):
    name: StructureName
    fit: RestrictedLikelihood
    decisions: list[Decision]


def first_that_converges(names: Sequence[StructureName], data: VisitData, layout: VisitLayout) -> ChosenStructure:
    """Raises FitFailure if none does. A plan with one structure leaves nothing to decide."""
    decisions, reasons = [], []
    for name in names:
        try:
            if name == "unstructured":
                _require_every_pair(layout)
            fit = fit_reml(data, STRUCTURES[name](data.visits))
        except NoMaximum as failure:
            cause = failure.cause
            reasons.append(f"The {STRUCTURE_WORDS[name]} covariance gave no estimate. {failure.message}")
            decisions.append(Decision.of("covariance", RULE, reasons[-1], details={"structure": name, "cause": cause}))
            continue
        if len(names) > 1:
            choice = f"The {STRUCTURE_WORDS[name]} covariance converged, and is used."
            decisions.append(Decision.of("covariance", RULE, choice, details={"structure": name}))
        return ChosenStructure(name, fit, decisions)
    advice = "List a structure with fewer parameters under model.repeated.covariance, or leave out a sparse visit."
    raise FitFailure(cause, " ".join([*reasons, advice]))


def _require_every_pair(layout: VisitLayout) -> None:
    for group, label in enumerate(layout.groups):
        seen = layout.seen[layout.group == group]
        if len(apart := np.argwhere(~(seen.T @ seen))):
            visits = " and ".join(dict.fromkeys(f"‘{layout.visits[at]}’" for at in apart[0]))
            where = f" in the arm ‘{label}’" if layout.by_arm else ""
            raise NoMaximum("covariance not identified", f"No participant{where} has an outcome at {visits}.")
