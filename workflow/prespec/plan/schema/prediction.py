"""Penalties, shrinkage, components and model averaging."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field

from prespec.families import family_names
from prespec.families.responses import CONTINUOUS
from prespec.plan.schema.base import Fault, Folds, Identifier, Resamples, Section
from prespec.plan.schema.model import KnotCount, parts
from prespec.plan.schema.selection import Selection
from prespec.plan.terms import coefficient_count
from prespec.plan.wording import listed, quoted, suggestion

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan

MAX_PENALISED_COLUMNS = 2000
_PENALISABLE = family_names(lambda each: each.penalisable)

Mix = Annotated[float, Field(ge=0, le=1)]


def _unsuited_family(what: str, analysis: Analysis) -> Iterator[Fault]:
    if not analysis.model.type.penalisable:
        advice = "Remove it; `shrinkage` works for every family."
        yield Fault((), f"{what} is for {listed(_PENALISABLE)} models, not {analysis.model.family}. {advice}", True)


def _clashes(key: str, other: str, reason: str, analysis: Analysis) -> Iterator[Fault]:
    if getattr(analysis, other):
        advice = f"Remove one; a variation does that with `{other}: null` or `{key}: null`."
        yield Fault((), f"`{key}` cannot be combined with `{other}`: {reason}. {advice}")


def _not_terms(key: str, stated: tuple[str, ...], analysis: Analysis) -> Iterator[Fault]:
    terms = analysis.model.all_terms
    for at, term in enumerate(stated):
        if term not in terms:
            hint = suggestion(term, terms, "The terms are")
            yield Fault((key, at), f"{quoted(term)} is not one of the model's terms. List it there too.{hint}")


class Penalty(Section):
    """Ridge, lasso or elastic net, by glmnet's conventions."""

    mix: Mix | Annotated[tuple[Mix, ...], Field(min_length=1, max_length=21)] = 1
    """1 is the lasso and 0 is ridge (glmnet's alpha). Cross-validation chooses from a list."""
    lambda_: Literal["min", "1se"] | Annotated[float, Field(gt=0)] = Field("min", alias="lambda")
    """The size of the penalty: that with the least cross-validated deviance, the largest within one standard error of
    it, or a number."""
    folds: Folds | Annotated[str, Field(pattern=r"^[^\d+.-]")] | None = Field(None, union_mode="left_to_right")
    """For choosing lambda: a count of random folds (10), or a variable that names each row's fold."""
    force: tuple[str, ...] = ()
    """Terms that are not penalised. The exposure never is."""

    @property
    def mixes(self) -> tuple[float, ...]:
        return self.mix if isinstance(self.mix, tuple) else (self.mix,)

    @property
    def is_tuned(self) -> bool:
        return isinstance(self.lambda_, str)

    def unpenalised(self, analysis: Analysis) -> tuple[str, ...]:
        return tuple(term for term in analysis.model.all_terms if term in (*self.force, analysis.model.exposure))

    def variables_used(self) -> tuple[str, ...]:
        return (self.folds,) if isinstance(self.folds, str) else ()

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        return self.model_copy(update={"folds": self.folds or 10}) if self.is_tuned else self

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        yield from _unsuited_family("A penalty", analysis)
        yield from _clashes("penalty", "selection", "each is a way of choosing the model", analysis)
        yield from _not_terms("force", self.force, analysis)
        if len(set(self.mixes)) < len(self.mixes):
            yield Fault(("mix",), "A mix is listed twice. Remove the repeat.")
        if not self.is_tuned and len(self.mixes) > 1:
            yield Fault(("mix",), "A lambda means something different at each mix. State one mix, or `lambda: min`.")
        if not self.is_tuned and self.folds:
            yield Fault(("folds",), "With a number for lambda, nothing is cross-validated. Remove `folds`.", True)
        if self.folds in analysis.model.predictors or self.folds == (analysis.model.outcome or ""):
            yield Fault(("folds",), f"{self.folds} is in the model, so it cannot name the folds. Use another variable.")
        if plan.data:
            yield from self._size_faults(plan, analysis)

    def _size_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        model = analysis.model
        if len(self.unpenalised(analysis)) == len(model.all_terms):
            message = "No term is left to penalise, since forced terms and the exposure are not. Add one, or remove it."
            yield Fault((), message, True)
        if (columns := coefficient_count(model, plan.variables)) > MAX_PENALISED_COLUMNS:
            limit = f"a penalised model may have {MAX_PENALISED_COLUMNS:,}"
            yield Fault((), f"The terms have {columns:,} coefficients, and {limit}. Remove some, or use `components`.")


class Shrinkage(Section):
    """Multiplies every slope by the calibration slope that the bootstrap expects in new data."""

    resamples: Resamples = 200
    """Each repeats the whole fit, with any selection."""

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        yield from _clashes("shrinkage", "penalty", "the slopes would be shrunk twice", analysis)
        if analysis.selection and analysis.selection.holdout:
            yield Fault((), "Slopes estimated on a holdout owe nothing to the selection. Remove it, or `shrinkage`.")
        if plan.data and not analysis.model.all_terms:
            yield Fault((), "The model has no slopes to shrink. List some terms, or remove `shrinkage`.", True)


class Components(Section):
    """Scores named <name>1, <name>2, ..., which `model.terms` may list; <name> is this section's key."""

    method: Literal["principal", "factor"] = "principal"
    """Principal components of the correlations, or maximum-likelihood factors with varimax rotation."""
    variables: tuple[str, ...] = Field(min_length=2, max_length=2000)
    """Continuous, count or binary variables."""
    keep: int = Field(1, ge=1, le=100)
    """How many scores there are."""

    def variables_used(self) -> tuple[str, ...]:
        return self.variables

    def scores(self, name: str) -> tuple[str, ...]:
        return tuple(f"{name}{index + 1}" for index in range(self.keep))

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        for at, name in enumerate(self.variables):
            if problem := self._unsuited(name, at, plan, analysis):
                yield Fault(("variables", at), f"{name} {problem}. Remove it from the list.")
        count = len(self.variables)
        # Beyond this, a factor model has more parameters than there are correlations.
        factors = max(kept for kept in range(count) if (count - kept) ** 2 >= count + kept)
        if self.keep > (most := factors if self.method == "factor" else count):
            noun = "factors" if self.method == "factor" else "components"
            yield Fault(("keep",), f"{count} variables have at most {most} {noun}. Keep fewer, or list more variables.")
        yield from self._score_faults(plan, analysis)

    def _unsuited(self, name: str, at: int, plan: Plan, analysis: Analysis) -> str | None:
        if name in self.variables[:at]:
            return "is listed twice"
        if name in (analysis.model.outcome, analysis.model.time):
            return "is part of the outcome, which would then predict itself"
        if name not in plan.variables:
            return "is itself a score"
        kind = plan.variables[name].type
        return None if kind in ("continuous", "count", "binary") else f"is {kind}, and components need numbers"

    def _score_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        name = next(name for name, section in analysis.components.items() if section is self)
        scores, uses = self.scores(name), Counter((*plan.variables, *analysis.scores))
        if not name.isidentifier():
            yield Fault((), f"{quoted(name)} cannot begin the scores' names. Use letters, digits and underscores.")
        elif taken := [score for score in scores if uses[score] > 1]:
            yield Fault((), f"A score would be named {taken[0]}, and that name is taken. Rename these components.")
        elif misused := [score for score in scores if score in _fixed_roles(analysis)]:
            yield Fault((), f"{misused[0]} is learnt with the model, so it can only be a term or the exposure.")
        elif not set(scores) & set(analysis.model.predictors):
            yield Fault((), f"No term uses these components. List {listed(scores, 'or')} under `model.terms`.", True)


def _fixed_roles(analysis: Analysis) -> tuple[str | int | None, ...]:
    """The variables whose values are needed before anything is learnt."""
    model = analysis.model
    return model.outcome, model.time, model.cluster, *model.strata, analysis.penalty.folds if analysis.penalty else None


_OPTIONS = {"selection": "regression", "penalty": "penalised", "knots": "additive", "trees": "forest", "leaf": "forest"}
_METHOD_FAMILIES = {
    "forest": family_names(lambda each: each.penalisable and each.response.has_mean),
    "discriminant": family_names(lambda each: each.penalisable and each.measure == "odds_ratio"),
}


class Candidate(Section):
    """One of the models that are averaged."""

    id: Identifier
    """Its name in the report."""
    method: Literal["regression", "penalised", "additive", "forest", "discriminant"]
    """An additive model has a spline for each continuous term. Discriminant analysis is linear."""
    terms: tuple[str, ...] | None = None
    """Some of the model's terms. By default all; for an additive model or a forest, all but the products."""
    selection: Selection | None = None
    """For a regression."""
    penalty: Penalty | None = None
    """For a penalised model; the default is the lasso, with lambda cross-validated."""
    knots: KnotCount | None = None
    """For an additive model: of each spline that `model.shape` does not state (4)."""
    trees: int | None = Field(None, ge=10, le=5000)
    """For a forest (200)."""
    leaf: int | None = Field(None, ge=1, le=100_000)
    """For a forest: the fewest rows in a leaf (5 for a linear model, otherwise 10)."""

    def alone(self, analysis: Analysis) -> Analysis:
        """The analysis that would fit this candidate by itself."""
        own = self._terms(analysis)
        terms = tuple(term for term in analysis.model.terms if term in own)
        used = {name for term in (*terms, analysis.model.exposure or "") for name in parts(term)}
        shape = {name: shape for name, shape in analysis.model.shape.items() if name in used}
        model = analysis.model.model_copy(update={"terms": terms, "shape": shape})
        method = {"model": model, "selection": self.selection, "penalty": self.penalty, "averaging": None}
        return analysis.model_copy(update=method)

    def _terms(self, analysis: Analysis) -> tuple[str, ...]:
        if self.terms is not None:
            return self.terms
        return tuple(term for term in analysis.model.terms if ":" not in term or not self._has_no_products)

    @property
    def _has_no_products(self) -> bool:
        return self.method in ("additive", "forest")

    def _with_defaults(self, analysis: Analysis) -> Self:
        leaf = 5 if analysis.model.response is CONTINUOUS else 10
        defaults = {"penalty": Penalty.model_validate({}), "knots": 4, "trees": 200, "leaf": leaf}
        own = {key: getattr(self, key) or value for key, value in defaults.items() if _OPTIONS[key] == self.method}
        return self.model_copy(update=own)

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        filled = self._with_defaults(analysis)
        alone = filled.alone(analysis)
        nested = {key: section.resolved(plan, alone) for key, section in filled if isinstance(section, Section)}
        return filled.model_copy(update=nested)

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        families = _METHOD_FAMILIES.get(self.method, _PENALISABLE)
        if analysis.model.family not in families:
            message = f"The method {self.method} is for {listed(families)} models. Remove this candidate."
            yield Fault(("method",), message)
        misplaced = [key for key, method in _OPTIONS.items() if getattr(self, key) and method != self.method]
        for key in misplaced:
            yield Fault((key,), f"`{key}` is for the method {_OPTIONS[key]}, not {self.method}. Remove it.")
        yield from self._term_faults(plan, analysis)
        if self.penalty and self.penalty.variables_used():
            yield Fault(("penalty", "folds"), "A candidate's folds are drawn at random. State how many.")
        elif not misplaced:
            filled = self._with_defaults(analysis)
            for key, section in filled:
                if isinstance(section, Section):
                    nested = section.faults(plan, filled.alone(analysis))
                    yield from (Fault((key, *fault.at), fault.message) for fault in nested)

    def _term_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        yield from _not_terms("terms", self.terms or (), analysis)
        for at, term in enumerate(self.terms or ()):
            if ":" in term and self._has_no_products:
                yield Fault(("terms", at), f"The method {self.method} takes no products. Remove {term}.")
        if plan.data and self.method != "regression" and not self.alone(analysis).model.all_terms:
            yield Fault(("terms",), f"The method {self.method} needs at least one term. List some.")


class Averaging(Section):
    """A weighted average of several models' predictions."""

    candidates: tuple[Candidate, ...] = Field(min_length=2, max_length=30)
    """The models to average."""
    weights: Literal["equal", "aic", "bic", "stacking"] = "equal"
    """BIC weights approximate posterior probabilities. Stacking weights minimise the cross-validated deviance."""
    folds: Folds | None = None
    """For stacking (10)."""

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        candidates = tuple(candidate.resolved(plan, analysis) for candidate in self.candidates)
        folds = (self.folds or 10) if self.weights == "stacking" else None
        return self.model_copy(update={"candidates": candidates, "folds": folds})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if not analysis.model.type.penalisable:
            yield from _unsuited_family("Averaging", analysis)
            return
        for other in ("selection", "penalty"):
            yield from _clashes("averaging", other, "each candidate states its own", analysis)
        yield from _clashes("averaging", "shrinkage", "an average has no one set of slopes to shrink", analysis)
        if self.folds and self.weights != "stacking":
            yield Fault(("folds",), "Only stacking weights are cross-validated. Remove `folds`.", True)
        for at, candidate in enumerate(self.candidates):
            yield from (fault.under("candidates", at) for fault in candidate.faults(plan, analysis))
            if candidate.id in (other.id for other in self.candidates[:at]):
                yield Fault(("candidates", at, "id"), f"Two candidates are named {candidate.id}. Rename one.")
            if self.weights in ("aic", "bic") and (reason := _without_criterion(candidate)):
                message = f"{self.weights.upper()} is not defined for {candidate.id}, which {reason}."
                yield Fault(("weights",), f"{message} Use stacking or equal weights, or remove that candidate.")


def _without_criterion(candidate: Candidate) -> str | None:
    if candidate.selection and candidate.selection.holdout:
        return "is estimated on other rows than the rest"
    return None if candidate.method in ("regression", "additive") else "is not fitted by maximum likelihood"
