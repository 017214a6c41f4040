"""Whether a linear model's one pooled variance understates that of a comparison of arms."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from prespec.estimation.diagnostics.dispersion import MATERIAL
from prespec.estimation.diagnostics.score_test import ALPHA
from prespec.estimation.fitting import Fit
from prespec.results.base import Check


def arm_variance_checks(fit: Fit) -> Iterator[Check]:
    """Arms of one size come to no harm from unequal variances; a small arm that varies more does."""
    exposure = str(fit.model.exposure)
    if exposure not in fit.rows.labels:
        return
    arm, weights, squares = fit.rows.groups([exposure]), fit.rows.weights, (fit.likelihood.y - fit.expected) ** 2
    sizes = np.bincount(arm, weights)
    if not 1 < len(sizes) < sizes.sum():
        return
    variances, pooled = np.bincount(arm, weights * squares) / sizes, np.average(squares, weights=weights)
    pairs = map(list, combinations(range(len(sizes)), 2))
    ratio = max(np.average(variances[pair], weights=1 / sizes[pair]) for pair in pairs) / pooled
    # Levene's test, on the squared residuals.
    df = len(sizes) - 1, sizes.sum() - len(sizes)
    between, within = sizes @ (variances - pooled) ** 2 / df[0], weights @ (squares - variances[arm]) ** 2 / df[1]
    if ratio > MATERIAL and within > 0 and fdtrc(*df, between / within) < ALPHA:
        message = (
            f"The arms’ residual variances differ, and a comparison varies about {ratio:.1f} times as much as the "
            "model says. The coefficient’s interval is too narrow; `standard_errors: robust` allows for this, as "
            "standardised and doubly robust effects do."
        )
        yield Check.of("Equal variances", True, message)
