"""The performance of fixed predictions, with intervals that allow for the sampling of the rows scored."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.random import Generator

from prespec.files import Record
from prespec.models.wald import critical_value
from prespec.resampling.metrics.assessment import Assessment, Error, Scores
from prespec.resampling.metrics.curves import describe_curves, grid_for, smoothed
from prespec.sampling.draws import bootstrap_counts

ERROR_RESAMPLES = 200
LARGE_SAMPLE, LARGE_SAMPLE_RESAMPLES = 50_000, 50
CONCORDANCES = ("c_index", "uno_c", "auc")
_RANGES = dict.fromkeys((*CONCORDANCES, "brier"), (0, 1)) | {
    "ici": (0, math.inf),
    "rmse": (0, math.inf),
    "r2": (-math.inf, 1),
}


def with_interval(name: str, estimate: float, error: Error, level: float) -> Record:
    """Symmetric, on the log scale for O/E, and cut off where the metric's range ends."""
    if not 0 < error.se < math.inf:
        return {"se": None, "ci_low": None, "ci_high": None}
    margin = critical_value(error.df, level) * error.se
    low, high = estimate - margin, estimate + margin
    if name == "observed_expected" and estimate > 0:
        factor = math.exp(min(margin / estimate, 700))
        low, high = estimate / factor, estimate * factor
    least, most = _RANGES.get(name, (-math.inf, math.inf))
    return {"se": error.se, "ci_low": max(low, min(least, estimate)), "ci_high": min(high, max(most, estimate))}


def defined(values: Iterable[float | str]) -> tuple[list[float], Record]:
    """The values that exist, and a record that counts the others by cause."""
    values = list(values)
    causes = Counter(sorted(value for value in values if isinstance(value, str)))
    numbers = [value for value in values if not isinstance(value, str)]
    return numbers, {"undefined_in": dict(causes.most_common())} if causes else {}


def spread(values: list[float]) -> float:
    with np.errstate(over="ignore"):
        return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan


def performance(assessment: Assessment, level: float, rng: Generator, curves: bool = False) -> Record:
    """Each metric with its interval, or with the reason that it has no value."""
    sample, scores = assessment.sample, assessment.scores()
    estimates = {name: value for name, value in scores.items() if not isinstance(value, str)}
    # Within a single cluster there are only its rows to sample.
    cluster = sample.model.cluster if sample.model.cluster and estimates else None
    cluster = cluster if cluster and np.ptp(sample.rows[cluster]) else None
    with np.errstate(all="ignore"):
        usual = () if cluster else (name for name in estimates if hasattr(assessment, f"{name}_error"))
        errors = {name: getattr(assessment, f"{name}_error")() for name in usual}
    others = [name for name in estimates if name not in errors]
    grid = grid_for(assessment) if curves and estimates else None

    resampled, smooths = list[Scores](), []
    for resample in _resamples(assessment, cluster, rng) if others else ():
        resampled.append(resample.scores(others))
        smooths += [] if grid is None else [smoothed(resample, grid)]

    record: Record = {"n": len(sample.rows), "events": sample.events}
    for name, estimate in scores.items():
        if isinstance(estimate, str):
            record[name] = {"estimate": None, "undefined": estimate}
        elif name in errors:
            record[name] = {"estimate": estimate} | with_interval(name, estimate, errors[name], level)
        else:
            values, gaps = defined(each[name] for each in resampled)
            interval = with_interval(name, estimate, Error(spread(values)), level)
            record[name] = {"estimate": estimate} | interval | {"resamples": len(resampled)} | gaps
    return record if grid is None else record | {"curves": describe_curves(assessment, grid, smooths, level)}


def _resamples(assessment: Assessment, cluster: str | None, rng: Generator) -> Iterator[Assessment]:
    rows = assessment.sample.rows
    for _ in range(ERROR_RESAMPLES if len(rows) <= LARGE_SAMPLE else LARGE_SAMPLE_RESAMPLES):
        yield assessment.drawn(bootstrap_counts(rows, cluster, rng))
