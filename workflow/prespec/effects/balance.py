"""Diagnostics of weighting: overlap between the arms, the spread of the weights, and balance before and after."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.effects.arms import Arms
from prespec.effects.propensity import Propensity
from prespec.effects.proportionality import check_proportionality
from prespec.estimation.checks import PER_PARAMETER, some_of
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Check
from prespec.results.effects import ArmWeights, Balance, Weighting

BINS = 20
POOR_OVERLAP = 0.05  # of an arm's share of the rows: where a stabilised weight would be 20
LARGE_WEIGHT = 10.0
SMALL_EFFECTIVE_SHARE = 0.5
IMBALANCE = 0.1


def with_diagnostics(arms: Arms, analysis: Analysis, propensity: Propensity) -> Arms:
    labels = propensity.rows.labels[propensity.exposure]
    weights = {label: _weights(propensity, arm) for arm, label in enumerate(labels)}
    overlap = {
        label: {
            among: tuple(np.histogram(chances, BINS, (0, 1), weights=in_arm * propensity.rows.weights)[0])
            for among, in_arm in zip(labels, propensity.received, strict=True)
        }
        for label, chances in zip(labels, propensity.probabilities, strict=True)
    }
    weighting = Weighting(weights=weights, overlap=overlap, balance=_balance(propensity), imbalance=IMBALANCE)
    checks = [
        _check_overlap(propensity),
        _check_weights(weights.values()),
        _check_balance(weighting.balance),
        *_check_parameters(propensity),
        *check_proportionality(analysis, propensity),
    ]
    return replace(arms, weighting=weighting, checks=checks)


def worst_balance(weighting: Weighting) -> Balance:
    """The largest standardised difference of any column."""
    columns = weighting.balance.values()
    return Balance(
        before=max((each.before or 0 for each in columns), default=0.0),
        after=max((each.after or 0 for each in columns), default=0.0),
    )


def _weights(propensity: Propensity, arm: int) -> ArmWeights:
    in_arm = propensity.arm == arm
    weights, copies = propensity.weights[in_arm], propensity.rows.weights[in_arm]
    return ArmWeights(
        n=round(copies.sum()),
        mean=float(copies @ weights / copies.sum()),
        least=weights.min(),
        greatest=weights.max(),
        effective_n=float((copies @ weights) ** 2 / (copies @ weights**2)),
    )


def _balance(propensity: Propensity) -> dict[str, Balance]:
    """Each column of the propensity model, and the reference level that a categorical variable's columns omit."""
    design, rows = propensity.design, propensity.rows
    matrix, columns = design.matrix(rows), dict[str, Floats]()
    for term, at in design.columns.items():
        if len(rows.labels.get(term, ())) > 2:
            columns[f"{term}[{rows.labels[term][0]}]"] = (rows[term] == 0) * 1.0
        columns |= dict(zip(design.term_names[term], matrix[:, at].T, strict=True))
    return {name: _standardised_differences(propensity, column) for name, column in columns.items()}


def _standardised_differences(propensity: Propensity, column: Floats) -> Balance:
    """The largest between any two arms. Both use the unweighted spread, so that only a change in means shows."""
    plain = propensity.received * propensity.rows.weights
    weighted, counts = plain * propensity.weights, plain.sum(axis=1)
    before, after = plain @ column / counts, weighted @ column / weighted.sum(axis=1)
    squares = (plain * (column - before[:, None]) ** 2).sum(axis=1)
    is_binary = np.isin(column, (0, 1)).all()
    spread = np.sqrt(np.mean(squares / (counts if is_binary else np.maximum(counts - 1, 1))))
    return Balance(before=float(np.ptp(before) / spread), after=float(np.ptp(after) / spread))


def _check_parameters(propensity: Propensity) -> list[Check]:
    if not (slopes := len(propensity.design.names)):
        return []
    fewest = float((propensity.received @ propensity.rows.weights).min())
    message = f"The smallest arm has {fewest / slopes:,.1f} rows for each slope of the propensity model."
    few = fewest < PER_PARAMETER * slopes
    advice = f" With fewer than {PER_PARAMETER}, the weights can be unstable." if few else ""
    return [Check.of("Rows per parameter", few, message + advice)]


def _check_overlap(propensity: Propensity) -> Check:
    rows = propensity.rows
    shares = propensity.received @ rows.weights / rows.weights.sum()
    count = rows.weights @ (propensity.probabilities < POOR_OVERLAP * shares[:, None]).any(axis=0)
    chance = f"a chance of some arm that is under {POOR_OVERLAP:.0%} of that arm’s share of the rows"
    least = f"The least chance is {propensity.probabilities.min():.2g}."
    if not count:
        return Check.of("Positivity", False, f"No row has {chance}. {least}")
    doubt = "Positivity is in doubt: that arm has few or no rows like these to stand for them."
    return Check.of("Positivity", True, f"{count:.0f} of the rows have {chance}. {least} {doubt}")


def _check_weights(weights: Collection[ArmWeights]) -> Check:
    greatest = max(arm.greatest for arm in weights)
    share = min(arm.effective_n / arm.n for arm in weights)
    message = (
        f"The greatest weight is {greatest:.3g}, and the least effective size of an arm is {share:.0%} of its rows."
    )
    extreme = greatest > LARGE_WEIGHT or share < SMALL_EFFECTIVE_SHARE
    advice = " A few rows carry much of the estimate, and its interval may be too narrow." if extreme else ""
    return Check.of("Weights", extreme, message + advice)


def _check_balance(balance: dict[str, Balance]) -> Check:
    if uneven := [name for name, differences in balance.items() if (differences.after or 0) > IMBALANCE]:
        message = (
            f"After weighting, the arms still differ by over {IMBALANCE} standard deviations in {some_of(uneven)}."
        )
        return Check.of("Balance", True, message)
    return Check.of("Balance", False, f"After weighting, no standardised difference is over {IMBALANCE}.")
