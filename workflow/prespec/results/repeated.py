"""What a mixed model for repeated measures adds to a fit."""

from prespec.plan.schema.missing import Assumption
from prespec.plan.schema.repeated import StructureName
from prespec.results.base import Number, Result

EVERYONE = "All"
"""Stands for the arm where there is none."""


class VisitCovariance(Result):
    """By visit."""

    sd: dict[str, Number]
    correlation: dict[str, dict[str, Number]]
    """With each earlier visit."""


class VisitPattern(Result):
    seen: dict[str, bool]
    """By visit, whether there is an analysed outcome."""
    arms: dict[str, int]


class Attendance(Result):
    """The analysed participants of each arm, or under "All" where the exposure has no levels."""

    complete: dict[str, int]
    dropped_out: dict[str, int]
    """With no outcome at the last visit."""
    with_gaps: dict[str, int]
    """With an outcome at the last visit, but not at every one."""
    patterns: tuple[VisitPattern, ...]
    other_patterns: dict[str, int]
    """Those that are too rare to be shown."""


class RepeatedFit(Result):
    structure: StructureName
    """The first of the plan's that converged."""
    covariance_parameters: int
    observations: int
    covariance: dict[str, VisitCovariance]
    """By arm, or under "All"."""
    attendance: Attendance


class ImputedVisits(Result):
    """One arm's outcomes, over all visits."""

    observed: int
    not_modelled: int
    """Observed under another assumption than missing at random, and so left out of the imputation model."""
    gaps: int
    """Imputed before the assumption takes hold."""
    later: dict[Assumption, int]
    """Imputed from then on."""
    without_outcome: int
    """The participants who have none."""
