"""Variable selection and its stability."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from prespec.plan.schema.base import Fault, Resamples, Section, Share
from prespec.plan.schema.model import Model, parts
from prespec.plan.wording import listed, suggestion

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan

LINEAR_CRITERIA = ("cp", "adj_r2", "predicted_r2")
# The most terms that best subsets may choose among. The work can double with each.
MAX_SUBSET_TERMS = {"least_squares": 40, "predicted_r2": 15, "other": 20}

# The options that each method takes, with their defaults; the first three take these only when they select by p.
DEFAULTS: dict[str, dict[str, Any]] = {
    "forward": {"test": "lr", "enter": 0.15},
    "backward": {"test": "lr", "stay": 0.15},
    "stepwise": {"test": "lr", "enter": 0.15, "stay": 0.15},
    "two_round": {"test": "lr", "stay": 0.15},
    "purposeful": {"test": "lr", "screen": 0.25, "stay": 0.10, "change": 0.15, "enter": 0.15},
    "change_in_estimate": {"test": "lr", "stay": 0.20, "change": 0.10},
    "best_subsets": {"best": 2},
}
STEPWISE = ("forward", "backward", "stepwise")


class Selection(Section):
    method: Literal["forward", "backward", "stepwise", "two_round", "purposeful", "change_in_estimate", "best_subsets"]
    """The rule that chooses among the model's terms."""
    criterion: Literal["aic", "bic", "p", "cp", "adj_r2", "predicted_r2"] | None = None
    """Defaults to aic, or to p where a test or a level is stated. The last three are for linear best subsets."""
    test: Literal["lr", "wald", "score_wald"] | None = None
    """Likelihood ratio (default), Wald, or score to enter and Wald to leave. Linear models use F."""
    enter: Share | None = None
    """A term enters when its p-value is below this."""
    stay: Share | None = None
    """A term leaves when its p-value is above this."""
    force: tuple[str, ...] = ()
    """Terms that are in every model."""
    start: Literal["empty", "full"] | None = None
    """Where a stepwise search begins: with the forced terms alone (default), or with every term."""
    screen: Share | None = None
    """Purposeful selection begins with the terms whose own p-value is below this."""
    change: float | None = Field(None, gt=0, le=10)
    """The relative change in a coefficient that marks a confounder: 0.1 is 10%."""
    exposure: Literal["forced", "after"] | None = None
    """Whether the exposure is in every model (default), or is added once the others have been chosen without it."""
    probes: int | None = Field(None, ge=1, le=1000)
    """This many noise variables join the candidates, and the search stops when one would enter."""
    holdout: Share | None = None
    """The share of rows set aside from the selection, on which alone the chosen model is estimated and tested."""
    best: int | None = Field(None, ge=1, le=10)
    """How many models of each size best subsets shows."""

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        defaults = {key: value for key, value in self._options(analysis.model).items() if getattr(self, key) is None}
        return self.model_copy(update=defaults | {"force": self._forced(analysis.model)})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        model = analysis.model
        yield from self._inapplicable(model)
        yield from self._exposure_faults(model)
        for at, term in enumerate(self.force):
            if model.all_terms and not _spelt(term, model):
                hint = suggestion(term, model.all_terms, "The terms are")
                yield Fault(("force", at), f"{term} is forced, but is not a term. Add it to model.terms.{hint}")
        if model.on_separation == "firth" and self._needs_estimates:
            yield Fault(
                ("method",),
                "This selection compares estimates, which are infinite under separation, so it cannot be combined with "
                "on_separation: firth. Select by aic, bic or likelihood-ratio tests, or remove on_separation.",
            )
        if self.method == "best_subsets":
            yield from self._size_faults(plan, analysis)

    def allows_for_clusters(self, model: Model) -> bool:
        """Whether terms are judged by cluster-robust tests, whatever `test` says."""
        return self.criterion == "p" and model.cluster_errors == "cr2"

    @property
    def _needs_estimates(self) -> bool:
        return self.method in ("purposeful", "change_in_estimate") or self.test in ("wald", "score_wald")

    def _criteria(self, model: Model) -> tuple[str, ...]:
        """Those that the method can use, the default first."""
        if self.method == "best_subsets":
            return ("aic", "bic", *(LINEAR_CRITERIA if model.type.least_squares else ()))
        if self.method not in STEPWISE:
            return ("p",)
        return ("p", "aic", "bic") if self.test or self.enter or self.stay else ("aic", "bic", "p")

    def _options(self, model: Model) -> dict[str, Any]:
        """The options that apply, with their defaults."""
        criterion = self.criterion or self._criteria(model)[0]
        options = {"criterion": criterion, "force": (), "holdout": None}
        if self.method not in STEPWISE or criterion == "p":
            options |= DEFAULTS[self.method]
        if self.method == "stepwise":
            options["start"] = "empty"
        if self.method == "forward" or (self.method == "stepwise" and self.start != "full"):
            options["probes"] = None
        return options | ({"exposure": "forced"} if model.exposure else {})

    def _inapplicable(self, model: Model) -> Iterator[Fault]:
        criteria, options = self._criteria(model), self._options(model)
        if options["criterion"] not in criteria:
            message = f"{self.method} selection in a {model.family} model cannot use {self.criterion}."
            yield Fault(("criterion",), f"{message} Use {' or '.join(criteria)}.", inapplicable=True)
            return
        implied = {"method": self.method, "start": {"forward": "empty", "backward": "full"}.get(self.method)}
        for key, value in self:
            if key not in options and value not in (None, implied.get(key)):
                message = f"{key} does not apply to this {self.method} selection by {options['criterion']}, which takes"
                yield Fault((key,), f"{message} {listed(list(options))}. Remove it.", inapplicable=True)

    def _exposure_faults(self, model: Model) -> Iterator[Fault]:
        if self.method == "change_in_estimate" and not model.exposure:
            yield Fault(("method",), "change_in_estimate watches the exposure's coefficient. State model.exposure.")
        if self.exposure != "after" or not model.exposure:
            return
        products = [term for term in model.terms if model.exposure in parts(term) and term != model.exposure]
        if self.method == "change_in_estimate":
            message = "change_in_estimate needs the exposure in every model. Remove exposure: after."
            yield Fault(("exposure",), message, inapplicable=True)
        elif model.exposure in self.force:
            yield Fault(("force",), f"exposure: after selects without {model.exposure}. Remove it from force.")
        elif products:
            yield Fault(
                ("exposure",),
                f"exposure: after selects without {model.exposure}, so {listed(products)} could never enter. "
                "Remove the product, or use exposure: forced.",
            )

    def _size_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        model = analysis.model
        free = len(set(model.all_terms) - {model.exposure, *self._forced(model)})
        simulated = [scenario.predictors for scenario in plan.simulation.scenarios] if plan.simulation else []
        kind = "other"
        if model.type.least_squares:
            kind = "predicted_r2" if self.criterion == "predicted_r2" else "least_squares"
        if (count := max([free, *simulated])) > MAX_SUBSET_TERMS[kind]:
            by = " by predicted_r2" if kind == "predicted_r2" else ""
            yield Fault(
                ("method",),
                f"Best subsets of {count} terms is too large a search to finish: the limit for a {model.family} "
                f"model{by} is {MAX_SUBSET_TERMS[kind]}. Force or remove some terms, or use stepwise.",
            )

    def _forced(self, model: Model) -> tuple[str, ...]:
        return tuple(dict.fromkeys(_spelt(term, model) or term for term in self.force))


def _spelt(term: str, model: Model) -> str | None:
    """The model's own spelling of a term, since a:b and b:a are one product."""
    return next((own for own in model.all_terms if set(parts(own)) == set(parts(term))), None)


class Stability(Section):
    resamples: Resamples = 200
    """The whole selection is repeated in this many bootstrap resamples, and in as many half-samples."""

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if not (analysis.selection or analysis.penalty):
            message = "stability repeats a choice of terms, and this analysis makes none. Add selection or penalty"
            yield Fault((), f"{message}, or remove stability.", inapplicable=True)
