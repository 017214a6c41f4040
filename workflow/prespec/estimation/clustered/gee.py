"""Generalised estimating equations (Liang and Zeger 1986). Effects are marginal, and errors are cluster-robust."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from prespec.arrays import Floats
from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.clustered.correlations import WorkingCorrelation, working_correlation
from prespec.estimation.clustered.membership import clusters_of
from prespec.estimation.clustered.second_fit import confirm_equations
from prespec.estimation.correction import Correction, require_valid_errors
from prespec.estimation.design import Design
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.fitted import mean_summaries
from prespec.estimation.fitting import Fit, fit_model
from prespec.estimation.influence import square_root
from prespec.estimation.second_fit import confirm
from prespec.families.glm import GLM
from prespec.families.likelihood import WorkingModel
from prespec.kernels.totals import cluster_totals
from prespec.plan.schema.inference import Inference
from prespec.plan.schema.model import Model
from prespec.results.base import Check
from prespec.results.decisions import Decision
from prespec.results.diagnostics import Diagnostics
from prespec.results.estimates import JointTest
from prespec.results.fit import FitStatistics, WorkingPair

MAX_ITERATIONS = 200
TOLERANCE = 1e-12  # of a step's square, in standard errors
STILL_MOVING, MAX_MOVE = 1e-4, 1.0  # in the linear predictor
TINY = 1e-300


class FittedGEE(FittedRegression):
    """A dispersion, such as a negative binomial's, is held at its estimate from independent rows."""

    def __init__(self, start: Fit, fit: Fit, correlation: WorkingCorrelation, inference: Inference) -> None:
        super().__init__(fit, inference)
        self.start, self.correlation = start, correlation
        self._design, self._residuals = _whitened(correlation, *_standardised(fit))

    @classmethod
    def of(cls, model: Model, design: Design, rows: AnalysisData, inference: Inference) -> Self:
        cluster, start = clusters_of(model, rows), fit_model(model, design, rows, orthogonal=True)
        correlation = working_correlation(model, rows, cluster)
        return cls(start, _solve(start, correlation), correlation, inference)

    @property
    def residual_df(self) -> float:
        return math.inf

    @cached_property
    def correction(self) -> Correction | None:
        if self.model.cluster_errors == "sandwich":
            return None
        cluster = self.correlation.cluster
        return Correction(self.fit, cluster, WorkingModel(self._design, cluster, np.empty((0, len(cluster)))))

    @cached_property
    def _pulls(self) -> Floats:
        """On the fit's coordinates, by rows. Whitening mixes a cluster's rows, so only their totals mean anything."""
        return np.linalg.solve(_information(self._design), self._design.T * self._residuals).astype(float, copy=False)

    def pulls_on_parameters(self) -> Floats:
        return self.fit.to_parameters @ self._pulls

    @cached_property
    def _plain_root(self) -> Floats:
        scale = np.linalg.cholesky(np.linalg.inv(_information(self._design)))
        totals = np.linalg.solve(scale, cluster_totals(self._pulls, self.correlation.cluster))
        return scale @ square_root(totals @ totals.T)

    @cached_property
    def coordinate_root(self) -> Floats:
        return self.correction.root(self._pulls) if self.correction else self._plain_root

    def summaries(self) -> dict[str, float]:
        assert isinstance(self.fit.likelihood, GLM)
        return self.correlation.summaries() | self.fit.likelihood.dispersion_summaries(self.fit.nuisance)

    def pool_summaries(self, each: Sequence[Mapping[str, float]]) -> dict[str, float | None]:
        return mean_summaries(each)

    def statistics(self, overall: JointTest | None) -> FitStatistics:
        if self.correction:
            require_valid_errors(self.fit, self.correction)
        confirm(self.start)
        return FitStatistics(
            loglik=None,
            aic=None,
            bic=None,
            parameters=len(self.names),
            df=None,
            standard_errors="cluster",
            clusters=self.clusters,
            firth=False,
            overall=overall,
            second_fit=confirm_equations(self.fit, self.correlation, self._plain_root),
            working_correlations=[
                WorkingPair(first=self._place(first), second=self._place(second), value=value)
                for (first, second), value in self.correlation.pairs().items()
            ]
            or None,
            **self.summaries(),
        )

    def _place(self, place: int) -> str:
        if not (within := self.model.within):
            return str(place + 1)
        return self.rows.labels[within][place]

    def decisions(self) -> list[Decision]:
        if not self.correlation.is_held:
            return []
        rule = "A correlation so far below 0 that the largest cluster would decide the estimates is not used"
        return [Decision.of("boundary", rule, "The working correlation is held at 0, which is independence")]

    def diagnostics(self, plots: bool) -> Diagnostics:
        check = Check.of("Convergence", False, "The estimating equations were solved, and every estimate is finite.")
        return Diagnostics(residuals=self.residual_plots() if plots else None, checks=[check])


def _solve(fit: Fit, correlation: WorkingCorrelation) -> Fit:
    """Estimates the correlation and takes a step of Fisher's scoring, in turn."""
    with np.errstate(all="ignore"):
        for _ in range(MAX_ITERATIONS):
            design, residuals = _standardised(fit)
            scale = residuals @ residuals / len(residuals)
            if not (0 < scale < math.inf and np.isfinite(design).all()):
                break
            correlation.estimate(residuals / math.sqrt(scale))
            design, residuals = _whitened(correlation, design, residuals)
            score = design.T @ residuals
            try:
                step = np.linalg.solve(_information(design), score)
            except np.linalg.LinAlgError:
                break
            # Where means have run off to their limits, a long step is still a small share of its standard error.
            move = np.abs(step[0] + fit.basis.columns @ step[len(fit.nuisance) :]).max()
            move = 0.0 if fit.model.type.least_squares else move
            if 0 <= step @ score < TOLERANCE * scale and move < STILL_MOVING:
                return fit
            nuisance, coordinates = np.split(fit.parameters + step / max(move / MAX_MOVE, 1), [len(fit.nuisance)])
            fit = replace(fit, nuisance=nuisance, coordinates=coordinates)
    raise FitFailure(
        "no convergence",
        f"The estimating equations did not converge with `working_correlation: {fit.model.working_correlation}`. Plan "
        "fewer terms or a simpler correlation; the errors allow for the clusters under independence too.",
    )


def _standardised(fit: Fit) -> tuple[Floats, Floats]:
    """The derivatives of each row's mean by the parameters, and its residual, in the row's standard deviations."""
    likelihood, each_row = fit.likelihood, np.arange(len(fit.rows))
    information = likelihood.row_information(fit.nuisance, fit.eta)
    assert information is not None
    design = likelihood.working_model(fit.nuisance, fit.eta, fit.basis.columns, each_row).design
    return design, fit.evaluation.eta_score / np.sqrt(np.maximum(information, TINY))


def _whitened(correlation: WorkingCorrelation, design: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    both = correlation.whiten(np.column_stack([design, residuals]))
    return both[:, :-1], both[:, -1]


def _information(design: Floats) -> Floats:
    """A column of zeros stands for a parameter that is held."""
    information = design.T @ design
    return information + np.diag(information.diagonal() == 0)
