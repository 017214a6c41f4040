"""The settings: every plain combination that `check` accepts, and enough others to hold each pair of features."""

from collections.abc import Iterable, Iterator
from itertools import combinations, product

import numpy as np

from calibration.effects import ESTIMATORS, EffectSetting
from calibration.measure import Setting
from calibration.outcomes import OUTCOMES
from calibration.studies import CLUSTERS, IMPUTATIONS, SAMPLES, Study

Choices = tuple[object, ...]


def _setting(choices: Choices) -> EffectSetting:
    estimator, margin, *study = choices
    return EffectSetting(Study(*study), estimator, margin)


def _pairs(choices: Choices) -> set[Choices]:
    return set(combinations(enumerate(choices), 2))


def covering(candidates: Iterable[Choices], is_accepted, covered: Iterable[Choices] = ()) -> Iterator[Choices]:
    """Greedily, a few accepted candidates that hold every pair of choices that any accepted candidate holds."""
    listed = list(candidates)
    order = [listed[at] for at in np.random.default_rng(0).permutation(len(listed))]
    seen = set().union(*map(_pairs, covered))
    unseen = {each: _pairs(each) - seen for each in order}
    while unseen := {each: pairs for each, pairs in unseen.items() if pairs}:
        # Checking a plan is the slow part, so only the best candidates are checked.
        for best in sorted(unseen, key=lambda each: -len(unseen[each])):
            gained = unseen.pop(best)
            if is_accepted(best):
                yield best
                unseen = {each: pairs - gained for each, pairs in unseen.items()}
                break


def effect_settings() -> list[EffectSetting]:
    def is_accepted(choices: Choices) -> bool:
        return _setting(choices).is_possible

    both = (False, True)
    plain = list(filter(is_accepted, product(ESTIMATORS, [False], OUTCOMES, SAMPLES, [None], [None], [False])))
    complete = product(ESTIMATORS, both, OUTCOMES, SAMPLES, [None, *CLUSTERS], [None], both)
    imputed = product(ESTIMATORS, both, OUTCOMES, SAMPLES, [None, *CLUSTERS], IMPUTATIONS, both)
    chosen = [*plain, *covering(complete, is_accepted, plain)]
    chosen += covering(imputed, is_accepted, chosen)
    return [_setting(choices) for choices in chosen]


def all_settings() -> list[Setting]:
    return [*effect_settings()]
