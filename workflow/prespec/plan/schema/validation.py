"""Validation of a prediction model, and the sample size that developing one needs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from prespec.families import FAMILIES, family_labels
from prespec.families.model_type import ModelType
from prespec.families.responses import ResponseType
from prespec.plan.schema.base import MAX_RESAMPLES, Fault, Folds, Resamples, Section, Share
from prespec.plan.schema.effects import has_inference
from prespec.plan.schema.model import FamilyName
from prespec.plan.wording import listed, quoted

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan

Positive = Annotated[float, Field(ge=1e-12, le=1e12)]

WITHOUT_HORIZON = ("c_index", "r2", "calibration_slope")

MAX_CENTRES = 200
CROSS_VALIDATE = "Use `cross_validation: {folds: 10, repeats: 5}` instead."
FOREST_BOOTSTRAP = f"A forest remembers its rows, so the bootstrap would flatter it, even on noise. {CROSS_VALIDATE}"


def net_benefit_name(threshold: float) -> str:
    return f"net_benefit[{threshold!r}]"


def has_forest(analysis: Analysis) -> bool:
    return bool(analysis.averaging and any(each.method == "forest" for each in analysis.averaging.candidates))


def recalibrates_r2(analysis: Analysis) -> bool:
    """Whether the bootstrap takes Nagelkerke's R² as rms::validate does. That would undo any planned shrinkage."""
    return analysis.model.response.predicts_probabilities and has_inference(analysis)


class CrossValidation(Section):
    folds: Folds = 10
    """With as many folds as rows, or more, each row is left out in turn."""
    repeats: int = Field(1, ge=1, le=1000)
    """How often the rows are divided afresh."""


class Validation(Section):
    bootstrap: Resamples | None = None
    """Corrects performance for optimism, with this many resamples."""
    cross_validation: CrossValidation | None = None
    """Scores each fold with a model developed on the others."""
    split: Share | None = None
    """Holds out this share of the rows, at random, to score a model developed on the rest."""
    leave_out: str | None = None
    """The variable that names each row's centre: every centre is scored with a model developed on the others."""
    pooling: Literal["combined", "random_effects"] = "combined"
    """For leave_out: the centres' rows are scored together, or their results pooled, which needs large centres."""
    intervals: Literal["adjusted", "wald"] = "adjusted"
    """Wald's match R's pROC, survival and rms more closely, and are too narrow in small samples."""
    horizon: Positive | None = None
    """For Cox models, the time at which risks are predicted, in the units of model.time."""
    thresholds: tuple[Share, ...] = Field((), max_length=10)
    """The risks at which someone would act; net benefit is reported at each."""
    subgroups: tuple[str, ...] = Field((), max_length=10)
    """Binary or categorical variables, in each level of which external performance is reported."""
    recalibrate: bool = False
    """Also refits the intercept and slope in each external data set, and reports that model apart."""

    def metrics(self, family: FamilyName) -> tuple[str, ...]:
        response = FAMILIES[family].response
        if response.is_censored and self.horizon is None:
            return WITHOUT_HORIZON
        return (*response.metrics, *map(net_benefit_name, self.thresholds))

    @property
    def is_wald(self) -> bool:
        return self.intervals == "wald"

    def has_interval(self, metric: str, family: FamilyName) -> bool:
        return self.is_wald or metric not in FAMILIES[family].metrics_without_interval

    def variables_used(self) -> tuple[str, ...]:
        return (self.leave_out, *self.subgroups) if self.leave_out else self.subgroups

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if not plan.data:
            yield Fault((), "Validation needs data. Add a data set, or remove this section.", inapplicable=True)
            return
        if (folding := self.cross_validation) and folding.folds * folding.repeats > MAX_RESAMPLES:
            yield Fault(("cross_validation",), f"Folds times repeats may be at most {MAX_RESAMPLES:,}. Lower one.")
        for key in ("thresholds", "subgroups"):
            if len(set(getattr(self, key))) < len(getattr(self, key)):
                yield Fault((key,), f"One of the {key} is listed twice. Remove the repeat.")
        if self.bootstrap and has_forest(analysis):
            yield Fault(("bootstrap",), FOREST_BOOTSTRAP)
        yield from self._risk_faults(analysis.model.type)
        yield from self._centre_faults(plan, analysis)
        yield from self._external_faults(plan, analysis)

    def _risk_faults(self, model_type: ModelType) -> Iterator[Fault]:
        response = model_type.response
        if self.horizon and not response.is_censored:
            families = listed(family_labels(lambda each: each.response.is_censored))
            yield Fault(("horizon",), f"A horizon applies only to {families} models. Remove it.", inapplicable=True)
        if self.thresholds and response.predicts != "risk":
            families = listed(family_labels(lambda each: each.response.predicts == "risk"))
            message = f"Thresholds are risks, so they apply only to {families} models. Remove them."
            yield Fault(("thresholds",), message, inapplicable=True)
        elif self.thresholds and response.is_censored and not self.horizon:
            message = f"A {model_type.words.label} model's risk is a risk by some time. Add validation.horizon."
            yield Fault(("thresholds",), message)

    def _centre_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if not self.leave_out:
            return
        model, name = analysis.model, quoted(self.leave_out)
        centre = plan.variables_of(str(plan.development)).get(self.leave_out)
        if self.leave_out in (model.outcome, model.time, *model.predictors, *model.strata):
            message = f"{name} is in the model, which then cannot predict for a centre that it has not seen."
            yield Fault(("leave_out",), f"{message} Take it out of the model, or leave out another variable.")
        elif not centre or centre.type in ("continuous", "date"):
            yield Fault(("leave_out",), f"{name} does not name centres. Give a categorical, text or count variable.")

    def _external_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        for key in ("subgroups", "recalibrate"):
            if getattr(self, key) and not plan.external:
                message = f"{key} applies to external validation. Add a data set with role: external, or remove it."
                yield Fault((key,), message, inapplicable=True)
        for at, name in enumerate(self.subgroups):
            declared = (plan.variables_of(data_set).get(name) for data_set in plan.external)
            if name == analysis.model.outcome:
                yield Fault(("subgroups", at), "The outcome cannot define subgroups. Remove it from the list.")
            elif any(variable and variable.type not in ("binary", "categorical") for variable in declared):
                message = f"{quoted(name)} has no levels. Derive a binary or categorical variable from it with `from`."
                yield Fault(("subgroups", at), message)


_COHORT = 10_000  # pmsampsize counts whole events in a cohort of this size


class SampleSize(Section):
    """Riley's minimum sample size for developing the primary model."""

    r2: float = Field(ge=1e-6, lt=1)
    """The R² expected in new data: Cox and Snell's for logistic and Cox models, the adjusted one for linear."""
    parameters: int | None = Field(None, ge=1, le=100_000)
    """The number of candidate slopes; counted from the model unless given."""
    shrinkage: float = Field(0.9, ge=0.5, le=0.999)
    """The least acceptable expected calibration slope."""
    prevalence: Share | None = None
    """For logistic models, the expected share with the event."""
    intercept: float | None = None
    """For linear models, the outcome's expected mean."""
    sd: Positive | None = None
    """For linear models, the outcome's expected standard deviation."""
    rate: Positive | None = None
    """For Cox models, the expected events per unit of person-time."""
    timepoint: Positive | None = None
    """For Cox models, the time at which risks will be predicted."""
    mean_follow_up: Positive | None = None
    """For Cox models, the expected mean follow-up, in the same unit of time."""

    @property
    def events_per_row(self) -> float | None:
        return self.rate * self.mean_follow_up if self.rate and self.mean_follow_up else self.prevalence

    @property
    def max_r2(self) -> float:
        """The greatest R² that this outcome allows, from the likelihood of a model with no terms."""
        if share := self.prevalence:
            return -math.expm1(2 * (share * math.log(share) + (1 - share) * math.log1p(-share)))
        if self.rate and self.mean_follow_up:
            share = math.ceil(self.rate * (self.mean_follow_up * _COHORT)) / _COHORT
            return -math.expm1(2 * share * (math.log(share) - 1))
        return 1.0

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        family, response = analysis.model.family, analysis.model.response
        if not response.sample_size_keys:
            families = listed(family_labels(lambda each: each.response.sample_size_keys))
            yield Fault((), f"Riley's criteria cover {families} models only. Remove this section.")
            return
        faults = []
        for key in self.model_dump(exclude_none=True):
            others = [name for name, each in FAMILIES.items() if key in each.response.sample_size_keys]
            if others and family not in others:
                message = f"{key} applies to {listed(others)} models, and this one is {family}. Remove it."
                faults.append(Fault((key,), message))
        absent = [key for key in response.sample_size_keys if getattr(self, key) is None]
        if absent and response.has_events:
            faults.append(Fault((), f"The sample size of a {family} model needs {listed(absent)} as well as r2."))
        if not self.parameters and not analysis.model.all_terms:
            faults.append(Fault((), "The model has no terms to count. State the number of candidate parameters."))
        yield from faults or self._impossible(response)

    def _impossible(self, response: ResponseType) -> Iterator[Fault]:
        if (self.intercept is None) != (self.sd is None):
            yield Fault((), "The precision of the mean needs both intercept and sd. State both, or neither.")
        elif self.intercept is not None and self.sd and abs(self.intercept) < 1e-4 * self.sd:
            yield Fault(("intercept",), "A mean of about 0 cannot be estimated to within 10%. Remove intercept and sd.")
        if (self.events_per_row or 0) > 1:
            message = "rate times mean_follow_up is more than one event a person. Give both in the same unit of time."
            yield Fault(("rate",), message)
        elif self.r2 >= self.max_r2:
            message = f"Cox and Snell's R² cannot exceed {self.max_r2:.3g} for this outcome."
            yield Fault(("r2",), f"{message} If you have Nagelkerke's R², multiply it by that number.")
        elif response.has_events and self.r2 >= self.shrinkage:
            yield Fault(("shrinkage",), "The criteria need a shrinkage above r2. Raise it.")
