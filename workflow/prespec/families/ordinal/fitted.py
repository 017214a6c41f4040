"""A fitted proportional-odds model."""

from prespec.estimation.diagnostics.score_test import assumption_check
from prespec.estimation.estimate import FittedRegression
from prespec.families.ordinal.proportional_odds import proportional_odds
from prespec.results.diagnostics import Diagnostics


class FittedOrdinal(FittedRegression):
    def assumptions(self, plots: bool) -> Diagnostics:
        if not self.design.terms or len(self.fit.nuisance) == 1:
            return Diagnostics(checks=())
        tests = proportional_odds(self.fit, self.cluster if self.correction else None)
        return Diagnostics(proportional_odds=tests, checks=[assumption_check("Proportional odds", tests, self.fit)])
