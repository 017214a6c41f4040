"""Chained equations: each incomplete variable is imputed in turn from the others, in one chain for each imputation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData, Floats, Index
from prespec.data.intercurrent import FAILED
from prespec.errors import FitFailure
from prespec.families.responses import CONTINUOUS
from prespec.imputation.clustered import ClusteredStep, OfRows, clustered_step, two_level_model
from prespec.imputation.compatible import draw_compatible, draw_count
from prespec.imputation.conditional import Conditional, Drawn
from prespec.imputation.layout import Coding, Completion, fill_at_random
from prespec.imputation.multinomial import prior_precision
from prespec.imputation.outcome import CountModel, DrawnResponse, LevelsModel, LinearModel, OutcomeModel, ResponseModel
from prespec.imputation.specification import Specification
from prespec.imputation.two_level import TwoLevelModel
from prespec.kernels.backend import NUMPY, Backend
from prespec.plan.imputation import analysed_variables
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable
from prespec.results.imputation import ImputationMethod

MAX_CELLS = 400_000_000  # in the stack of completed data sets: about 3 GB
SET_ASIDE = 0.01  # the greatest share of counts that a chain begins without


@dataclass
class Draws:
    """One variable's imputed values."""

    at: Index  # the rows that lack it
    conditional: Conditional  # given all the other variables
    responses: list[str] = field(default_factory=list)  # where their likelihoods weigh candidates
    prior: Conditional | None = None
    count_model: CountModel | None = None  # where the variable is a count outcome
    by_residuals: bool = False  # where it is a measured outcome
    arms: str | None = None  # then the exposure, if its levels may differ in spread
    clustered: ClusteredStep | None = None  # where rows are in clusters, it takes the place of all the above
    first: list[Floats] = field(default_factory=list)  # the random start, by imputation
    last: list[Drawn] = field(default_factory=list)  # by imputation
    means: list[float] = field(default_factory=list)  # by imputation, then iteration
    safeguards: Counter[str] = field(default_factory=Counter)

    @property
    def method(self) -> ImputationMethod:
        if self.clustered:
            return "two_level" if isinstance(self.clustered, OfRows) else "cluster_level"
        if self.prior or self.count_model:
            return "compatible"
        if self.conditional.has_levels:
            return "logistic" if self.conditional.level_count == 2 else "multinomial"
        return "residuals" if self.by_residuals else "matching"

    @property
    def values(self) -> Floats:
        """Imputations by gaps."""
        return np.array([drawn.values for drawn in self.last])


@dataclass(frozen=True)
class Imputations:
    specification: Specification
    count: int
    draws: dict[str, Draws]


def impute(
    analysis: Analysis,
    variables: Mapping[str, Variable],
    rows: AnalysisData,
    count: int,
    rng: Generator,
    backend: Backend = NUMPY,
) -> Imputations:
    """`analysis` has its knots placed."""
    specification = Specification(analysis, variables, rows)
    layout, rows = specification.layout, specification.rows
    if not len(specification.incomplete):
        return Imputations(specification, count, {})
    _require_possible(specification, count)
    start = fill_at_random(layout, rows, rows, rng)
    coding = Coding(layout, start)
    precision = prior_precision(coding.matrix(start))
    draws = {name: _prepare(specification, name, precision) for name in layout.direct if np.isnan(rows[name]).any()}
    responses = dict.fromkeys(name for each in draws.values() for name in each.responses)
    models = {name: _response_model(specification, name, precision, backend) for name in responses}
    early, iterations = _early_models(specification, models), analysis.missing.iterations or 1
    for chain in map(np.random.default_rng, rng.integers(2**63, size=count)):
        completion = Completion(coding, rows, fill_at_random(layout, rows, rows, chain))
        for name, each in draws.items():
            each.first.append(completion.rows[name][each.at])
        # Weighted candidates would leave a random start only slowly, so they begin from a plain regression's values.
        for name, each in draws.items() if models else ():
            completion.set(name, each.at, _draw(each, completion, chain).values)
        for iteration in range(iterations):
            current = models | early if iteration < iterations // 2 else models
            likelihoods = {name: model.draw(completion, chain) for name, model in current.items()}
            latest = [_visit(each, likelihoods, completion, chain) for each in draws.values()]
        for each, drawn in zip(draws.values(), latest, strict=True):
            each.last.append(drawn)
    return Imputations(specification, count, draws)


def _require_possible(specification: Specification, count: int) -> None:
    rows = specification.rows
    if empty := [name for name in specification.layout.direct if np.isnan(_measured(specification, name)).all()]:
        message = f"{empty[0]} is missing in every row, so there is nothing to impute it from. Remove it."
        raise FitFailure("nothing observed", message)
    if (cells := len(specification.incomplete) * len(rows.values)) * count > MAX_CELLS:
        raise FitFailure(
            "too many imputations",
            f"{count} imputations of {len(specification.incomplete):,} incomplete rows are too many to hold in memory. "
            f"State at most {MAX_CELLS // cells} under missing.imputations, or use fewer variables.",
        )


def _measured(specification: Specification, name: str) -> Floats:
    """The values to learn from. Whoever lacks an outcome did not fail by an event, so such failures are left out."""
    rows = specification.rows
    if name == specification.analysis.model.outcome and FAILED in rows.position and np.isnan(rows[name]).any():
        return np.where(rows[FAILED], np.nan, rows[name])
    return rows[name]


def _prepare(specification: Specification, name: str, precision: Floats) -> Draws:
    rows, others = specification.rows, specification.other_columns(name)
    gaps, limits, measured = np.isnan(rows[name]), specification.limits(name), _measured(specification, name)
    known = np.flatnonzero(~np.isnan(measured))
    draws = Draws(
        np.flatnonzero(gaps), Conditional(name, rows.replace({name: measured}), known, others, precision, limits)
    )
    is_as_mice = specification.analysis.missing.predictors == "matching"
    draws.conditional.keeps_totals = name in specification.outcomes and not is_as_mice
    if specification.cluster is not None:
        step = clustered_step(specification, draws.conditional, precision)
        return replace(draws, responses=step.responses, clustered=step)
    if responses := specification.responses(name):
        prior = Conditional(name, rows, np.arange(len(rows)), specification.prior_columns(name), precision, limits)
        return replace(draws, responses=responses, prior=prior)
    model = specification.response_model(name) if name in specification.outcomes else None
    if model and specification.is_count(name):
        responses = specification.count_responses(name)
        used = specification.response_columns(name) if responses else specification.count_columns(name)
        weights = None if responses else rows.weights * ~gaps
        return replace(draws, responses=responses, count_model=CountModel(model, rows, used, precision, weights))
    if model and model.response is CONTINUOUS and specification.analysis.missing.outcome != "matching":
        # Residuals would be cut off at a floor or a ceiling, which matching respects.
        exposure, errors = specification.analysis.model.exposure, specification.analysis.model.standard_errors
        arms = exposure if exposure in rows.labels and errors != "model" else None
        return replace(draws, by_residuals=not draws.conditional.piles_up, arms=arms)
    return draws


def _response_model(
    specification: Specification, name: str, precision: Floats, backend: Backend
) -> ResponseModel | TwoLevelModel:
    rows, used = specification.rows, specification.response_columns(name)
    if specification.cluster is not None:
        return two_level_model(specification, name, used, np.arange(len(rows)), precision)
    model = specification.response_model(name)
    if not model:
        return LevelsModel(name, rows, used, precision)
    if model.response is CONTINUOUS:
        is_analysed_so = name in specification.outcomes and specification.outcome_model.response is CONTINUOUS
        return LinearModel(name, used, may_be_skewed=not is_analysed_so)
    return (CountModel if specification.is_count(name) else OutcomeModel)(model, rows, used, precision, None, backend)


def _early_models(specification: Specification, models: Mapping[str, object]) -> dict[str, ResponseModel]:
    """For the first half of a chain, a model of counts without the few greatest that lack a predictor.

    A vast count fixes the slope given its imputed predictor, and that predictor given the slope, so both would stay
    where they began. The other rows must place the slope first.
    """
    rows, name = specification.rows, str(specification.outcome_model.outcome)
    model, whole = models.get(name), rows.complete(analysed_variables(specification.analysis))
    if not (isinstance(model, CountModel) and whole.any()):
        return {}
    beyond = rows[name] > max(rows[name][whole].max(), np.nanquantile(rows[name], 1 - SET_ASIDE))
    return {name: CountModel(model.model, rows, model.used, model.prior, rows.weights * ~beyond)}


def _draw(draws: Draws, completion: Completion, rng: Generator) -> Drawn:
    """From a regression on all the other variables, in the rows that have this one."""
    if draws.clustered:
        return draws.clustered.draw((), completion, draws.at, rng)
    if draws.count_model and not draws.responses:
        return Drawn(draws.count_model.draw_counts(completion, draws.at, 1, rng)[0])
    matrix, values = completion.matrix, completion.rows[draws.conditional.name]
    if draws.by_residuals:
        arm = completion.rows[draws.arms].astype(np.intp) if draws.arms else None
        return draws.conditional.by_residuals(matrix, values, draws.at, arm, rng)
    return draws.conditional.sampler(matrix, values, rng)(matrix.take(draws.at, axis=0), rng)


def _visit(draws: Draws, likelihoods: Mapping[str, DrawnResponse], completion: Completion, rng: Generator) -> Drawn:
    weighing = [likelihoods[name] for name in draws.responses]
    if draws.clustered:
        drawn = draws.clustered.draw(weighing, completion, draws.at, rng)
    elif draws.prior:
        drawn = draw_compatible(draws.prior, weighing, completion, draws.at, rng)
    elif draws.count_model and weighing:
        drawn = draw_count(draws.count_model, weighing, completion, draws.at, rng)
    else:
        drawn = _draw(draws, completion, rng)
    completion.set(draws.conditional.name, draws.at, drawn.values)
    draws.means.append(drawn.values.sum() / len(draws.at))
    if safeguard := (draws.prior and draws.prior.safeguard) or draws.conditional.safeguard:
        draws.safeguards[safeguard] += 1
    return drawn
