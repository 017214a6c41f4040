"""The partial likelihood by other code."""

import numpy as np

from prespec.arrays import Floats, Mask
from prespec.families.cox.risk_sets import RiskSets
from prespec.families.second_fit import SecondEstimates, SecondLikelihood, refitted

MAX_REFITTED_ROWS = 20_000  # statsmodels walks the event times in Python


def second_fit(
    sets: RiskSets, event: Floats, X: Floats, slopes: Floats, efron: bool
) -> SecondEstimates | SecondLikelihood:
    """`event` and X are in the order of the risk sets."""
    if len(event) > MAX_REFITTED_ROWS:
        return _partial_likelihood(sets, event == 1, X, efron)
    from statsmodels.duration.hazard_regression import PHReg

    return refitted(PHReg(sets.time, X, event, strata=sets.stratum, ties="efron" if efron else "breslow"), slopes)


def _partial_likelihood(sets: RiskSets, died: Mask, X: Floats, efron: bool) -> SecondLikelihood:
    import pandas as pd

    tie = np.cumsum(np.append(False, (np.diff(sets.time) != 0) | (np.diff(sets.stratum) != 0)))
    last, of_death = np.searchsorted(tie, tie[died], side="right") - 1, tie[died]
    gone = (np.arange(len(of_death)) - np.searchsorted(of_death, of_death)) / np.bincount(of_death)[of_death]
    gone *= efron

    def loglik(slopes: Floats) -> float:
        eta = X @ slopes
        risk = np.exp(eta)
        at_risk = pd.Series(risk).groupby(sets.stratum).cumsum().to_numpy()[last]
        return float(np.sum(eta[died] - np.log(at_risk - gone * np.bincount(of_death, risk[died])[of_death])))

    return SecondLikelihood(loglik, program="a second coding of the partial likelihood")
