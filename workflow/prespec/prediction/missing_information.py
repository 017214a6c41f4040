"""The optimism that cross-validation misses in a stack of imputations.

Held-out rows were imputed from everyone's outcomes, so they repeat the chance associations of the training rows. By
Louis's identity, the score's variance that the folds miss is the sum of two: that between completed data sets, and that
between each participant's own copies. Refitting to sets that vary in each way finds the optimism of both.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import IMPUTATION, AnalysisData, Floats
from prespec.estimation.likelihoods import likelihood_of
from prespec.families.glm import GLM
from prespec.imputation.stack import count_completed, unstacked
from prespec.plan.schema.missing import Missing
from prespec.plan.schema.model import Model
from prespec.prediction.deviance import NO_PARAMETERS, row_deviance

MOST_SETS = 10  # of each kind


class CompletedSets(NamedTuple):
    """The imputations' own completed data sets, and as many that take each participant from a random one."""

    multipliers: Floats
    """Of the weights: sets by the stack's rows."""
    factors: Floats
    """What each set's optimism counts for."""

    @classmethod
    def of(cls, missing: Missing, stack: AnalysisData, rng: Generator) -> Self | None:
        """None where nothing was imputed, or the plan takes the stack as it stands."""
        if missing.tuning == "stacked" or (count := count_completed(stack)) == 1:
            return None
        used, subject, number = min(count, MOST_SETS), stack.units(None), stack[IMPUTATION]
        mixed = rng.integers(count, size=(used, subject.max() + 1))[:, subject]
        chosen = np.vstack([number - 1 == np.arange(used)[:, None], number - 1 == mixed])
        # A finite stack keeps some of the noise between imputations, as in Rubin's rules.
        factors = np.repeat([(count + 1) / (count - 1), 1], used) / used
        return cls(np.where(number == 0, 1.0, chosen * count), factors)

    def rows(self, stack: AnalysisData) -> Iterator[AnalysisData]:
        for each in self.multipliers:
            kept = np.flatnonzero(each)
            yield unstacked(stack.take(kept, np.round(stack.frequency * each)[kept]))

    def optimism(self, model: Model, stack: AnalysisData, fitted: Floats, refits: Iterable[Floats]) -> Floats:
        """How much more each set's refit gains over the stack's fit in that set than in the stack.

        It is in mean deviance (for Cox, by event). The linear predictors are models by rows.
        """
        from prespec.kernels.compiled import LOOPS  # numba is slow to import, and most plans need none

        whole, total = likelihood_of(model, stack, backend=LOOPS), np.zeros(len(fitted))
        if isinstance(whole, GLM):
            common = row_deviance(whole, whole.y, whole.link.inverse(fitted))
            for multiplier, factor, refit in zip(self.multipliers, self.factors, refits, strict=True):
                own = row_deviance(whole, whole.y, whole.link.inverse(refit))
                total += factor * ((own - common) @ (stack.weights * (1 - multiplier)))
            return total / stack.weights.sum()
        in_stack = whole.loglik(NO_PARAMETERS, fitted)
        for multiplier, factor, refit in zip(self.multipliers, self.factors, refits, strict=True):
            part = likelihood_of(model, stack, stack.weights * multiplier, backend=LOOPS)
            gain = part.loglik(NO_PARAMETERS, refit) - part.loglik(NO_PARAMETERS, fitted)
            total += 2 * factor * (gain - whole.loglik(NO_PARAMETERS, refit) + in_stack)
        return total / (stack.weights @ whole.y)
