"""Cox's likelihood, in which a row stays at risk after a competing event, weighted for censoring."""

import numpy as np

from prespec.arrays import Floats
from prespec.families.cox.likelihood import Cox


class FineGray(Cox):
    """The weights are estimated, so a row also pulls on every estimate through them."""

    def row_scores(self, nuisance: Floats, eta: Floats, X: Floats, trend: Floats | None = None) -> Floats:
        scores, sets = super().row_scores(nuisance, eta, X, trend), self.sets
        (risk, at_risk), step_row = self.risks(eta - eta.max()), sets.last[self.group]
        hazard = self.step_weight / at_risk * (1 if trend is None else trend[step_row])
        for score, column in zip(scores, X.T, strict=True):
            weighted = column[sets.order] * risk
            by_mean = self.censoring.influence(risk, hazard * self.at_each_step(weighted) / at_risk, step_row)
            score += self.weights * (by_mean - self.censoring.influence(weighted, hazard, step_row))[sets.unsort]
        return scores

    def through_hazards(self, eta: Floats, X: Floats, by_step: Floats) -> tuple[Floats, Floats]:
        (pulls, gradient), (risk, at_risk) = super().through_hazards(eta, X, by_step), self.risks(eta)
        through_weights = self.censoring.influence(risk, by_step / at_risk, self.sets.last[self.group])
        return np.subtract(pulls, through_weights[self.sets.unsort]), gradient
