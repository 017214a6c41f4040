"""The points of calibration plots, ROC curves and decision curves. None is one row's own."""

import math

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.disclosure.groups import spaced_out, span
from prespec.errors import FitFailure
from prespec.estimation.wald import critical_value
from prespec.files import Record
from prespec.resampling.metrics.assessment import Assessment, attempt
from prespec.resampling.metrics.risks import Risks, net_benefit

GRID_POINTS = 40
GROUPS = 10
CALIBRATION_GROUP = 10
BINS = 30
ROC_POINTS = 100
THRESHOLDS = 50


def grid_for(assessment: Assessment) -> Floats | None:
    """Across at most the middle 98% of the predictions; None where there are none to plot."""
    if assessment.prediction.expected is None:
        return None
    low, high = span(assessment.plotted.expected, 0.01)
    return np.linspace(low, high, GRID_POINTS) if high - low > 1e-9 * abs(high) else None


def smoothed(assessment: Assessment, grid: Floats) -> list[float] | None:
    try:
        with np.errstate(all="ignore"):
            return list(assessment.plotted.curve(grid).tolist()) if len(assessment.sample.rows) else None
    except FitFailure:
        return None


def describe_curves(assessment: Assessment, grid: Floats, resampled: list[list[float] | None], level: float) -> Record:
    """`resampled` are the smooth curves of bootstrap resamples of the rows."""
    plotted = assessment.plotted
    if isinstance(attempt(_observed, plotted), str):
        return {}
    curves = {"calibration": _smooth(plotted, grid, resampled, level) | _grouped(plotted, grid)}
    if plotted is assessment and isinstance(plotted, Risks) and 0 < plotted.sample.observed < 1:
        curves |= {"roc": _roc(plotted), "decision": _decision_curve(plotted, grid[-1])}
    return curves


def _observed(assessment: Assessment) -> float:
    return assessment.sample.observed


def _smooth(assessment: Assessment, grid: Floats, resampled: list[list[float] | None], level: float) -> Record:
    observed, others = smoothed(assessment, grid), [curve for curve in resampled if curve]
    record = {"predicted": grid.tolist(), "observed": observed}
    if not observed or len(others) < 2:
        return record
    margin = critical_value(math.inf, level) * np.std(others, axis=0, ddof=1)
    return record | {"ci_low": (observed - margin).tolist(), "ci_high": (observed + margin).tolist()}


def _grouped(assessment: Assessment, grid: Floats) -> Record:
    """Tenths of the predictions, which never divide ties, and their histogram."""
    expected, count = assessment.expected, min(GROUPS, len(assessment.expected) // CALIBRATION_GROUP)
    rank = assessment.ranking.rank
    group = np.searchsorted(np.quantile(rank, np.arange(1, count) / max(count, 1)), rank)
    groups = []
    for own in (assessment.take(group == each) for each in np.unique(group)):
        observed = attempt(_observed, own)
        if own.sample.n >= CALIBRATION_GROUP and not isinstance(observed, str):
            groups.append({"n": len(own.expected), "predicted": own.sample.mean(own.expected), "observed": observed})
    counts, edges = np.histogram(expected.clip(grid[0], grid[-1]), BINS, (grid[0], grid[-1]))
    return {"groups": groups, "histogram": {"edges": edges.tolist(), "counts": counts.tolist()}}


def _roc(assessment: Risks) -> Record:
    sample, rank = assessment.sample, assessment.ranking.rank
    true, false = (np.append(0, np.bincount(rank, each)[::-1].cumsum()) for each in (sample.cases, sample.controls))
    true, false = true / true[-1], false / false[-1]
    kept = np.unique(np.searchsorted(true + false, np.linspace(0, 2, ROC_POINTS + 1)))
    passed = np.append(0, np.bincount(rank)[::-1].cumsum())
    kept = kept[spaced_out(passed[kept])]
    return {"false_positive": false[kept].tolist(), "true_positive": true[kept].tolist()}


def _decision_curve(assessment: Risks, highest_risk: float) -> Record:
    sample, planned = assessment.sample, assessment.sample.validation.thresholds
    top = min(max((highest_risk, *(1.2 * each for each in planned))), 0.99)
    grid = np.linspace(0, top, THRESHOLDS + 1)
    # Between two thresholds, net benefit changes by the outcomes of the rows whose risks lie there.
    below = np.searchsorted(np.sort(assessment.expected), grid)
    kept = spaced_out(below)
    thresholds = sorted({*grid[np.isin(below, below[kept])].tolist(), *planned})
    benefits = (attempt(assessment.net_benefit, each) for each in thresholds)
    return {
        "thresholds": thresholds,
        "model": [None if isinstance(benefit, str) else benefit for benefit in benefits],
        "treat_all": [net_benefit(1, sample.observed, each) for each in thresholds],
        "planned": [_at_threshold(assessment, each) for each in planned],
    }


def _at_threshold(assessment: Risks, threshold: float) -> Record:
    sample, treated = assessment.sample, assessment.expected >= threshold
    return {
        "threshold": threshold,
        "treated": sample.mean(treated),
        "sensitivity": float(sample.cases @ treated / sample.cases.sum()),
        "specificity": float(sample.controls @ ~treated / sample.controls.sum()),
        "treat_all": net_benefit(1, sample.observed, threshold),
    }
