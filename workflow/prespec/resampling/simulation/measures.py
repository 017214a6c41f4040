"""Performance over replicates, with Monte Carlo errors (Morris, White and Crowther 2019)."""

import math
from collections.abc import Sequence

import numpy as np

from prespec.data.analysis_data import Floats, Mask
from prespec.files import Record

MOST_LISTED = 25  # coefficients that are described one by one
CENTILES = (5, 25, 50, 75, 95)

Measure = tuple[float, float]
"""A value and its Monte Carlo standard error."""


def distribution(scores: Sequence[float | str]) -> Record:
    """Of a metric, over the replicates in which it is defined."""
    values = np.array([score for score in scores if not isinstance(score, str)])
    if not len(values):
        return {"mean": None, "used": 0}
    mean, error = _mean(values)
    centiles = np.percentile(values, CENTILES, method="averaged_inverted_cdf")
    record = {"mean": mean, "monte_carlo_se": error, "sd": error * math.sqrt(len(values)), "used": len(values)}
    return record | {"centiles": dict(zip(map(str, CENTILES), centiles.tolist(), strict=True))}


def measures(replicates: list[Record], truth: Floats) -> Record:
    real = truth != 0
    selected = _spread_out(replicates, "selected", len(truth)) > 0
    found: dict[str, Measure] = {
        "correct_model": _mean((selected == real).all(axis=1)),
        "true_selected": _mean(selected[:, real].sum(axis=1)),
        "noise_selected": _mean(selected[:, ~real].sum(axis=1)),
        "noise_inclusion": _ratio(selected & ~real, np.broadcast_to(~real, selected.shape)),
    }
    record: Record = {
        name: distribution([each["apparent"][name] for each in replicates]) for name in replicates[0]["apparent"]
    }
    record["test"] = {name: distribution([each["test"][name] for each in replicates]) for name in replicates[0]["test"]}
    if rmse := record["test"].get("rmse"):
        found["test_rmse"] = rmse["mean"], rmse.get("monte_carlo_se", math.nan)
    covered = _spread_out(replicates, "covered", len(truth)) if "covered" in replicates[0] else None
    if covered is not None:
        significant = _spread_out(replicates, "significant", len(truth))
        found["false_positive_rate"] = _ratio(significant * ~real, np.broadcast_to(~real, selected.shape))
        found["coverage"] = _ratio(covered, selected)
    if all("slopes" in each for each in replicates):
        slopes = _spread_out(replicates, "slopes", len(truth))
        found["bias"] = _ratio(np.sign(truth) * (slopes - truth) * selected, selected & real)
        found["spread"] = _spread(slopes)
        record["coefficients"] = {
            f"x{at + 1}": _coefficient(
                truth[at], selected[:, at], slopes[:, at], None if covered is None else covered[:, at]
            )
            for at in sorted(np.argsort(~real, kind="stable")[:MOST_LISTED])
        }
    errors = {name: error for name, (_, error) in found.items()}
    return {name: value for name, (value, _) in found.items()} | {"monte_carlo_se": errors} | record


def _coefficient(truth: float, selected: Mask, slopes: Floats, covered: Floats | None) -> Record:
    found = {"inclusion": _mean(selected), "bias": _mean(slopes[selected] - truth), "spread": _spread(slopes[:, None])}
    found |= {} if covered is None else {"coverage": _mean(covered[selected])}
    errors = {name: error for name, (_, error) in found.items()}
    return {"truth": truth, **{name: value for name, (value, _) in found.items()}, "monte_carlo_se": errors}


def _spread_out(replicates: list[Record], key: str, predictors: int) -> Floats:
    """Replicates by predictors, with 0 where a predictor was not selected."""
    table = np.zeros((len(replicates), predictors))
    for row, replicate in zip(table, replicates, strict=True):
        row[replicate["selected"]] = 1 if key == "selected" else replicate[key]
    return table


def _mean(values: Floats | Mask) -> Measure:
    if len(values) < 2:
        return float(values[0]) if len(values) else math.nan, math.nan
    return float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values))


def _ratio(amounts: Floats | Mask, counts: Mask) -> Measure:
    """Pooled over predictors. Those of one replicate are dependent, so the error treats it as one unit."""
    amount, count = amounts.sum(axis=1), counts.sum(axis=1)
    if not count.any():
        return math.nan, math.nan
    ratio = float(amount.sum() / count.sum())
    return ratio, _mean((amount - ratio * count) / count.mean())[1]


def _spread(slopes: Floats) -> Measure:
    """The root of the coefficients' mean variance between replicates."""
    if len(slopes) < 2:
        return math.nan, math.nan
    variance, error = _mean(((slopes - slopes.mean(axis=0)) ** 2).mean(axis=1) * len(slopes) / (len(slopes) - 1))
    return math.sqrt(variance), error / (2 * math.sqrt(variance)) if variance else 0.0
