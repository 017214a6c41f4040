"""The diagnostics of a regression, with the points of their plots."""

from typing import Annotated, Literal

from pydantic import Field

from prespec.results.base import Check, Number, Private, Result, Vector
from prespec.results.estimates import IntervalEstimate, JointTest
from prespec.results.fit import Setting


class PointGroups(Result):
    """The means of groups of points, in order of x."""

    n: tuple[int, ...]
    x: Vector
    y: Vector
    sd: Vector


class IndividualPoints(Result):
    x: Vector
    y: Vector
    of: int
    """How many there were before thinning."""


class Scatter(Result):
    groups: PointGroups
    private: Private[IndividualPoints] = None


class Smooth(Result):
    x: Vector
    y: Vector
    low: Vector = ()
    """With `high`, a band of two standard errors."""
    high: Vector = ()


class SmoothedScatter(Scatter):
    smooth: Smooth | None


class ResidualPlots(Result):
    scatters: dict[str, SmoothedScatter]
    """Against the linear predictor, by the kind of residual."""
    qq: Scatter


class Dfbeta(Result):
    """The most that leaving out one row would move a coefficient."""

    fall: Number
    rise: Number
    in_se: Number
    """The greater of the two, in standard errors."""


class Leverage(Result):
    largest: Number
    full: int
    """The rows that each decide a coefficient alone."""


class InfluentialRows(Result):
    rows: tuple[int, ...]
    """Positions in the data set, from 0."""
    cooks_distance: Vector
    leverage: Vector | None
    ids: tuple[str, ...] | None
    dfbeta: dict[str, Dfbeta] = {}


class InfluenceSummary(Result):
    """The largest of each measure, rounded up so that they describe no one."""

    cooks_distance: Number
    dfbeta: dict[str, Dfbeta]
    leverage: Leverage | None = None
    points: Scatter | None = None
    """Cook's distance against leverage, or where there is none against the linear predictor."""
    private: Private[InfluentialRows] = None


class ExpectedSign(Result):
    expected: Literal["positive", "negative"]
    agrees: bool | None
    """Null for a coefficient that selection left out."""


class DispersionTest(JointTest):
    """Pearson's."""

    ratio: Number
    """The statistic over its degrees of freedom."""
    against_poisson: JointTest | None = None


class AssumptionTests(Result):
    terms: dict[str, JointTest]
    overall: Annotated[JointTest, Field(alias="global")]


class SchoenfeldPlot(SmoothedScatter):
    """Scaled residuals, against the pooled Kaplan-Meier risk."""

    constant: Number
    """The level of the residuals if hazards are proportional."""
    columns: int


class TimeTicks(Result):
    time: Vector
    at: Vector
    """Where each time falls on the plots' axis."""


class ProportionalHazards(AssumptionTests):
    plots: dict[str, SchoenfeldPlot] = {}
    ticks: TimeTicks | None = None


class FittedCurve(Result):
    """The effect of a spline or polynomial, with a pointwise interval."""

    x: Vector
    y: Vector
    low: Vector
    high: Vector
    versus: float
    at: dict[str, Setting]
    """Where the variables that multiply this one are held."""
    non_linear: JointTest | None


class SurvivalPoints(Result):
    time: Vector
    survival: Vector
    low: Vector
    high: Vector

    @property
    def value(self) -> tuple[float, ...]:
        return self.survival


class SurvivalSteps(SurvivalPoints):
    end: float
    """The longest follow-up."""


class CurveCounts(Result):
    """The participants behind a curve, and their follow-up."""

    n: int
    events: int
    at_risk: tuple[int, ...]
    """At each tick."""
    person_time: Number = None
    follow_up: Number = None
    """Its median, by the reverse Kaplan-Meier method."""
    censored: tuple[int, ...] = ()
    """The number after each of the curve's times, up to the next."""


class SurvivalCurve(CurveCounts, SurvivalPoints):
    """Kaplan and Meier's, at round times."""

    median: IntervalEstimate
    private: Private[SurvivalSteps] = None


class CumulativeCurve(CurveCounts):
    """Aalen and Johansen's cumulative incidence, or the mean count of recurrent events, at round times."""

    competing: int | None = None
    """The number of competing or terminal events."""
    time: Vector
    value: Vector
    low: Vector
    high: Vector


class AdjustedIncidence(Result):
    """The cumulative incidence had everyone been in one arm, at round times."""

    time: Vector
    value: Vector


class CumulativeCurves(Result):
    by: str | None
    ticks: Vector
    """With delayed entry, the curves count only what happens after the first."""
    curves: dict[str, CumulativeCurve]
    adjustment: Literal["standardised", "weighted"] | None = None
    adjusted: dict[str, AdjustedIncidence] = {}


class AdjustedCurve(Result):
    """Survival had everyone been in one arm, at round times."""

    time: Vector
    survival: Vector

    @property
    def value(self) -> tuple[float, ...]:
        return self.survival


class SurvivalCurves(Result):
    by: str | None
    ticks: Vector
    curves: dict[str, SurvivalCurve]
    adjustment: Literal["standardised", "weighted"] | None = None
    adjusted: dict[str, AdjustedCurve] = {}


class Diagnostics(Result):
    """Which there are depends on the model and on the analysis's role. An exact fit has only `checks`."""

    signs: dict[str, ExpectedSign] | None = None
    dispersion: DispersionTest | None = None
    proportional_hazards: ProportionalHazards | None = None
    proportional_odds: AssumptionTests | None = None
    influence: InfluenceSummary | None = None
    curves: dict[str, FittedCurve] | None = None
    residuals: ResidualPlots | None = None
    kaplan_meier: SurvivalCurves | None = None
    cumulative_incidence: CumulativeCurves | None = None
    """In place of `kaplan_meier`, where an event competes."""
    mean_count: CumulativeCurves | None = None
    """In place of `kaplan_meier`, where events recur."""
    checks: tuple[Check, ...]

    @property
    def event_curves(self) -> SurvivalCurves | CumulativeCurves | None:
        return self.kaplan_meier or self.cumulative_incidence or self.mean_count

    def curves_alone(self) -> "Diagnostics":
        return Diagnostics(
            kaplan_meier=self.kaplan_meier,
            cumulative_incidence=self.cumulative_incidence,
            mean_count=self.mean_count,
            checks=(),
        )
