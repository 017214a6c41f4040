"""Double programming: other code finds the reported fit again, and the run stops if the two disagree.

statsmodels is given the well-conditioned columns and starts from the reported estimates. From there a correct fit
raises no false alarm however hard the data, and a wrong one is left at the first step.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import gammaln

from prespec.data.analysis_data import Floats
from prespec.estimation.fitting import Fit
from prespec.estimation.wald import inverse_root
from prespec.families.cox.likelihood import Cox
from prespec.files import Record

TOLERANCE = 1e-3  # in standard errors, and as a share of one
MAX_COX_ROWS = 20_000  # statsmodels walks the event times in Python
PROBE = 0.01  # in standard errors, and in the linear predictor
ROUNDING = 1e-13

LogLikelihood = Callable[[Floats], float]


class Disagreement(RuntimeError):
    """A fault in the software, not in the plan or the data."""


def confirm(fit: Fit) -> Record | None:
    """What was done, and the largest differences found. None where there is nothing to compare."""
    if not len(fit.parameters) or (fit.rows.weights != 1).any():
        return None
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        program, method, differences, rounding = _compare(fit)
    differences["equation"] = _equation_error(fit)
    if not all(difference <= TOLERANCE + rounding for difference in differences.values()):
        found = ", ".join(f"{name} by {difference:.3g}" for name, difference in differences.items())
        raise Disagreement(
            f"prespec and {program} disagree on the {fit.model.family} model of {fit.model.outcome} ({found}), so no "
            "result is reported. This is a fault in the software: please report it, with the plan."
        )
    return {"program": program, "method": method, "differences": differences, "tolerance": TOLERANCE + rounding}


def _compare(fit: Fit) -> tuple[str, str, Record, float]:
    if fit.model.family == "cox" and len(fit.rows) > MAX_COX_ROWS:
        return "a second coding of the partial likelihood", "likelihood", *_probe(fit, _partial_likelihood(fit))
    if fit.firth or fit.model.family in ("ordinal", "negative_binomial"):
        return "statsmodels", "likelihood", *_probe(fit, _likelihood(fit))
    return "statsmodels", "refit", *_refit(fit)


def _refit(fit: Fit) -> tuple[Record, float]:
    model, se = _model(fit), np.linalg.norm(inverse_root(fit.information), axis=1)
    rounding = 0.0
    if fit.model.family == "linear":
        result = model.fit(method="qr")
        se *= np.sqrt(len(fit.rows) / result.df_resid)
        # In an exact fit the standard errors are themselves rounding.
        rounding = ROUNDING * np.linalg.norm(fit.family.y) / np.sqrt(1 / fit.information[0, 0] * len(fit.rows))
    else:
        result = model.fit(start_params=fit.parameters, method="newton", maxiter=10, disp=False)
    estimates, errors = np.abs(result.params - fit.parameters) / se, np.abs(result.bse / se - 1)
    return {"estimates": float(estimates.max()), "standard_errors": float(errors.max())}, float(rounding)


def _model(fit: Fit) -> Any:
    """Each module is imported only by the family that needs it."""
    y, family = fit.family.y, fit.model.family
    if isinstance(fit.family, Cox):
        from statsmodels.duration.hazard_regression import PHReg

        sets, ties = fit.family.sets, fit.model.ties or "efron"
        return PHReg(sets.time, fit.basis.columns[sets.order], y[sets.order], strata=sets.stratum, ties=ties)
    if family == "ordinal":
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        return OrderedModel(y, fit.basis.columns if len(fit.coordinates) else None, distr="logit", hasconst=False)
    X = np.column_stack([np.ones(len(y)), fit.basis.columns])
    if family == "linear":
        from statsmodels.regression.linear_model import OLS

        return OLS(y, X, hasconst=True)
    from statsmodels.discrete.discrete_model import Logit, NegativeBinomial, Poisson

    kind = {"logistic": Logit, "poisson": Poisson, "negative_binomial": NegativeBinomial}[family]
    offset = _raised_offset(fit) if family == "negative_binomial" else fit.family.offset
    return kind(y, X, offset=offset, check_rank=False, hasconst=True)


def _raised_offset(fit: Fit) -> Floats:
    """statsmodels' likelihood is NaN once a mean is lost beside theta. Such a row says nothing, so it is lifted."""
    lift = np.maximum(fit.own[1] + np.log(ROUNDING) - fit.family.predictor(fit.own, fit.eta), 0)
    return lift if fit.family.offset is None else lift + fit.family.offset


def _likelihood(fit: Fit) -> LogLikelihood:
    """statsmodels has no Firth fit, and its ordinal and negative binomial optimisers stop short; these are sound."""
    model, own = _model(fit), len(fit.own)
    if fit.firth:
        return lambda at: model.loglike(at) + np.linalg.slogdet(-model.hessian(at)).logabsdet / 2
    if fit.model.family == "ordinal":
        return lambda at: model.loglike(np.concatenate([at[own:], at[:1], np.log(np.diff(at[:own]))]))
    return lambda at: model.loglike(np.concatenate([at[:1], at[own:], -at[1:own]]))  # the log of 1 / theta


def _partial_likelihood(fit: Fit) -> LogLikelihood:
    import pandas as pd

    assert isinstance(fit.family, Cox)
    sets = fit.family.sets
    died = fit.family.y[sets.order] == 1
    tie = np.cumsum(np.append(False, (np.diff(sets.time) != 0) | (np.diff(sets.stratum) != 0)))
    last, of_death = np.searchsorted(tie, tie[died], side="right") - 1, tie[died]
    gone = (np.arange(len(of_death)) - np.searchsorted(of_death, of_death)) / np.bincount(of_death)[of_death]
    gone *= fit.model.ties != "breslow"

    def loglik(at: Floats) -> float:
        eta = (fit.basis.columns @ at)[sets.order]
        risk = np.exp(eta)
        at_risk = pd.Series(risk).groupby(sets.stratum).cumsum().to_numpy()[last]
        return float(np.sum(eta[died] - np.log(at_risk - gone * np.bincount(of_death, risk[died])[of_death])))

    return loglik


def _probe(fit: Fit, loglik: LogLikelihood) -> tuple[Record, float]:
    """Along each axis of the reported covariance, the other likelihood must be level and have unit curvature."""
    own, top, scale = len(fit.own), loglik(fit.parameters), abs(fit.evaluation.loglik) + len(fit.rows)
    axes = inverse_root(fit.information).T
    if fit.model.family == "negative_binomial":
        scale += gammaln(fit.family.y + np.exp(fit.own[1]) + 2).sum() / 10
        axes = np.delete(axes, 1, axis=0) if fit.theta_is_infinite else axes
    slope, curvature, shortest = 0.0, 0.0, PROBE
    for axis in axes:
        step = PROBE / max(1, np.abs(fit.basis.columns @ axis[own:]).max() + np.abs(axis[:own]).max(initial=0))
        up, down = loglik(fit.parameters + step * axis) - top, loglik(fit.parameters - step * axis) - top
        slope = float(np.maximum(slope, abs(up - down) / (2 * step)))
        curvature = float(np.maximum(curvature, abs((up + down) / step**2 + 1) / 2))
        shortest = min(shortest, step)
    # Firth's standard errors come from the plain information, not from the penalised likelihood's curvature.
    differences = {"estimates": slope} | ({} if fit.firth else {"standard_errors": curvature})
    return differences, float(ROUNDING * scale / shortest**2 / 10)


def _equation_error(fit: Fit) -> float:
    """Whether the reported slopes, on the design's own columns, give the linear predictor that was confirmed."""
    X, slopes = fit.design.matrix(fit.rows), fit.regression.slopes
    size = np.maximum(X.max(axis=0), -X.min(axis=0)) @ np.abs(slopes)
    return float(np.ptp(X @ slopes - fit.eta) / (np.ptp(fit.eta) + 1e-9 * size)) if size else 0.0
