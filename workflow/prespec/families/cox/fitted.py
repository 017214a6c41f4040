"""A fitted Cox model: its residuals, its test of proportional hazards, and its average risks."""

import numpy as np

from prespec.arrays import Floats, Mask
from prespec.estimation.diagnostics.residuals import TAIL, quantile_residuals, residual_plots
from prespec.estimation.diagnostics.score_test import assumption_check
from prespec.estimation.diagnostics.survival_curves import survival_curves
from prespec.estimation.estimate import AveragePrediction, FittedRegression
from prespec.families.cox.likelihood import Cox
from prespec.families.cox.proportional_hazards import proportional_hazards
from prespec.results.diagnostics import Diagnostics, ResidualPlots


class FittedCox(FittedRegression):
    @property
    def cox(self) -> Cox:
        assert isinstance(self.fit.likelihood, Cox)
        return self.fit.likelihood

    def assumptions(self, plots: bool) -> Diagnostics:
        curves = survival_curves(self.model, self.rows, self.inference.level) if plots else None
        if not self.design.terms:
            return Diagnostics(kaplan_meier=curves, checks=())
        tests = proportional_hazards(self.fit, self.cox, plots, self.cluster if self.correction else None)
        check = assumption_check("Proportional hazards", tests, self.fit)
        return Diagnostics(proportional_hazards=tests, kaplan_meier=curves, checks=[check])

    def residuals(self) -> dict[str, Floats]:
        martingale = self.cox.martingale_residuals(self.fit.eta)
        log_expected = np.log(np.maximum(np.where(self.cox.y == 1, 1 - martingale, 1), TAIL))
        deviance = np.sign(martingale) * np.sqrt(np.maximum(-2 * (martingale + log_expected), 0))
        return {"martingale": martingale, "deviance": deviance}

    def residual_plots(self) -> ResidualPlots:
        return residual_plots(self.fit, self.residuals(), quantile_residuals(self.fit))

    def average_prediction(self, X: Floats, group: Mask, horizon: float | None = None) -> AveragePrediction:
        """The risk by the horizon, on which a row also pulls through the baseline hazard of its stratum."""
        assert horizon is not None
        cox, sets, centre = self.cox, self.cox.sets, self.fit.basis.centre
        risk, at_risk = cox.risks(self.fit.eta)
        step_row = sets.last[cox.group]
        hazard = cox.step_weight / at_risk * (sets.time[step_row] <= horizon)
        stratum, step_stratum = sets.stratum[sets.unsort], sets.stratum[step_row]
        baseline = np.bincount(step_stratum, hazard, minlength=stratum.max() + 1)[stratum]

        relative = np.exp((X - centre) @ self.regression.slopes)
        mean, direct, share = self._average(-np.expm1(-baseline * relative), group.astype(float))
        by_baseline = share * np.exp(-baseline * relative) * relative
        by_step = np.bincount(stratum, by_baseline)[step_stratum] * hazard

        # An event raises the hazard at its time; being at risk lowers it at every earlier one.
        as_event = np.zeros(len(group))
        as_event[sets.event_rows] = np.repeat(cox.by_group(by_step) / cox.by_group(cox.step_weight), sets.group_sizes)
        as_at_risk = (risk * cox.accumulate(by_step / at_risk))[sets.unsort]
        gradient = (by_baseline * baseline) @ (X - centre) - as_at_risk @ (self.design.matrix(self.rows) - centre)
        return AveragePrediction(mean, direct + as_event[sets.unsort] - as_at_risk / self.rows.weights, gradient)
