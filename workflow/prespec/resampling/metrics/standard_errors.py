"""How far the metrics of fixed predictions would vary in other samples of the rows scored."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from prespec.arrays import Floats, Index
from prespec.resampling.blocks import by_metric
from prespec.resampling.metrics.intervals import CONCORDANCES
from prespec.resampling.metrics.scorer import UNKNOWN, Scorer, StandardError
from prespec.sampling.draws import bootstrap_counts, folds, rows_are_units

ERROR_RESAMPLES = 200
ROUNDING = 1e-12
SKEWED = ("observed_expected", "rmse", "net_benefit")
LARGE_SAMPLE, LARGE_SAMPLE_RESAMPLES = 50_000, 50


def standard_errors(scorer: Scorer, names: list[str], cluster: str | None, rng: Generator) -> dict[str, StandardError]:
    """Where no formula serves, the jackknife's, or for Wald's intervals and in a survey the bootstrap's."""
    rows = scorer.sample.rows
    if rows.survey:
        return _in_survey(scorer, names, rows.survey.df, rng)
    independent = rows_are_units(rows, cluster)
    errors = {name: error for name in names if independent and (error := scorer.usual_error(name))}
    if scorer.sample.validation.is_wald:
        errors |= {name: StandardError(errors[name].se) for name in CONCORDANCES if name in errors}  # with z, as in R
    if not (others := [name for name in names if name not in errors]):
        return errors
    if not scorer.sample.validation.is_wald:
        errors |= jackknife(scorer, folds(rows, cluster, _count(scorer), rng), others, independent)
        benefits = [] if independent else [name for name in others if name.startswith("net_benefit")]
        return errors | {name: _skewed_as_a_share(errors[name], scorer.score(name)) for name in benefits}
    scores = by_metric([resample.scores(others) for resample in resamples(scorer, cluster, rng)])
    return errors | {name: StandardError(spread(scores[name].defined)) for name in others}


def _skewed_as_a_share(error: StandardError, benefit: float | str) -> StandardError:
    """A few clusters may hold most of the true positives. Half the skew of a proportion is an empirical allowance."""
    if isinstance(benefit, str) or not error.se < 0.5:
        return error
    share = min(max(benefit, error.se), 1 - error.se)
    return error._replace(skew=error.se * (0.5 - share) / (share * (1 - share)))


def _in_survey(scorer: Scorer, names: list[str], df: int, rng: Generator) -> dict[str, StandardError]:
    if df < 1 or not names:
        return dict.fromkeys(names, UNKNOWN)
    scores = by_metric([resample.scores(names) for resample in resamples(scorer, None, rng)])
    errors = {name: spread(scores[name].defined) for name in names}
    return {name: StandardError(se, df) if se > ROUNDING else UNKNOWN for name, se in errors.items()}


def jackknife_groups(scorer: Scorer, rng: Generator) -> Index:
    return folds(scorer.sample.rows, scorer.sample.cluster, _count(scorer), rng)


def jackknife(scorer: Scorer, group: Index, names: list[str], skew: bool = False) -> dict[str, StandardError]:
    """From leaving out each group in turn. A metric that owes its value to one group has no error.

    The `skew` is worth estimating from rows. That of clusters or centres is mostly noise, and lowers the coverage.
    """
    count, frequency = int(group.max()) + 1, scorer.sample.rows.frequency
    scores = by_metric([scorer.drawn((group != each) * frequency).scores(names) for each in range(count)])
    errors = dict.fromkeys(names, UNKNOWN)
    for name in names:
        values = scores[name].values
        if np.ptp(values) > ROUNDING * np.abs(values).max():
            influence = (values.mean() - values) * math.sqrt(1 - 1 / count)
            if name.startswith("net_benefit"):
                # One more true positive, or a sample that has none would seem to rule them out.
                influence = np.append(influence, 1 / scorer.sample.n)
            errors[name] = StandardError.of(influence, skew and name.startswith(SKEWED))
    return errors


def resamples(scorer: Scorer, cluster: str | None, rng: Generator) -> Iterator[Scorer]:
    for _ in range(_count(scorer)):
        yield scorer.drawn(bootstrap_counts(scorer.sample.rows, cluster, rng))


def spread(values: Floats) -> float:
    with np.errstate(over="ignore"):
        return float(values.std(ddof=1)) if len(values) > 1 else math.nan


def _count(scorer: Scorer) -> int:
    return ERROR_RESAMPLES if len(scorer.sample.rows) <= LARGE_SAMPLE else LARGE_SAMPLE_RESAMPLES
