"""A fitted conditional logistic model."""

import numpy as np

from prespec.estimation.estimate import FittedRegression
from prespec.families.conditional_logistic.likelihood import ConditionalLogistic
from prespec.results.base import Check
from prespec.results.diagnostics import Diagnostics


class FittedConditionalLogistic(FittedRegression):
    def diagnostics(self, plots: bool) -> Diagnostics:
        """A row's residual follows from those of its set, so it has no plot."""
        return super().diagnostics(plots=False)

    def assumptions(self, plots: bool) -> Diagnostics:
        likelihood = self.fit.likelihood
        assert isinstance(likelihood, ConditionalLogistic)
        sets, used = likelihood.matched_set.max() + 1, sum(len(band.cases) for band in likelihood.bands)
        message = f"All {sets:,} matched sets have both a case and a control."
        if used < sets:
            message = (
                f"Of {sets:,} matched sets, {used:,} have both a case and a control. The other sets, with "
                f"{np.count_nonzero(~likelihood.informs):,} of the rows, say nothing of the odds ratios."
            )
        return Diagnostics(checks=[Check.of("Matched sets", bool(used < sets), message)])
