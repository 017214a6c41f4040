"""Principal components and factors of standardised variables, as R's prcomp and factanal give them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.errors import FitFailure
from prespec.plan.schema.prediction import Components
from prespec.plan.wording import listed
from prespec.prediction.average import Predict
from prespec.results.decisions import Decision, Log
from prespec.results.prediction import ComponentsResult

LEAST_UNIQUENESS = 0.005
SINGULAR = 1e-10


@dataclass(frozen=True)
class Scores:
    """Each score is a weighted sum of the standardised variables."""

    names: tuple[str, ...]
    variables: tuple[str, ...]
    means: Floats
    sds: Floats
    weights: Floats  # scores by variables

    def of(self, rows: AnalysisData) -> dict[str, Floats]:
        standardised = (_values(rows, self.variables) - self.means[:, None]) / self.sds[:, None]
        return dict(zip(self.names, self.weights @ standardised, strict=True))


def with_scores(rows: AnalysisData, components: Iterable[Scores]) -> AnalysisData:
    columns = {name: column for scores in components for name, column in scores.of(rows).items()}
    return rows.replace(columns) if columns else rows


def scoring(predict: Predict, components: tuple[Scores, ...]) -> Predict:
    """The same predictions, from rows that lack the scores."""
    return lambda rows, horizon=None: predict(with_scores(rows, components), horizon)  # type: ignore[misc]


def fit_scores(
    name: str, components: Components, rows: AnalysisData, log: Log
) -> tuple[Scores, ComponentsResult | None]:
    values = _values(rows, components.variables)
    if (constant := np.ptp(values, axis=1) == 0).any():
        variable = components.variables[np.argmax(constant)]
        raise FitFailure("constant column", f"{variable} is the same in every row. Remove it from components.{name}.")
    means = values @ rows.weights / rows.weights.sum()
    centred = values - means[:, None]
    covariance = (centred * rows.weights) @ centred.T / (rows.weights.sum() - 1)
    sds = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(sds, sds)
    variances, axes = _leading(correlation, len(correlation))
    needed = len(correlation) if components.method == "factor" else components.keep
    if variances[needed - 1] < SINGULAR:
        raise FitFailure(
            "singular design",
            f"The variables of components.{name} have {np.count_nonzero(variances >= SINGULAR)} dimensions in these "
            f"rows, and {needed} are needed. Remove any variable that the others determine, or keep fewer components.",
        )
    if components.method == "factor":
        loadings = _signed(_varimax(_factor_loadings(correlation, components.keep)))
    else:
        loadings = _signed(axes[:, :needed] * np.sqrt(variances[:needed]))
    explained = (loadings**2).sum(axis=0)
    # Thomson's regression scores for factors; for components, the eigenvectors.
    weights = np.linalg.solve(correlation, loadings) if components.method == "factor" else loadings / np.sqrt(explained)
    scores = Scores(components.scores(name), components.variables, means, sds, weights.T)
    return scores, None if log is None else _result(components, scores, loadings, log)


def _values(rows: AnalysisData, variables: tuple[str, ...]) -> Floats:
    return rows.values[[rows.position[name] for name in variables]]


def _leading(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _signed(loadings: Floats) -> Floats:
    """In falling order of variance, each with its largest loading positive; of equally large ones, the first."""
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")]
    size = np.abs(loadings)
    largest = np.argmax(size >= size.max(axis=0) - 1e-8, axis=0)
    return loadings * np.sign(loadings[largest, np.arange(loadings.shape[1])])


def _factor_loadings(correlation: Floats, count: int) -> Floats:
    """Maximum likelihood, by Jöreskog's method: given the uniquenesses, the loadings are an eigenproblem."""
    from scipy.optimize import minimize

    def loadings_given(uniqueness: Floats) -> Floats:
        root = np.sqrt(uniqueness)
        values, vectors = _leading(correlation / np.outer(root, root), count)
        return root[:, None] * vectors * np.sqrt(np.maximum(values - 1, 0))

    def discrepancy(uniqueness: Floats) -> tuple[float, Floats]:
        loadings = loadings_given(uniqueness)
        fitted = loadings @ loadings.T + np.diag(uniqueness)
        value = np.linalg.slogdet(fitted)[1] + np.trace(np.linalg.solve(fitted, correlation))
        return float(value), (fitted.diagonal() - 1) / uniqueness**2

    size = len(correlation)
    start = (1 - count / (2 * size)) / np.linalg.inv(correlation).diagonal()
    options = {"ftol": 1e-14, "gtol": 1e-8, "maxiter": 2000}
    found = minimize(discrepancy, start, jac=True, bounds=[(LEAST_UNIQUENESS, 1)] * size, options=options)
    loadings = loadings_given(found.x)
    inside = found.x > LEAST_UNIQUENESS
    if np.abs((loadings**2).sum(axis=1) + found.x - 1)[inside].max(initial=0) > 1e-4 or not loadings[:, -1].any():
        raise FitFailure("no convergence", f"No {count} factors fit these variables. Keep fewer, or use components.")
    return loadings


def _varimax(loadings: Floats) -> Floats:
    """With Kaiser's normalisation, which gives every variable the same say."""
    length = np.linalg.norm(loadings, axis=1, keepdims=True)
    normal = np.divide(loadings, length, out=np.zeros_like(loadings), where=length > 0)
    rotation, criterion = np.eye(loadings.shape[1]), 0.0
    for _ in range(1000):
        rotated = normal @ rotation
        left, values, right = np.linalg.svd(normal.T @ (rotated**3 - rotated * (rotated**2).mean(axis=0)))
        rotation, last, criterion = left @ right, criterion, values.sum()
        if criterion <= last * (1 + 1e-13):
            break
    return loadings @ rotation


def _result(components: Components, scores: Scores, loadings: Floats, log: list[Decision]) -> ComponentsResult:
    uniqueness = 1 - (loadings**2).sum(axis=1)
    at_bound = [name for name, left in zip(scores.variables, uniqueness, strict=True) if left < LEAST_UNIQUENESS + 1e-4]
    heywood = at_bound if components.method == "factor" else []
    if heywood:
        rule = "A variable’s unique variance is held at a lower limit, where the factors would explain all of it"
        log.append(Decision.of("components", rule, f"held for {listed(heywood)}", LEAST_UNIQUENESS))
    return ComponentsResult(
        explained=dict(zip(scores.names, (loadings**2).mean(axis=0).tolist(), strict=True)),
        loadings=dict(zip(scores.variables, loadings.tolist(), strict=True)),
        uniqueness=dict(zip(scores.variables, uniqueness.tolist(), strict=True)),
        heywood=tuple(heywood),
    )
