"""Sensitivity analyses that take one line of plan."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress, product
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, field_validator

from prespec.plan.schema.base import Fault, Section, Text
from prespec.plan.schema.effects import MAX_LEVELS, has_inference
from prespec.plan.schema.missing import TippingPoint
from prespec.plan.schema.model import parts, without_spaces
from prespec.plan.schema.validation import MAX_CENTRES
from prespec.plan.wording import quoted

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan

MAX_OPTIONAL = 8
MAX_SPECIFICATIONS = 2**MAX_OPTIONAL
RARE_BELOW = 0.15

Terms = Annotated[tuple[str, ...], Field(max_length=200)]
_ELSEWHERE = "State this under a variation that has"


class EValue(Section):
    outcome: Literal["rare", "common"] | None = None
    """How an odds or hazard ratio becomes a risk ratio. By default the outcome is rare if under 15% of the rows have
    it; a case-control study must say which it is in the population."""

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if self.outcome and not analysis.model.type.overstates_risk_ratio:
            yield Fault(("outcome",), "This applies only to odds and hazard ratios. Write `e_value: true`.")


class Influential(Section):
    measure: Literal["dfbetas", "cooks_distance"] = "dfbetas"
    """The most that a row moves one of the exposure's coefficients, in standard errors; or Cook's distance."""
    above: float | None = Field(None, gt=0)
    """Rows above this are left out. The default is 2 / sqrt(n) for dfbetas, and 4 / n for Cook's distance."""

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if analysis.missing.method == "impute":
            message = "A row's influence differs from one imputation to the next."
            yield Fault((), f"{message} {_ELSEWHERE} `missing: {{method: complete_case}}`.")
        if analysis.effects and analysis.effects.method == "weighted":
            message = "Influence is measured in the regression, which weighted effects do not use."
            yield Fault((), f"{message} {_ELSEWHERE} other effects; the report shows the largest weights.")


class Specifications(Section):
    """The covariate sets of a specification curve: those listed, or every combination of the optional terms."""

    sets: tuple[Terms, ...] = Field((), max_length=MAX_SPECIFICATIONS)
    """Each is a list of terms that takes the place of model.terms."""
    optional: tuple[str | Terms, ...] = Field((), max_length=MAX_OPTIONAL)
    """Terms that are in or out. Those in an inner list go in and out together."""
    always: Terms = ()
    """Terms that are in every set."""

    def all_sets(self) -> list[tuple[str, ...]]:
        groups = [(each,) if isinstance(each, str) else each for each in self.optional]
        chosen = (sum(compress(groups, mask[::-1]), ()) for mask in product((False, True), repeat=len(groups)))
        return [tuple(map(without_spaces, (*self.always, *terms))) for terms in self.sets or chosen]

    def variables_used(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for terms in self.all_sets() for term in terms for name in parts(term)))

    @staticmethod
    def analysis_with(terms: tuple[str, ...], analysis: Analysis) -> Analysis:
        """A variable keeps the shape that it has in the analysis."""
        model = analysis.model.model_copy(update={"terms": terms, "expected_signs": {}})
        shape = {name: shape for name, shape in model.shape.items() if name in model.predictors}
        return analysis.model_copy(update={"model": model.model_copy(update={"shape": shape})})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if analysis.selection:
            yield Fault(
                (), f"A curve compares fixed sets, which selection would change. {_ELSEWHERE} `selection: null`."
            )
        if analysis.missing.method == "impute":
            message = "Each set would need an imputation model of its own."
            yield Fault((), f"{message} {_ELSEWHERE} `missing: {{method: complete_case}}`.")
        if bool(self.sets) == bool(self.optional) or len(self.sets) == 1:
            yield Fault((), "List two or more `sets`, or else `optional` terms, as in `{optional: [age, race]}`.")
        else:
            yield from self._set_faults(plan, analysis)

    def _set_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        """Of the first faulty set alone, since many may share its fault."""
        from prespec.plan.checks.model import model_faults  # it needs the whole schema, which needs this

        seen = set()
        for at, terms in enumerate(self.all_sets()):
            varied = self.analysis_with(terms, analysis)
            problems = [fault.message for fault in model_faults(plan, varied) if fault.at[0] == "terms"]
            if (content := frozenset(frozenset(parts(term)) for term in varied.model.all_terms)) in seen:
                problems.append("An earlier set has the same terms. Keep one.")
            seen.add(content)
            if problems:
                yield Fault(("sets", at) if self.sets else ("optional",), f"In [{', '.join(terms)}]: {problems[0]}")
                return


class Sensitivity(Section):
    e_value: EValue | None = None
    """How strong unmeasured confounding would have to be to explain the result away. `true` takes the defaults."""
    influential: Influential | None = None
    """Repeats the analysis without its most influential rows. `true` takes the defaults."""
    leave_out: Text | None = None
    """The variable that names each row's centre: the analysis is repeated without each."""
    specifications: Specifications | None = None
    """Repeats the analysis with each of several sets of covariates."""
    tipping_point: TippingPoint | None = None
    """Shifts the imputed values until the conclusion changes."""

    @field_validator("e_value", mode="before", json_schema_input_type=bool | EValue | None)
    @classmethod
    def _e_value(cls, stated: Any) -> Any:
        return _switched(stated)

    @field_validator("influential", mode="before", json_schema_input_type=bool | Influential | None)
    @classmethod
    def _influential(cls, stated: Any) -> Any:
        return _switched(stated)

    def variables_used(self) -> tuple[str, ...]:
        covariates = self.specifications.variables_used() if self.specifications else ()
        return (self.leave_out, *covariates) if self.leave_out else covariates

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        shifts = self.tipping_point and self.tipping_point.resolved(plan, analysis)
        return self.model_copy(update={"tipping_point": shifts})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        exposure = plan.variables.get(analysis.model.exposure or "")
        if not analysis.model.exposure or not plan.data:
            yield Fault(
                (), "These analyses probe an exposure's effect in a data set. State model.exposure, or remove them."
            )
        elif not has_inference(analysis):
            yield Fault(
                (), "A penalised, shrunken or averaged model has no valid intervals to probe. Remove `sensitivity`."
            )
        elif not analysis.effects and not analysis.model.type.measure:
            yield Fault((), f"This {analysis.model.family} model has no effect of its own to probe. Add `effects`.")
        elif exposure and len(exposure.levels) > MAX_LEVELS:
            yield Fault((), f"These analyses are limited to an exposure with {MAX_LEVELS} levels. Merge some.")
        else:
            for key, section in self:
                if isinstance(section, Section):
                    yield from (fault.under(key) for fault in section.faults(plan, analysis))
            yield from (Fault(("leave_out",), message) for message in self._centre_faults(plan, analysis))
        for key in ("influential", "leave_out"):
            if getattr(self, key) and analysis.selection and analysis.selection.holdout:
                message = "Leaving out rows would redraw the holdout, and that alone would move the estimate."
                yield Fault((key,), f"{message} Remove one of them.")

    def _centre_faults(self, plan: Plan, analysis: Analysis) -> Iterator[str]:
        if not (name := self.leave_out):
            return
        model, centre = analysis.model, plan.variables.get(name)
        if name in (model.exposure, model.outcome, model.time):
            yield f"{name} is the exposure or part of the outcome, so it cannot name the centres."
        elif not centre or centre.type in ("continuous", "date"):
            yield f"{quoted(name)} does not name centres. Give a categorical, binary, text or count variable."
        elif len(centre.levels) > MAX_CENTRES:
            yield f"{name} has {len(centre.levels)} levels, and the limit is {MAX_CENTRES}. Group the centres."
        elif (centre.column or name) == plan.data[str(plan.development)].id:
            yield f"{name} identifies the subjects, whom the report must not name. Use `influential: true`."


def _switched(stated: Any) -> Any:
    if not isinstance(stated, str | bool):
        return stated
    try:
        return {} if TypeAdapter(bool).validate_python(stated) else None
    except ValidationError:
        raise ValueError(f"Expected true, false or a mapping of options, but found {quoted(str(stated))}.") from None
