"""The reported fit: estimates, their covariance, intervals and tests."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, Index
from prespec.decisions import Decision
from prespec.errors import FitFailure
from prespec.estimation.checks import labelled, some_of
from prespec.estimation.clusters import number_clusters
from prespec.estimation.correction import Correction, require_valid_errors
from prespec.estimation.design import Design
from prespec.estimation.exposure import exposure_comparisons, terms_with
from prespec.estimation.fit_statistics import fit_statistics
from prespec.estimation.fitting import Fit, fit_model
from prespec.estimation.influence import Influence
from prespec.estimation.overdispersion import is_overdispersed
from prespec.estimation.regression import Regression
from prespec.estimation.second_fit import confirm
from prespec.estimation.small_samples import WhereFew, likelihood_df, sandwich_is_too_small
from prespec.estimation.term_tests import drop_columns
from prespec.estimation.wald import FixedDf, Reference, critical_value, inverse_root, wald
from prespec.files import Record
from prespec.plan.schema.inference import Inference
from prespec.plan.schema.plan import Analysis


@dataclass(frozen=True)
class FittedRegression:
    """Everything beyond the maximum is computed when it is first asked for."""

    fit: Fit
    inference: Inference

    @property
    def regression(self) -> Regression:
        return self.fit.regression

    @property
    def alone(self) -> "FittedRegression":
        """The estimate from `fit` and no other, to which its residuals belong. A pooled estimate has several fits."""
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The family's own parameters (intercept, log_theta, cut-points), then the slopes."""
        return (*self.fit.family.own_names, *self.fit.design.names)

    @cached_property
    def coefficients(self) -> Floats:
        return np.concatenate([list(self.regression.own.values()), self.regression.slopes])

    @cached_property
    def standard_errors(self) -> str:
        """model, robust or cluster."""
        model = self.fit.model
        if model.cluster:
            return "cluster"
        if model.standard_errors == "by_dispersion":
            return "robust" if is_overdispersed(self.influence) else "model"
        return model.standard_errors

    @cached_property
    def cluster(self) -> Index | None:
        """Each row's cluster, numbered from 0."""
        name = self.fit.model.cluster
        return number_clusters(self.fit.rows, name) if name else None

    @property
    def clusters(self) -> int | None:
        return None if self.cluster is None else int(self.cluster.max()) + 1

    @property
    def residual_df(self) -> float:
        """Of the model as a whole; infinite where statistics are z and chi-squared. A contrast's is `reference.df`."""
        if self.fit.model.family == "linear":
            return self.clusters - 1 if self.clusters else float(self.fit.family.n) - len(self.names)
        corrects = self.standard_errors == "model" and self.fit.model.small_sample == "corrected"
        return likelihood_df(self.fit) if corrects else math.inf

    @cached_property
    def correction(self) -> Correction | None:
        """CR2, where it gives the covariance: for clusters, and for few rows in a family that has no HC3."""
        if self.cluster is not None:
            return None if self.fit.model.cluster_errors == "sandwich" else Correction(self.fit, self.cluster)
        needed = self._by_row and self.influence.leverage is None and sandwich_is_too_small(self._by_row)
        return self._by_row if needed else None

    @cached_property
    def _by_row(self) -> Correction | None:
        corrects = self.standard_errors == "robust" and self.fit.model.small_sample == "corrected"
        return Correction(self.fit, np.arange(len(self.fit.rows))) if corrects else None

    @property
    def reference(self) -> Reference:
        """The degrees of freedom and joint tests of any combinations of the parameters."""
        return self.correction or (
            WhereFew(self._by_row, FixedDf(self.residual_df)) if self._by_row else FixedDf(self.residual_df)
        )

    @cached_property
    def influence(self) -> Influence:
        return Influence(self.fit)

    @cached_property
    def coordinate_root(self) -> Floats:
        """A square root of the covariance, in the fit's coordinates."""
        if self.correction:
            return self.correction.root(self.influence.root @ self.influence.whitened(deleted=False))
        if self.cluster is not None:
            return self.influence.cluster_root(self.cluster)
        if self.standard_errors == "robust":
            if not self._by_row:  # whose degrees of freedom would withhold the errors that are not valid
                self.influence.require_residuals()
            return self.influence.robust_root()
        root = inverse_root(self.fit.information)
        return root if math.isinf(self.residual_df) else root * math.sqrt(self.fit.family.n / self.residual_df)

    @cached_property
    def covariance_root(self) -> Floats:
        return self.fit.to_parameters @ self.coordinate_root

    @cached_property
    def covariance(self) -> Floats:
        return self.covariance_root @ self.covariance_root.T

    def se(self, combinations: Floats) -> Floats:
        """Of combinations @ parameters. The covariance itself would lose twice the digits, as with high powers."""
        return np.linalg.norm(combinations @ self.covariance_root, axis=-1)

    def combination(self, weights: Floats) -> Record:
        """weights @ parameters with its interval and test: Wald's, or after Firth's method the profile's."""
        df = float(self.reference.df(weights))
        record = wald(float(weights @ self.coefficients), float(self.se(weights)), df, self.inference) | {"df": df}
        if (firth := self.fit.firth) and weights.any():
            contrast, reach = weights @ self.fit.to_parameters, critical_value(math.inf, self.inference.level)
            root = math.copysign(math.sqrt(max(firth.deviance_without(contrast[None]), 0)), record["estimate"])
            record |= {"ci_low": firth.limit(contrast, -reach), "ci_high": firth.limit(contrast, reach)}
            record |= {"statistic": root, "p": wald(root, 1, math.inf, self.inference)["p"]}
        return record

    def test(self, terms: Iterable[str]) -> Record:
        """Of these terms together, given the others."""
        return self.test_columns(self.fit.design.positions(terms))

    def test_columns(self, columns: Index) -> Record:
        return drop_columns(self, columns)

    @cached_property
    def coefficient_table(self) -> Record:
        return {name: self.combination(weights) for name, weights in self._reported()}

    def _reported(self) -> Iterator[tuple[str, Floats]]:
        reported = {"intercept", *self.fit.design.names}
        return (each for each in zip(self.names, np.eye(len(self.names)), strict=True) if each[0] in reported)

    @cached_property
    def tests(self) -> Record:
        return {term: self.test([term]) for term in self.fit.design.terms}

    def record(self) -> Record:
        fit, design = self.fit, self.fit.design
        if self.correction or self._by_row:
            require_valid_errors(fit, self.coefficient_table)
        record: Record = {
            "coefficients": self.coefficient_table,
            "tests": self.tests,
            "fit": fit_statistics(self) | {"second_fit": confirm(fit)},
            "design": {"terms": {term: design.term_names[term] for term in design.terms}, "knots": design.knots},
        }
        if fit.model.family == "ordinal":
            cuts = zip(fit.family.own_names, np.eye(len(self.names)), strict=False)
            record["cut_points"] = {name: self.combination(weights) for name, weights in cuts}
        if comparisons := exposure_comparisons(fit.model.exposure, design, fit.rows):
            record["exposure"] = self._exposure(comparisons)
        return record

    def dispersion_decisions(self) -> list[Decision]:
        if self.fit.model.standard_errors != "by_dispersion":
            return []
        rule = "Standard errors are robust if the counts vary more than Poisson counts"
        choice = "Robust errors (HC3) and Wald tests" if self.standard_errors == "robust" else "Model-based errors"
        return [Decision("dispersion", rule, choice)]

    def small_sample_decisions(self) -> list[Decision]:
        """What was done for few independent rows, which the plan could not know."""
        df = [(name, float(self.reference.df(weights))) for name, weights in self._reported()] if self._by_row else []
        if self.correction and not self.clusters:
            choice = "Robust errors are corrected for leverage (HC2), with Satterthwaite’s degrees of freedom"
        elif few := [labelled(name, self.fit.design) for name, each in df if each < self.residual_df]:
            choice = f"Satterthwaite’s degrees of freedom are used for {some_of(few)}"
        elif self.fit.model.family != "linear" and math.isfinite(self.residual_df):
            choice = f"Variances are multiplied by {self.fit.family.n:.0f}/{self.residual_df:.0f}, with t and F tests"
        else:
            return []
        return [Decision("small_sample", "Where few rows decide an estimate, the usual interval is too narrow", choice)]

    def on_slopes(self, weights: Floats) -> Floats:
        """Weights on the slopes alone, as weights on all the parameters."""
        return np.concatenate([np.zeros((*weights.shape[:-1], len(self.fit.own))), weights], axis=-1)

    def _exposure(self, comparisons: list[tuple[Record, Floats]]) -> Record:
        terms = terms_with(str(self.fit.model.exposure), self.fit.design)
        effects = [what | self.combination(self.on_slopes(weights)) for what, weights in comparisons]
        return {"terms": terms, "test": self.test(terms), "comparisons": effects}


def estimate_model(analysis: Analysis, design: Design, rows: AnalysisData) -> FittedRegression:
    """`design` has its knots placed. Raises FitFailure."""
    fit = fit_model(analysis.model, design, rows, orthogonal=True)
    if analysis.model.family == "linear" and fit.family.n <= len(design.names) + 1:
        raise FitFailure(
            "too few rows",
            f"{fit.family.n:.0f} rows leave no degrees of freedom to estimate the error of {len(design.names) + 1} "
            "coefficients. Remove terms, or plan a penalised fit.",
        )
    return FittedRegression(fit, analysis.inference)
