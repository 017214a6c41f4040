"""What a procedure is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from prespec.arrays import Floats
from prespec.plan.schema.inference import Sides
from prespec.plan.schema.multiplicity import Hypothesis


@dataclass(frozen=True)
class JointStatistics:
    """The t statistics of several contrasts of one analysis."""

    values: Floats
    """NaN where a contrast has none."""
    df: Floats
    """Infinite for the normal distribution."""
    correlations: Floats
    sides: Sides


@dataclass(frozen=True)
class FamilyOfTests:
    p: Sequence[float]
    """1 where a hypothesis has no result."""
    alpha: float
    hypotheses: Sequence[Hypothesis] = ()
    statistics: JointStatistics | None = None
    """For a procedure that uses correlations, unless the analysis failed."""


@dataclass(frozen=True)
class Adjustment:
    p: Sequence[float]
    unreached: frozenset[int] = frozenset()
    """The positions of hypotheses to which no alpha came."""
    levels: Sequence[float] = ()
    """Of a single-step procedure, the level at which each is tested. Simultaneous intervals follow from these."""
