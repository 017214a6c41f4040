"""The plan's course through the register. It holds no time, name or count of runs, so a rerun gives the same bytes."""

from collections.abc import Callable
from typing import Literal, Self

from prespec.plan.schema.multiplicity import Multiplicity
from prespec.results.base import Number, Result
from prespec.results.estimates import IntervalEstimate
from prespec.results.fit import Setting


class PlanChange(Result):
    path: str
    change: str


class PlanVersion(Result):
    version: int
    hash: str
    reason: str | None
    changes: tuple[PlanChange, ...]
    after_data: bool
    """Whether the data could have been seen when it was recorded."""
    blind_review: bool = False
    """Whether they had been locked, but without the allocation."""


class DataLock(Result):
    path: str
    sha256: str
    replaces: str | None
    """The hash with which the file was locked before."""
    reason: str | None
    after_run: bool
    """Whether the results could have been known."""
    blind: bool = False
    """Whether the allocation was unknown."""
    new_look: bool = False
    """Whether it replaces the data of an earlier look, and so is no deviation."""
    after_other_plan: bool = False
    """Whether it differs from data of the same people that were seen outside this plan's locks."""
    same_values: bool = False
    """Whether the file that it replaces held the same, in all that the registered analyses read."""


class Rewording(Result):
    """Words that changed after the lock."""

    part: Literal["estimand", "prose", "filter", "label", "unit", "level"]
    subject: str
    registered: str | None
    now: str | None


class EarlierEstimate(IntervalEstimate):
    p: Number
    rounded_to: float | None = None
    """The step, where the exact estimate is not given."""


class EarlierComparison(EarlierEstimate):
    value: Setting
    versus: Setting
    at: dict[str, Setting]


class EarlierEffects(Result):
    contrasts: dict[str, EarlierEstimate]


class EarlierExposure(Result):
    comparisons: tuple[EarlierComparison, ...]


class EarlierMetric(Result):
    scheme: str
    metric: str
    estimate: Number
    rounded_to: float | None = None


class EarlierAnalysis(Result):
    """The main numbers of an analysis, as the register keeps them. Runs are compared in the order of these fields."""

    n: int | None = None
    events: int | None = None
    coefficients: dict[str, EarlierEstimate]
    effects: EarlierEffects | None = None
    exposure: EarlierExposure | None = None
    performance: tuple[EarlierMetric, ...]
    boundary: Number = None
    """At an interim look, the z that it had to reach."""
    exact: str | None = None
    """Where these are the register's rounded numbers, the hash of the exact ones, which are kept beside it."""

    @property
    def estimates(self) -> list[EarlierEstimate]:
        contrasts = self.effects.contrasts.values() if self.effects else ()
        return [*contrasts, *(self.exposure.comparisons if self.exposure else ()), *self.coefficients.values()]

    @property
    def is_rounded(self) -> bool:
        return any(each.rounded_to for each in self.estimates) or any(each.rounded_to for each in self.performance)


class EarlierResults(Result):
    """The first results on data that a later lock replaced."""

    version: int
    plan_hash: str
    data_hashes: dict[str, str]
    results_hash: str
    analyses: dict[str, EarlierAnalysis]


class Look(Result):
    """One analysis of a trial's accumulating data."""

    number: int | None
    """Among the planned looks; null for one that was not planned."""
    information: float
    """As a share of the planned total."""
    final: bool

    @property
    def name(self) -> str:
        return "the final look" if self.final else f"look {self.number}" if self.number else "an unplanned look"


class LockedLook(Look):
    data_hashes: dict[str, str]
    analyses: dict[str, EarlierAnalysis]
    """Its first results; empty for the present look, and for one that was never run."""


class TakenLook(Result):
    """What one analysis must know of a look, to spend its alpha."""

    information: float
    final: bool = False
    z: Number = None
    """The boundary that it had, if it has been run."""


class Attestation(Result):
    version: int
    """The latest that is covered."""
    before_data: bool


class Proof(Result):
    timestamp: Attestation | None
    signature: Attestation | None


class History(Result):
    versions: tuple[PlanVersion, ...]
    baseline: int | None
    """The last version that was recorded before its data could be seen, or could be seen only blind."""
    locks: tuple[DataLock, ...]
    unblinded: bool
    post_hoc_sections: tuple[str, ...]
    reworded: tuple[Rewording, ...]
    registered_multiplicity: Multiplicity | None
    """Where an amendment after the lock changed the hypotheses, or their analyses."""
    earlier_results: tuple[EarlierResults, ...]
    prior_access: str | None
    deviations: tuple[str, ...]
    proof: Proof
    looks: tuple[LockedLook, ...] = ()
    """Of a trial with interim analyses, those so far. The last is the present one."""

    def with_analyses(self, change: Callable[[dict[str, EarlierAnalysis], bool], dict[str, EarlierAnalysis]]) -> Self:
        """`change` is given the analyses of each earlier run, and whether it was an interim look."""
        looks = tuple(each.replace(analyses=change(each.analyses, True)) for each in self.looks)
        earlier = tuple(each.replace(analyses=change(each.analyses, False)) for each in self.earlier_results)
        return self.replace(earlier_results=earlier, **({"looks": looks} if looks else {}))

    @property
    def changed_after_run(self) -> bool:
        """Whether the data were chosen when the results could have been known."""
        return any(lock.after_other_plan or (lock.after_run and not lock.same_values) for lock in self.locks)
