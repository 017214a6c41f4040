"""A fitted Cox model: its residuals, its test of proportional hazards, and its average risks."""

from functools import cached_property

import numpy as np

from prespec.arrays import Floats, Mask
from prespec.estimation.diagnostics.residuals import TAIL, quantile_residuals, residual_plots
from prespec.estimation.diagnostics.score_test import assumption_check
from prespec.estimation.diagnostics.survival_curves import event_curves
from prespec.estimation.estimate import AveragePrediction, FittedRegression
from prespec.estimation.incidence import CompetingHazards
from prespec.families.cox.likelihood import Cox
from prespec.families.cox.proportional_hazards import proportional_hazards
from prespec.results.diagnostics import Diagnostics, ResidualPlots


class FittedCox(FittedRegression):
    @property
    def cox(self) -> Cox:
        assert isinstance(self.fit.likelihood, Cox)
        return self.fit.likelihood

    def assumptions(self, plots: bool) -> Diagnostics:
        curves = event_curves(self.model, self.rows, self.inference.level) if plots else Diagnostics(checks=())
        if not self.design.terms:
            return curves
        is_clustered = self.correction or self.model.entry
        tests = proportional_hazards(self.fit, self.cox, plots, self.cluster if is_clustered else None)
        check = assumption_check("Proportional hazards", tests, self.fit)
        return curves.replace(proportional_hazards=tests, checks=[check, *curves.checks])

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
        if self._competing:
            return self._average_incidence(self._competing, X, group, horizon)
        stratum, centred = self.rows.groups(self.model.strata), X - self.fit.basis.centre
        step_row, hazard = self.cox.step_hazards(self.fit.eta)
        hazard = hazard * (self.rows[str(self.model.time)][step_row] <= horizon)
        baseline = np.bincount(stratum[step_row], hazard, minlength=stratum.max() + 1)[stratum]
        relative = np.exp(centred @ self.regression.slopes)
        mean, direct, share = self._average(-np.expm1(-baseline * relative), group.astype(float))
        by_baseline = share * np.exp(-baseline * relative) * relative
        pulls, gradient = self._through_hazards(np.bincount(stratum, by_baseline)[stratum[step_row]] * hazard)
        return AveragePrediction(mean, direct + pulls, (by_baseline * baseline) @ centred + gradient)

    def _through_hazards(self, by_step: Floats) -> tuple[Floats, Floats]:
        return self.cox.through_hazards(self.fit.eta, self.design.matrix(self.rows) - self.fit.basis.centre, by_step)

    @cached_property
    def _competing(self) -> "FittedCox | None":
        """The model of the competing event, where the risks need one."""
        other = self.regression.competing
        return FittedCox.of(other.model, self.design, self.rows, self.inference) if other else None

    def _average_incidence(self, other: "FittedCox", X: Floats, group: Mask, horizon: float) -> AveragePrediction:
        """From both causes' hazards. The competing model's slopes are not among the parameters, so pull directly."""
        causes, centred, time = (self, other), X - self.fit.basis.centre, self.rows[str(self.model.time)]
        eta, stratum = (
            np.array([centred @ each.regression.slopes for each in causes]),
            self.rows.groups(self.model.strata),
        )
        shares = self.rows.weights * group / (self.rows.weights @ group)
        steps = [each.cox.step_hazards(each.fit.eta) for each in causes]
        risks, by_eta, by_steps = np.empty(len(X)), np.empty_like(eta), [np.zeros(len(row)) for row, _ in steps]
        for at, (own, competing) in enumerate(zip(self.regression.baselines, other.regression.baselines, strict=True)):
            members = stratum == at
            hazards = CompetingHazards.of(own, competing, eta[:, members], np.array([horizon]))
            risks[members], (by_baseline, by_eta[:, members]) = (
                hazards.incidence(),
                hazards.derivatives(shares[members]),
            )
            for (row, hazard), by_interval, by_step in zip(steps, by_baseline, by_steps, strict=True):
                within = (stratum[row] == at) & (time[row] <= horizon)
                by_step[within] = hazard[within] * by_interval[hazards.ends.searchsorted(time[row[within]])]
        mean, direct, _ = self._average(risks, group.astype(float))
        (pulls, gradient), (other_pulls, other_gradient) = map(FittedCox._through_hazards, causes, by_steps)
        other_pulls = other_pulls + (other_gradient + by_eta[1] @ centred) @ other.influence.dfbeta(deleted=False)
        return AveragePrediction(mean, direct + pulls + other_pulls, gradient + by_eta[0] @ centred)
