"""The outcome under each level of the exposure, from which every contrast is made."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logit, ndtr

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.effects.reference import SeparateFits
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.wald import Reference
from prespec.families.responses import RISK_MEASURES, Measure
from prespec.plan.schema.effects import Effects, Pair
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import reported_measures
from prespec.results.base import Check
from prespec.results.decisions import Decision
from prespec.results.effects import Weighting

MEASURES_WITHOUT_MEANS = ("hazard_ratio", "common_odds_ratio", "location_shift")


def effects_of(analysis: Analysis) -> Effects:
    assert analysis.effects
    return analysis.effects


def measure_of(analysis: Analysis) -> Measure:
    measure = effects_of(analysis).measure
    assert measure
    return measure


def measures_of(analysis: Analysis, rows: AnalysisData) -> tuple[Measure, ...]:
    return reported_measures(analysis, binary_outcome=analysis.model.outcome in rows.labels)


def arms_of(analysis: Analysis, rows: AnalysisData) -> dict[str, float]:
    """Each level of the exposure, or each of its values that a contrast names, with the number that rows hold."""
    if labels := rows.labels.get(str(analysis.model.exposure)):
        return {label: float(level) for level, label in enumerate(labels)}
    return {side: float(side) for pair in effects_of(analysis).contrasts for side in reversed(pair)}


def has_score_intervals(analysis: Analysis, rows: AnalysisData) -> bool:
    return effects_of(analysis).scores(exposure_has_levels=analysis.model.exposure in rows.labels)


def has_binomial_variance(analysis: Analysis, rows: AnalysisData) -> bool:
    """A risk among independent rows decides its own variance, so a score test of it needs no t distribution."""
    is_risk = effects_of(analysis).measure in RISK_MEASURES
    return is_risk and not analysis.model.cluster and has_score_intervals(analysis, rows)


class InvertedTest(Protocol):
    """A test of any effect, whose interval holds the effects that it does not reject."""

    def statistic(self, effect: float) -> float:
        """Standard normal if the effect is the true one, and positive if the data show a greater."""

    def limits(self, critical: float) -> tuple[float, float]: ...


class Comparison(NamedTuple):
    """A contrast that is not a function of the arms' own values."""

    estimate: float
    se: float
    inverted: InvertedTest | None = None  # in place of Wald's test and interval
    df: float = math.inf


class TailAreas(NamedTuple):
    """The p-values of a test of no effect."""

    z: float | None  # None for an exact test
    less: float
    greater: float
    two: float

    @classmethod
    def normal(cls, excess: float, variance: float) -> "TailAreas":
        """With no variance there is no evidence on either side."""
        if variance <= 1e-12:
            return cls(0.0, 1.0, 1.0, 1.0)
        z = float(excess) / math.sqrt(variance)
        return cls(z, float(ndtr(z)), float(ndtr(-z)), 2 * float(ndtr(-abs(z))))


class KishSize(NamedTuple):
    """The effective rows, or follow-up, of a weighted risk or rate, judged by its weights alone."""

    rows: float
    clusters: float  # with each cluster as one row


class FirthContrasts(NamedTuple):
    """Values that are combinations of the parameters of a fit by Firth's method, which has profile intervals."""

    fitted: FittedRegression
    weights: Floats  # groups by arms by parameters


@dataclass(frozen=True)
class Arms:
    """An estimate for each arm in each of several groups of rows, with a square root of their joint covariance."""

    values: Floats  # groups by arms
    root: Floats  # groups by arms by anything; by clusters, where marginal effects have them
    reference: Reference  # for combinations of the flattened values
    on_link_scale: bool  # on a model's link scale, where a difference is already a log ratio
    firth: FirthContrasts | None = None
    kish_sizes: Sequence[KishSize] = ()  # of weighted risks or rates, for each of the flattened values
    limits: Sequence[tuple[float, float]] = ()  # of each of the flattened values, where the method has its own
    comparisons: Sequence[Mapping[tuple[Pair, Measure], Comparison]] = ()  # for each group, likewise
    excess: Floats | None = None  # groups by arms: of imputed, weighted values over those of a regression
    weighting: Weighting | None = None
    decisions: Sequence[Decision] = ()
    checks: Sequence[Check] = ()

    @classmethod
    def side_by_side(cls, fits: Sequence["Arms"], clusters: Sequence[Floats] | None) -> "Arms":
        """Separate fits of one group each. `clusters` holds each fit's own, in order; several fits may share one."""
        if clusters:
            names = np.unique(np.concatenate(clusters))
            root, most = np.zeros((len(fits), fits[0].values.size, len(names))), len(names) - 1.0
            for at, (fit, held) in enumerate(zip(fits, clusters, strict=True)):
                root[at][:, np.searchsorted(names, held)] = fit.root[0]
        else:
            # The triangle of a QR factorisation is as good a root, and far smaller.
            blocks = block_diag(*(np.transpose(np.linalg.qr(fit.root[0].T, mode="r")) for fit in fits))
            root, most = blocks.reshape(len(fits), fits[0].values.size, -1), math.inf
        reference = SeparateFits([fit.reference for fit in fits], root, most)
        values = np.concatenate([fit.values for fit in fits])
        excess = [fit.excess for fit in fits if fit.excess is not None]
        return cls(
            values,
            root,
            reference,
            fits[0].on_link_scale,
            kish_sizes=[size for fit in fits for size in fit.kish_sizes],
            limits=[limits for fit in fits for limits in fit.limits],
            comparisons=[group for fit in fits for group in fit.comparisons],
            excess=np.concatenate(excess) if excess else None,
            decisions=[decision for fit in fits for decision in fit.decisions],
            checks=[check for fit in fits for check in fit.checks],
        )

    @classmethod
    def in_domains(cls, fits: Sequence["Arms"], df: float) -> "Arms":
        """Separate fits in one survey, each with a root by all its clusters. `df` are of their rows together."""
        root = np.concatenate([fit.root for fit in fits])
        reference = SeparateFits([fit.reference for fit in fits], root, df)
        return replace(cls.side_by_side(fits, None), root=root, reference=reference)

    def within_groups(self, weights: Floats) -> Floats:
        """Combinations by arms, applied in each group: groups by combinations by the flattened values."""
        return np.kron(np.eye(len(self.values))[:, None], weights).astype(float, copy=False)

    def contrasts(self, measure: str, differences: Floats) -> tuple[Floats, Floats]:
        """Groups by contrasts, and their root. A ratio that involves a risk or rate of zero is NaN."""
        values, slope = self.values, np.ones_like(self.values)
        with np.errstate(divide="ignore", invalid="ignore"):
            if not self.on_link_scale and measure == "odds_ratio":
                values, slope = logit(values), 1 / (values * (1 - values))
            elif not self.on_link_scale and measure.endswith("_ratio"):
                values, slope = np.log(values), 1 / values
        defined = np.isfinite(values)
        estimates = np.where(defined, values, 0) @ differences.T
        root = differences @ (np.where(defined, slope, 0)[..., None] * self.root)
        return np.where(~defined @ (differences.T != 0), np.nan, estimates), root


def differences_of(analysis: Analysis, rows: AnalysisData) -> Floats:
    """Contrasts by arms: 1 for a contrast's first level, and -1 for its second."""
    arms = list(arms_of(analysis, rows))
    pairs = effects_of(analysis).contrasts
    return np.array([[float(arm == first) - (arm == second) for arm in arms] for first, second in pairs])
