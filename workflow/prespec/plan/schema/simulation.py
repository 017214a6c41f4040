"""Simulation of a plan's strategy, and the null benchmark."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field

from prespec.families import family_names
from prespec.families.responses import CONTINUOUS, ResponseType
from prespec.plan.schema.base import Fault, Identifier, Resamples, Section
from prespec.plan.wording import listed

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan

MAX_CELLS = 20_000_000  # rows by predictors, in one replicate
DEFAULT_NOISE_SD = 1.0


class Scenario(Section):
    """Standard normal predictors x1, x2, ..., and an outcome that depends on them as the model assumes."""

    id: Identifier
    """Its name in the report."""
    n: int = Field(ge=10, le=1_000_000)
    """The rows that each analysis is given."""
    predictors: int = Field(ge=1, le=2000)
    """How many candidates there are."""
    correlation: float = Field(0, ge=0, lt=1)
    """Between every pair of predictors."""
    coefficients: tuple[Annotated[float, Field(ge=-1e6, le=1e6)], ...] = ()
    """The true slopes of x1, x2, ...; the rest are 0."""
    noise_sd: float | None = Field(None, gt=0, le=1e6)
    """Of a linear outcome about its mean (1)."""
    event_share: float | None = Field(None, ge=0.001, le=0.999)
    """The expected share of rows with the event: 0.5 for a logistic outcome, and 0.7 for a Cox one."""
    test_n: int = Field(1000, ge=10, le=1_000_000)
    """The new rows on which each replicate's model is tested."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"x{number + 1}" for number in range(self.predictors))

    def stand_ins(self, analysis: Analysis) -> dict[str, str]:
        """The predictor that stands for the exposure, and for each forced term: its namesake, or the first free."""
        named = dict.fromkeys(_kept_terms(analysis))
        free = (name for name in self.names if name not in named)
        return {term: term if term in self.names else next(free) for term in named}

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        responses = _responses(plan)
        shares = (each.event_share for each in responses if each.event_share)
        noise_sd = (self.noise_sd or DEFAULT_NOISE_SD) if CONTINUOUS in responses else None
        return self.model_copy(update={"noise_sd": noise_sd, "event_share": self.event_share or next(shares, None)})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        responses = _responses(plan)
        if len(self.coefficients) > self.predictors:
            message = f"There are {len(self.coefficients)} coefficients for {self.predictors} predictors."
            yield Fault(("coefficients",), f"{message} Remove some, or raise `predictors`.")
        if (cells := (self.n + self.test_n) * self.predictors) > MAX_CELLS:
            message = f"A replicate would hold {cells:,} values, and the limit is {MAX_CELLS:,}."
            yield Fault(("n",), f"{message} Lower `n`, `test_n` or `predictors`.")
        if self.noise_sd not in (None, DEFAULT_NOISE_SD) and CONTINUOUS not in responses:
            yield Fault(("noise_sd",), "Only a linear outcome has a noise_sd. Remove it.")
        if self.event_share and responses == [CONTINUOUS]:
            yield Fault(("event_share",), "A linear outcome has no events. Remove it.")
        if responses != [CONTINUOUS] and any(abs(slope) > 10 for slope in self.coefficients):
            yield Fault(("coefficients",), "These are logs of odds or hazard ratios. Keep each between -10 and 10.")
        if (kept := max(len(set(_kept_terms(each))) for each in plan.analyses)) > self.predictors:
            yield Fault(("predictors",), f"The exposure and the forced terms need {kept} predictors. Raise it.")


def _kept_terms(analysis: Analysis) -> list[str]:
    forced = (term for section in (analysis.selection, analysis.penalty) if section for term in section.force)
    return [term for term in (analysis.model.exposure, *forced) if term]


def _responses(plan: Plan) -> list[ResponseType]:
    return list(dict.fromkeys(each.model.response for each in plan.analyses if each.model.type.simulation))


class Simulation(Section):
    replicates: Resamples = 200
    """The data sets drawn for each scenario. Every analysis gets the same ones."""
    scenarios: tuple[Scenario, ...] = Field(min_length=1, max_length=100)
    """The truths to simulate."""

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        return self.model_copy(update={"scenarios": tuple(each.resolved(plan, analysis) for each in self.scenarios)})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if not analysis.model.type.simulation:
            families = family_names(lambda each: each.simulation)
            message = f"Outcomes are simulated for {listed(families)} models, not {analysis.model.family}."
            yield Fault((), f"{message} Remove it, or change the primary analysis's family.")
            return
        for at, scenario in enumerate(self.scenarios):
            yield from (fault.under("scenarios", at) for fault in scenario.faults(plan, analysis))
            if scenario.id.lower() in (other.id.lower() for other in self.scenarios[:at]):
                yield Fault(("scenarios", at, "id"), f"Two scenarios are named {scenario.id}. Rename one.")


class NullBenchmark(Section):
    """Shows the fit that the analysis finds when the outcome is shuffled, beside the fit that it found."""

    permutations: Resamples = 200
    """Each repeats the whole strategy."""

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if not plan.data:
            yield Fault((), "The null benchmark shuffles real data. Simulate a scenario with no coefficients instead.")
        if analysis.model.cluster:
            yield Fault(
                (), "Shuffling rows would break up the clusters and understate chance. Remove it, or `cluster`."
            )
