"""Whether a few rows decide the fit."""

import numpy as np

from prespec.disclosure.private import OWN, ROW
from prespec.estimation.checks import check, labelled
from prespec.estimation.design import Design
from prespec.estimation.diagnostics.points import scatter
from prespec.estimation.diagnostics.residuals import linear_predictor
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.influence import FULL_LEVERAGE
from prespec.files import Record

LARGE = 1.0  # of Cook's distance, and of a change in standard errors
LISTED = 10  # rows, for the analyst to look up


def influence_summary(estimate: FittedRegression, plots: bool) -> Record:
    """`dfbeta` holds the largest fall and rise in each coefficient that leaving out one row would cause."""
    influence, leverage = estimate.influence, estimate.influence.leverage
    distance, changes = influence.cooks_distance(), influence.dfbeta()
    fall, rise, se = changes.max(axis=1), -changes.min(axis=1), estimate.se(np.eye(len(changes)))
    slopes = range(len(estimate.fit.own), len(changes))
    record: Record = {
        "cooks_distance": float(distance.max()),
        "dfbeta": {
            estimate.names[at]: {"fall": fall[at], "rise": rise[at], "in_se": max(fall[at], rise[at]) / se[at]}
            for at in slopes
            if se[at] > 0
        },
    }
    if leverage is not None:
        record["leverage"] = {"largest": float(leverage.max()), "full": int((leverage >= FULL_LEVERAGE).sum())}
    if plots:
        record["points"] = scatter(linear_predictor(estimate.fit) if leverage is None else leverage, distance)
    if ROW in estimate.fit.rows.position:
        most = np.argsort(-distance, kind="stable")[:LISTED]
        record[OWN] = {
            "rows": estimate.fit.rows[ROW][most].astype(int),
            "cooks_distance": distance[most],
            "leverage": None if leverage is None else leverage[most],
        }
    return record


def influence_check(summary: Record, design: Design) -> Record:
    distance, changes = summary["cooks_distance"], summary["dfbeta"]
    message, large = f"The largest Cook’s distance is {distance:.2g}", distance > LARGE
    if changes:
        name = max(changes, key=lambda name: round(changes[name]["in_se"], 9))
        message += f", and the most that one row moves a slope is {changes[name]['in_se']:.2f} standard errors"
        message += f" ({labelled(name, design)})"
        large |= changes[name]["in_se"] > LARGE
    if alone := summary.get("leverage", {}).get("full"):
        message += f"; {alone} of the rows each decide a coefficient alone, which these measures cannot show"
    return check("Influence", bool(large or alone), f"{message}.")
