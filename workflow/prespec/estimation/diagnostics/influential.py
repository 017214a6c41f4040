"""Whether a few rows decide the fit."""

import math

import numpy as np

from prespec.arrays import Floats
from prespec.disclosure.groups import hiding_step, multiple, round_step
from prespec.disclosure.private import ROW
from prespec.estimation.checks import labelled
from prespec.estimation.diagnostics.points import scatter
from prespec.estimation.diagnostics.residuals import linear_predictor
from prespec.estimation.fitted import FittedModel
from prespec.estimation.influence import FULL_LEVERAGE, Influence
from prespec.results.base import Check
from prespec.results.diagnostics import Dfbeta, InfluenceSummary, InfluentialRows, Leverage

LARGE = 1.0  # of Cook's distance, and of a change in standard errors
LISTED = 10  # rows, for the analyst to look up


def influence_diagnostics(estimate: FittedModel, influence: Influence, plots: bool) -> tuple[InfluenceSummary, Check]:
    fit, leverage = influence.fit, influence.leverage
    distance, changes = influence.cooks_distance(), influence.dfbeta()
    fall, rise, se = changes.max(axis=1), -changes.min(axis=1), estimate.se(np.eye(len(changes)))
    slopes = {estimate.names[at]: at for at in range(len(fit.nuisance), len(changes)) if se[at] > 0}
    in_se = {name: max(fall[at], rise[at]) / se[at] for name, at in slopes.items()}
    deciding = 0 if leverage is None else int((leverage >= FULL_LEVERAGE).sum())
    exact = {name: Dfbeta(fall=fall[at], rise=rise[at], in_se=in_se[name]) for name, at in slopes.items()}
    # One outlier often has every extreme, and together they would give its whole row. So bounds are published.
    step, most = hiding_step(1, len(distance) / 2), round_step(distance.max())
    summary = InfluenceSummary(
        cooks_distance=most,
        dfbeta={name: _bound(exact[name], step, se[at]) for name, at in slopes.items()},
        leverage=None if leverage is None else Leverage(largest=min(round_step(leverage.max()), 1), full=deciding),
        points=scatter(linear_predictor(fit) if leverage is None else leverage, distance) if plots else None,
        private=_most_influential(influence, distance, exact),
    )
    message, large = f"No Cook’s distance is above {most:g}", distance.max() > LARGE
    if in_se:
        name = max(in_se, key=lambda name: round(in_se[name], 9))
        message += f", and in standard errors no observation moves a slope by more than {summary.dfbeta[name].in_se:g}"
        message += f" (the most is in {labelled(name, fit.design)})"
        large |= in_se[name] > LARGE
    if deciding:
        message += f"; {deciding} observations each decide a coefficient alone, which these measures cannot show"
    return summary, Check.of("Influence", bool(large or deciding), f"{message}.")


def _bound(exact: Dfbeta, step: float, se: float) -> Dfbeta:
    """`step` is in standard errors."""
    fall, rise = (multiple((each or 0) / se, step, math.ceil) for each in (exact.fall, exact.rise))
    return Dfbeta(fall=fall * se, rise=rise * se, in_se=max(fall, rise))


def _most_influential(influence: Influence, distance: Floats, dfbeta: dict[str, Dfbeta]) -> InfluentialRows | None:
    rows, leverage = influence.fit.rows, influence.leverage
    if ROW not in rows.position:
        return None
    most = np.argsort(-distance, kind="stable")[:LISTED]
    return InfluentialRows(
        rows=rows[ROW][most].astype(int).tolist(),
        cooks_distance=distance[most],
        leverage=None if leverage is None else leverage[most],
        ids=None,
        dfbeta=dfbeta,
    )
