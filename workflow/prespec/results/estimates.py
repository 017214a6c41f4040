"""Estimates, intervals and tests. A ratio is held as its logarithm."""

from typing import Literal

from prespec.families.responses import Measure
from prespec.plan.schema.effects import NamedTest
from prespec.results.base import Number, Result


class PointEstimate(Result):
    """All that a penalised or shrunken coefficient has."""

    estimate: Number


class IntervalEstimate(PointEstimate):
    """With a two-sided confidence interval at the analysis's level."""

    ci_low: Number
    ci_high: Number

    @property
    def limits(self) -> tuple[float | None, float | None, float | None]:
        """The estimate, and the ends of its interval."""
        return self.estimate, self.ci_low, self.ci_high


class AdjustedInterval(Result):
    """A two-sided interval that holds its level together with others: at all looks, or for all of a family."""

    measure: Measure
    level: float
    ci_low: Number
    ci_high: Number


class HypothesisTest(Result):
    statistic: Number = None
    p: Number
    rejected: bool | None = None
    """The verdict at the plan's level, of a contrast or of a hypothesis in the plan's multiplicity section."""
    hypothesis: str | None = None
    """Its id in the multiplicity section, whose verdict `rejected` then is."""
    p_adjusted: Number = None
    reached: bool | None = None
    """False where the testing strategy passed no alpha to this hypothesis."""
    p_repeated: Number = None
    """With interim looks, the least overall alpha at which this look's boundary is crossed; 1 if above a half."""
    rounded_to: float | None = None
    """Where the exact result would disclose a participant, the step to which its estimate was rounded."""

    @property
    def has_verdict(self) -> bool:
        return self.p is not None or (self.rounded_to is not None and self.rejected is not None)


class EquivalenceTest(HypothesisTest):
    """Two one-sided tests. Its statistic and p-value are those of the weaker."""

    p_lower: Number
    """Against the lower margin."""
    p_upper: Number


class JointTest(HypothesisTest):
    """That several quantities are zero: chi-squared, or F where there is a `df_residual`."""

    df: int | None
    df_residual: Number = None
    test: Literal["f", "wald", "score", "likelihood_ratio", "penalised_likelihood_ratio", "pooled_wald"] | None = None


class Coefficient(HypothesisTest, IntervalEstimate):
    """A coefficient, or a combination of them, with the test that it is zero."""

    se: Number
    df: Number = None
    """Of the t distribution; null for the normal."""
    fmi: Number = None
    """After imputation, the fraction of missing information."""
    monte_carlo_se: Number = None
    """After imputation, the estimate's error from the finite number of imputations."""


class NamedTestResult(Result):
    name: NamedTest
    statistic: Number
    """Chi-squared on one degree of freedom; null for an exact test."""


class Contrast(Coefficient):
    """One level of the exposure less, or over, another. `p` has the plan's sidedness."""

    p_two_sided: Number = None
    """Where `p` is one-sided."""
    non_inferiority: HypothesisTest | None = None
    """The test against the plan's margin."""
    test: NamedTestResult | None = None
    """The test that gives `p`, where that is not the one that gives the interval."""
    equivalence: EquivalenceTest | None = None
    repeated: AdjustedInterval | None = None
    """With interim looks, the interval at this look's nominal level."""
    profile: bool = False
    """Whether the interval and test are from Firth's profile likelihood."""
    score: bool = False
    """Whether they are Miettinen and Nurminen's."""

    @property
    def against_margin(self) -> HypothesisTest | None:
        return self.non_inferiority or self.equivalence

    @property
    def deciding_test(self) -> HypothesisTest:
        """That against the margin where there is one, and otherwise that of no effect."""
        return self.against_margin or self
