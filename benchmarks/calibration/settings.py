"""The settings: every plain combination that `check` accepts, and enough others to hold each pair of features."""

from itertools import product

from calibration.causal import causal_settings
from calibration.clustered import clustered_settings
from calibration.cohorts import cohort_settings
from calibration.comparison import comparison_settings
from calibration.direct import trial_settings
from calibration.dropout import dropout_settings
from calibration.effects import ESTIMATORS, EffectSetting
from calibration.measure import Setting
from calibration.outcomes import OUTCOMES
from calibration.pairs import Choices, covering
from calibration.performance import performance_settings
from calibration.repeated import repeated_settings
from calibration.risks import risk_settings
from calibration.studies import BENT, BY_ARM, CLUSTERS, IMPUTATIONS, LARGE, MULTIPLIED, USUAL_SAMPLES, Study
from calibration.summaries import rate_settings
from calibration.survey import survey_settings
from calibration.testing import strategy_settings
from calibration.variances import variance_settings


def _setting(choices: Choices) -> EffectSetting:
    estimator, margin, *study = choices
    return EffectSetting(Study(*study), estimator, margin)


def effect_settings() -> list[EffectSetting]:
    def is_accepted(choices: Choices) -> bool:
        return _setting(choices).is_possible

    both = (False, True)
    plain = list(filter(is_accepted, product(ESTIMATORS, [False], OUTCOMES, USUAL_SAMPLES, [None], [None], [False])))
    plain += filter(is_accepted, [("unadjusted", True, "logistic", "few events", None, None, False)])
    complete = product(ESTIMATORS, both, OUTCOMES, USUAL_SAMPLES, [None, *CLUSTERS], [None], both)
    imputed = product(ESTIMATORS, both, OUTCOMES, USUAL_SAMPLES, [None, *CLUSTERS], IMPUTATIONS, both)
    chosen = [*plain, *covering(complete, is_accepted, plain)]
    chosen += covering(imputed, is_accepted, chosen)
    for kind, imputation in product(("linear", "logistic"), (BENT, MULTIPLIED, BY_ARM)):
        chosen.append(("conditional", False, kind, "trial", None, imputation, False))
    # Imputation and weights are approximate, and their bias does not shrink with the sample as chance does.
    estimators = ("conditional", "standardised", "weighted", "weighted, at a horizon", "doubly robust")
    chosen += covering(product(estimators, [False], OUTCOMES, LARGE, [None], [None, *IMPUTATIONS], both), is_accepted)
    return [_setting(choices) for choices in chosen]


def all_settings() -> list[Setting]:
    return [
        *effect_settings(),
        *variance_settings(),
        *clustered_settings(),
        *trial_settings(),
        *causal_settings(),
        *survey_settings(),
        *cohort_settings(),
        *repeated_settings(),
        *dropout_settings(),
        *performance_settings(),
        *risk_settings(),
        *comparison_settings(),
        *strategy_settings(),
        *rate_settings(),
    ]
