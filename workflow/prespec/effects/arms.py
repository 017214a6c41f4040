"""The outcome under each level of the exposure, from which every contrast is made."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import logit

from prespec.data.rows import Floats, Mask, Rows
from prespec.files import Record
from prespec.models.estimate import Estimate
from prespec.plan.schema.effects import Effects
from prespec.plan.schema.plan import Analysis


def effects_of(analysis: Analysis) -> Effects:
    assert analysis.effects
    return analysis.effects


def arms_of(analysis: Analysis, rows: Rows) -> dict[str, float]:
    """Each level of the exposure, or each of its values that a contrast names, with the number that rows hold."""
    if labels := rows.labels.get(str(analysis.model.exposure)):
        return {label: float(level) for level, label in enumerate(labels)}
    return {side: float(side) for pair in effects_of(analysis).contrasts for side in reversed(pair)}


def everyone(rows: Rows) -> list[Mask]:
    return [np.ones(len(rows), dtype=bool)]


@dataclass(frozen=True)
class Arms:
    """An estimate for each arm in each of several groups of rows, with a square root of their joint covariance."""

    values: Floats  # groups by arms
    root: Floats  # groups by arms by anything
    df: float
    linked: bool  # on a model's link scale, where a difference is already a log ratio
    # Where the values are combinations of a fit's parameters: that fit, and the weights, groups by arms by parameters.
    source: tuple[Estimate, Floats] | None = None
    diagnostics: Record = field(default_factory=dict)

    @classmethod
    def from_pulls(
        cls, analysis: Analysis, rows: Rows, parts: Sequence[tuple[Floats, Floats]], df: float, linked: bool = False
    ) -> "Arms":
        """From each group's values and pulls: arms by rows, how far one more copy of the row would move the value.

        The variance is the sum of the squared pulls of G independent rows or clusters, times G / (G - 1).
        """
        values, pulls = (np.array(each) for each in zip(*parts, strict=True))
        if analysis.model.cluster:
            cluster = rows.groups([analysis.model.cluster])
            root = np.apply_along_axis(lambda pull: np.bincount(cluster, rows.weights * pull), -1, pulls)
            count = root.shape[-1]
            df = count - 1
        else:
            root, count = pulls * np.sqrt(rows.weights), rows.weights.sum()
        # The triangle of a QR factorisation is as good a root, and far smaller.
        small = np.transpose(np.linalg.qr(root.reshape(values.size, -1).T, mode="r")).reshape(*values.shape, -1)
        return cls(values, small * np.sqrt(count / (count - 1)), df, linked)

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


def differences_of(analysis: Analysis, rows: Rows) -> Floats:
    """Contrasts by arms: 1 for a contrast's first level, and -1 for its second."""
    arms = list(arms_of(analysis, rows))
    pairs = effects_of(analysis).contrasts
    return np.array([[float(arm == first) - (arm == second) for arm in arms] for first, second in pairs])
