"""The outcome under each level of the exposure, from which every contrast is made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logit

from prespec.data.analysis_data import AnalysisData, Floats, Index, Mask
from prespec.effects.reference import SeparateFits
from prespec.estimation.clusters import number_clusters
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.wald import FixedDf, Reference
from prespec.families.responses import RISK_MEASURES
from prespec.files import Record
from prespec.kernels.totals import cluster_totals
from prespec.plan.schema.effects import Effects
from prespec.plan.schema.plan import Analysis


def effects_of(analysis: Analysis) -> Effects:
    assert analysis.effects
    return analysis.effects


def arms_of(analysis: Analysis, rows: AnalysisData) -> dict[str, float]:
    """Each level of the exposure, or each of its values that a contrast names, with the number that rows hold."""
    if labels := rows.labels.get(str(analysis.model.exposure)):
        return {label: float(level) for level, label in enumerate(labels)}
    return {side: float(side) for pair in effects_of(analysis).contrasts for side in reversed(pair)}


def everyone(rows: AnalysisData) -> list[Mask]:
    return [np.ones(len(rows), dtype=bool)]


def has_score_intervals(analysis: Analysis, rows: AnalysisData) -> bool:
    return effects_of(analysis).scores(exposure_has_levels=analysis.model.exposure in rows.labels)


def has_binomial_variance(analysis: Analysis, rows: AnalysisData) -> bool:
    """A risk among independent rows decides its own variance, so a score test of it needs no t distribution."""
    is_risk = effects_of(analysis).measure in RISK_MEASURES
    return is_risk and not analysis.model.cluster and has_score_intervals(analysis, rows)


def independent_units(analysis: Analysis, rows: AnalysisData) -> Index:
    """Each row's cluster, numbered from 0; without clusters, each row is its own."""
    if cluster := analysis.model.cluster:
        return number_clusters(rows, cluster)
    assert (rows.weights == 1).all(), "a row that stands for several is not one unit"
    return np.arange(len(rows))


def plain_root(analysis: Analysis, rows: AnalysisData, pulls: Floats) -> Floats:
    """From pulls, which say how far one more copy of each row would move a value, a root of the values' covariance.

    The variance is the sum of the squared pulls of G independent rows or clusters, times G / (G - 1).
    """
    if analysis.model.cluster:
        root = cluster_totals(pulls * rows.weights, independent_units(analysis, rows))
        count = root.shape[-1]
    else:
        root, count = pulls * np.sqrt(rows.weights), rows.weights.sum()
    return root * math.sqrt(count / (count - 1))


def plain_reference(analysis: Analysis, rows: AnalysisData, df: float) -> Reference:
    """The reference that goes with `plain_root`. `df` are those of a linear model with no clusters."""
    if analysis.model.cluster:
        return FixedDf(int(independent_units(analysis, rows).max()))
    return FixedDf(df if analysis.model.family == "linear" else math.inf)


@dataclass(frozen=True)
class Arms:
    """An estimate for each arm in each of several groups of rows, with a square root of their joint covariance."""

    values: Floats  # groups by arms
    root: Floats  # groups by arms by anything; by clusters, where marginal effects have them
    reference: Reference  # for combinations of the flattened values
    linked: bool  # on a model's link scale, where a difference is already a log ratio
    # Where the values are combinations of a fit's parameters: that fit, and the weights, groups by arms by parameters.
    source: tuple[FittedRegression, Floats] | None = None
    sizes: Floats | None = None  # of weighted risks or rates: groups by arms by the two parts of a KishSize
    diagnostics: Record = field(default_factory=dict)

    @classmethod
    def side_by_side(cls, fits: Sequence["Arms"], clusters: Sequence[Floats] | None) -> "Arms":
        """Separate fits of one group each. `clusters` holds each fit's own, in order; several fits may share one."""
        if clusters:
            names = np.unique(np.concatenate(clusters))
            root, most = np.zeros((len(fits), fits[0].values.size, len(names))), len(names) - 1.0
            for at, (fit, own) in enumerate(zip(fits, clusters, strict=True)):
                root[at][:, np.searchsorted(names, own)] = fit.root[0]
        else:
            # The triangle of a QR factorisation is as good a root, and far smaller.
            blocks = block_diag(*(np.transpose(np.linalg.qr(fit.root[0].T, mode="r")) for fit in fits))
            root, most = blocks.reshape(len(fits), fits[0].values.size, -1), math.inf
        sizes = [fit.sizes for fit in fits if fit.sizes is not None]
        reference = SeparateFits([fit.reference for fit in fits], root, most)
        values = np.concatenate([fit.values for fit in fits])
        return cls(values, root, reference, fits[0].linked, sizes=np.concatenate(sizes) if sizes else None)

    def within_groups(self, weights: Floats) -> Floats:
        """Combinations by arms, applied in each group: groups by combinations by the flattened values."""
        return np.kron(np.eye(len(self.values))[:, None], weights).astype(float, copy=False)

    def contrasts(self, measure: str, differences: Floats) -> tuple[Floats, Floats]:
        """Groups by contrasts, and their root. A ratio that involves a risk or rate of zero is NaN."""
        values, slope = self.values, np.ones_like(self.values)
        with np.errstate(divide="ignore", invalid="ignore"):
            if not self.linked and measure == "odds_ratio":
                values, slope = logit(values), 1 / (values * (1 - values))
            elif not self.linked and measure.endswith("_ratio"):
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
