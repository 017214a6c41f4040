"""The variance of standardised means after stratified randomisation (Ye, Shao, Yi and Zhao 2023), as in RobinCar2."""

from dataclasses import replace

import numpy as np

from prespec.data.analysis_data import Floats, Index, positions
from prespec.effects.arms import Arms, effects_of, has_binomial_variance
from prespec.estimation.fitted import FittedModel
from prespec.estimation.wald import FixedDf
from prespec.plan.schema.plan import Analysis
from prespec.plan.wording import listed
from prespec.results.decisions import Decision

# Of an arm, for each stratum and each coefficient. The formula takes what they fit by chance for a gain in precision.
LEAST_ROWS = 10


def allow_for_randomisation(analysis: Analysis, fitted: FittedModel, arms: Arms) -> Arms:
    """Where the rows are too few for it, the errors stay those of simple randomisation, which are no smaller."""
    rows, names, exposure = fitted.rows, effects_of(analysis).randomised_within, str(analysis.model.exposure)
    arm, stratum = positions(rows[exposure]), rows.groups(names)
    counts = np.zeros((stratum.max() + 1, arms.values.size))
    np.add.at(counts, (stratum, arm), 1)
    parameters = len(counts) + len(fitted.names) - arms.values.size
    reason = None
    if not rows.complete(names).all():
        reason = "someone’s stratum is unknown"
    elif not counts.all():
        reason = "a stratum lacks an arm"
    elif counts.sum(axis=0).min() < LEAST_ROWS * parameters:
        reason = f"an arm has under {LEAST_ROWS} participants for each stratum and covariate"
    else:
        predicted = np.array([fitted.predict(rows.replace({exposure: at})).expected for at in range(counts.shape[1])])
        covariance = _covariance(rows[str(analysis.model.outcome)], predicted, arm, stratum, counts)
        if np.linalg.eigvalsh(covariance)[0] <= 0:
            reason = "the formula gives a negative variance"
        else:
            df = np.inf if has_binomial_variance(analysis, rows) else len(rows) - parameters - counts.shape[1]
            arms = replace(arms, root=np.linalg.cholesky(covariance).astype(float)[None], reference=FixedDf(df))
    rule = f"Standard errors allow for randomisation within {listed(names)}, unless the arms are too small for that"
    choice = f"Those of simple randomisation, since {reason}" if reason else "Those of stratified randomisation"
    return replace(
        arms, decisions=[Decision.of("stratified randomisation", rule, choice, details={"used": not reason})]
    )


def _covariance(y: Floats, predicted: Floats, arm: Index, stratum: Index, counts: Floats) -> Floats:
    """`predicted` is arms by rows, and `counts` is strata by arms."""
    n, members = len(y), [arm == at for at in range(len(predicted))]
    shares, stratum_shares = counts.sum(axis=0) / n, counts.sum(axis=1) / n
    of_predictions = np.cov(predicted)
    with_outcome = np.array([np.cov(y[each], predicted[:, each])[0, 1:] for each in members])
    of_residuals = [y[each].var(ddof=1) for each in members] + of_predictions.diagonal() - 2 * with_outcome.diagonal()
    simple = np.diag(of_residuals / shares) + with_outcome + with_outcome.T - of_predictions

    residuals = np.zeros_like(counts)
    np.add.at(residuals, (stratum, arm), y - predicted[arm, np.arange(n)])
    residuals /= counts
    scaled = residuals / shares
    gain = (scaled.T * stratum_shares) @ scaled * (np.diag(shares) - np.outer(shares, shares))
    # Dropout, a narrower population or strata that were not the trial's leave the arms unbalanced, and undo the gain.
    imbalance = np.sum((counts / counts.sum(axis=0) - stratum_shares[:, None]) * residuals, axis=0)
    return (simple - gain) / n + np.outer(imbalance, imbalance)
