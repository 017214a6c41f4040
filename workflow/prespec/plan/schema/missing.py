"""The handling of missing values, and departures from missing at random."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field

from prespec.families.responses import CONTINUOUS
from prespec.plan.passive import imputable_parts, imputed_sources
from prespec.plan.schema.base import Fault, Section, Text
from prespec.plan.schema.effects import has_inference
from prespec.plan.schema.model import parts
from prespec.plan.schema.variables import Variable
from prespec.plan.wording import listed, quoted, suggestion

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan

DEFAULTS = {"imputations": 50, "iterations": 10, "resample_imputations": 5}


def modelled_variables(analysis: Analysis) -> tuple[str, ...]:
    """The model's variables that can be imputed."""
    model = analysis.model
    return tuple(dict.fromkeys(filter(None, (*predictor_variables(analysis), model.outcome, model.person_time))))


def predictor_variables(analysis: Analysis) -> tuple[str, ...]:
    summarised = (name for components in analysis.components.values() for name in components.variables)
    return tuple(
        name for name in dict.fromkeys((*analysis.model.predictors, *summarised)) if name not in analysis.scores
    )


def analysed_variables(analysis: Analysis) -> tuple[str, ...]:
    """Those whose imputed values the analysis uses: the model's, and the subgroups'."""
    subgroups = analysis.effects.subgroups if analysis.effects else ()
    return tuple(dict.fromkeys((*modelled_variables(analysis), *subgroups)))


def imputation_variables(
    analysis: Analysis, variables: Mapping[str, Variable], complete: Collection[str] = ()
) -> tuple[str, ...]:
    """All that the imputation holds. A composite brings its parts, unless it is among those known to be `complete`."""
    named = (*analysed_variables(analysis), *analysis.missing.auxiliary)
    event = analysis.model.outcome if analysis.model.response.is_censored else None
    open_to_gaps = (name for name in named if name != event and name not in complete)
    return tuple(dict.fromkeys((*named, *(part for name in open_to_gaps for part in imputable_parts(name, variables)))))


def bearing_variables(analysis: Analysis, variables: Mapping[str, Variable]) -> frozenset[str]:
    """The directly imputed variables that reach the analysis. Any others only help to impute them."""
    held = imputation_variables(analysis, variables)
    return frozenset().union(*(imputed_sources(name, held, variables) for name in analysed_variables(analysis)))


class Departure(Section):
    """Which imputed values are moved away from what missing at random implies."""

    variable: Text | None = None
    """A continuous or binary variable; the default is the outcome."""
    arm: Text | None = None
    """The label of one level of the exposure. By default, rows in every arm are shifted."""

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        return self.model_copy(update={"variable": self.variable or analysis.model.outcome})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        yield from (Fault(("variable",), message) for message in self._variable_faults(plan, analysis))
        exposure = analysis.model.exposure
        labels = plan.variables[exposure].labels if exposure in plan.variables else ()
        if self.arm and not labels:
            yield Fault(("arm",), "arm is a level of the exposure. Name a model.exposure with levels, or remove arm.")
        elif self.arm and self.arm not in labels:
            hint = suggestion(self.arm, labels, "Its levels are")
            yield Fault(("arm",), f"{quoted(self.arm)} is not a level of {exposure}.{hint}")

    def _variable_faults(self, plan: Plan, analysis: Analysis) -> Iterator[str]:
        model, held = analysis.model, imputation_variables(analysis, plan.variables)
        name = self.variable or str(model.outcome)
        bearing = sorted(bearing_variables(analysis, plan.variables))
        if model.response.is_censored and name in (model.outcome, model.time):
            label = model.type.words.label
            yield f"A {label} model’s event and follow-up are never imputed. Name a covariate as `variable`."
        elif name in held and name not in (sources := imputed_sources(name, held, plan.variables)):
            yield f"{name} is recomputed from {listed(sorted(sources))}. Shift one of those instead."
        elif name not in bearing:
            hint = suggestion(name, bearing, "It uses")
            yield f"The model does not use {name}, so a shift would change nothing.{hint}"
        elif name == model.time or plan.variables[name].type not in ("continuous", "binary"):
            kind = "person-time" if name == model.time else f"a {plan.variables[name].type} variable"
            yield f"{name} is {kind}, which cannot be shifted. Name a continuous or binary `variable`."
        elif name == model.outcome and plan.variables[name].type == "continuous" and model.response is not CONTINUOUS:
            yield f"A shift could take {name} below zero, which this model does not allow. Name another `variable`."


class Shift(Departure):
    by: float
    """Added to each imputed value; for a binary variable, to the log odds of its second level."""


class TippingPoint(Departure):
    to: float
    """The largest shift to try, with its sign: in the variable's unit, or for a binary variable in log odds."""
    steps: int = Field(10, ge=2, le=50)
    """The number of equal steps from no shift to the largest."""

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if analysis.missing.method != "impute":
            yield Fault((), "A tipping point shifts imputed values. State `missing: {method: impute}`, or remove it.")
        elif not (analysis.model.exposure and has_inference(analysis)):
            yield Fault((), "A tipping point needs model.exposure, and a model with no penalty or averaging.")
        elif not self.to:
            yield Fault(("to",), "The shifts run from 0 to this value, so it cannot be 0.")
        else:
            yield from super().faults(plan, analysis)


class Missing(Section):
    method: Literal["complete_case", "impute"] = "complete_case"
    """Leave out incomplete rows, or keep them by multiple imputation with chained equations."""
    imputations: int | None = Field(None, ge=2, le=1000)
    """The number of completed data sets (50)."""
    iterations: int | None = Field(None, ge=1, le=200)
    """How often each chain cycles through the incomplete variables (10)."""
    resample_imputations: int | None = Field(None, ge=2, le=1000)
    """The number of completed data sets within each resample or fold (5)."""
    auxiliary: tuple[str, ...] = Field((), max_length=500)
    """Variables outside the model that help to predict the missing values."""
    predictors: Literal["compatible", "matching"] | None = None
    """Plain terms are imputed by the model's likelihood (compatible), or by matching, as in mice."""
    outcome: Literal["residuals", "matching"] | None = None
    """A continuous outcome is imputed as its prediction plus a residual, or by matching, as in mice."""
    shift: Shift | None = None
    """Moves one variable's imputed values by a fixed amount (a delta adjustment)."""

    def variables_used(self) -> tuple[str, ...]:
        return self.auxiliary

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        if self.method != "impute":
            return self
        counts = {key: getattr(self, key) or default for key, default in DEFAULTS.items()}
        if not self.resample_imputations:
            counts["resample_imputations"] = min(counts["resample_imputations"], counts["imputations"])
        shift = self.shift and self.shift.resolved(plan, analysis)
        methods = {"predictors": self.predictors or "compatible", "outcome": self.outcome or "residuals"}
        return self.model_copy(update=counts | methods | {"shift": shift})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if self.method != "impute":
            for key in (key for key, value in self if value and key != "method"):
                yield Fault((key,), f"{key} applies only to imputation. Add `method: impute`, or remove it.", True)
            return
        yield from self._auxiliary_faults(plan, analysis)
        for what, why, instead in _conflicts(analysis):
            yield Fault(
                ("method",), f"Imputation cannot be combined with {what}: {why}. {instead}, or use complete_case."
            )
        if self.shift and analysis.validation:
            message = "A shift cannot be validated: new rows give no evidence on values that are never seen."
            yield Fault(("shift",), f"{message} Put the shift in a variation under `analyses`.")
        elif self.shift:
            yield from (fault.under("shift") for fault in self.shift.faults(plan, analysis))

    def _auxiliary_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        for at, name in enumerate(self.auxiliary):
            if name in analysis.scores:
                yield Fault(("auxiliary", at), f"{name} is a score, whose variables are used already. Remove it.")
            elif (kind := plan.variables[name].type) in ("text", "date"):
                advice = "Declare it categorical, with its levels" if kind == "text" else "Derive a duration from it"
                yield Fault(("auxiliary", at), f"{name} is a {kind} variable, so it cannot predict. {advice}.")


def _conflicts(analysis: Analysis) -> Iterator[tuple[str, str, str]]:
    """What cannot be done right after imputation: what it is, why not, and what to do instead."""
    model = analysis.model
    if model.cluster:
        why = "the chained equations take rows to be independent, so the errors would be too small"
        yield "model.cluster", why, "Make the clusters a term or strata"
    if model.on_separation == "firth":
        yield "on_separation: firth", "Rubin’s rules cannot pool profile intervals", "State `on_separation: stop`"
    bent = {*model.shape, *(name for term in model.terms if ":" in term for name in parts(term))}
    if scores := [score for score in analysis.scores if score in bent]:
        why = "scores are learnt after imputation, which would flatten it"
        yield f"a product or curve of {scores[0]}", why, "Use the score as a plain term"
    candidates = analysis.averaging.candidates if analysis.averaging else ()
    for selection in filter(None, (analysis.selection, *(candidate.selection for candidate in candidates))):
        if selection.method == "best_subsets":
            yield "best_subsets", "its bounds do not hold for a pooled criterion", "Select by stepwise"
        if selection.probes:
            yield "selection.probes", "a complete probe is no yardstick for an imputed variable", "Remove probes"
        if selection.holdout:
            yield "selection.holdout", "imputation would carry the held-out outcomes into the search", "Remove holdout"
