"""Hypotheses that are tested together."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field

from prespec.plan.schema.base import Fault, Identifier, Section, Text
from prespec.plan.schema.effects import Pair, has_inference, spelt_pair
from prespec.plan.schema.model import parts
from prespec.plan.terms import coefficient_names
from prespec.plan.wording import listed, quoted, suggestion

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan


class Hypothesis(Section):
    id: Identifier
    """Names the hypothesis in the report and in results.json."""
    analysis: Text = "primary"
    """The id of the analysis that tests it."""
    contrast: Pair | None = None
    """One of that analysis's contrasts. Where it has only one, that is the default."""
    coefficient: Text | None = None
    """In place of a contrast: a coefficient, by name, tested against zero on both sides."""
    term: Text | None = None
    """In place of a contrast: a whole term, tested given the others."""
    against: Literal["no_effect", "margin"] | None = None
    """What a contrast is tested against. It must be stated for a contrast that has a margin."""

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        return self.model_copy(
            update={"contrast": self._contrast(plan, analysis), "against": self.against or "no_effect"}
        )

    def _contrast(self, plan: Plan, analysis: Analysis) -> Pair | None:
        if self.contrast or self.coefficient or self.term:
            return self.contrast
        pairs = analysis.effects.pairs(plan, analysis) if analysis.effects else ()
        return pairs[0] if len(pairs) == 1 else None

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        contrast, margin = self._contrast(plan, analysis), analysis.inference.margin
        has_margin = bool(margin and margin.contrast == contrast)
        if not has_inference(analysis) or (analysis.selection and not analysis.selection.holdout):
            message = f"The analysis {analysis.id} selects or shrinks on the rows that it would test, so its p-values"
            yield Fault(("analysis",), f"{message} cannot control an error rate. Name an analysis with a fixed model.")
        elif sum(map(bool, (contrast, self.coefficient, self.term))) != 1:
            yield Fault((), "A hypothesis names exactly one of `contrast: [A, B]`, `coefficient` and `term`.")
        elif self.against == "margin" and not has_margin:
            yield Fault(("against",), f"The analysis {analysis.id} has no margin for this. See inference.margin.")
        elif has_margin and not self.against:
            message = "State `against: margin` to test non-inferiority, or `against: no_effect` to test superiority."
            yield Fault((), f"This contrast has a margin. {message}")
        else:
            yield from self._target_faults(plan, analysis)

    def _target_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        model, where = analysis.model, f"The analysis {analysis.id} has no"
        pairs = analysis.effects.pairs(plan, analysis) if analysis.effects else ()
        if self.contrast and self.contrast not in pairs:
            hint = f"It has {listed(map(spelt_pair, pairs))}." if pairs else "Give it `effects`, or name a coefficient."
            yield Fault(("contrast",), f"{where} contrast {spelt_pair(self.contrast)}. {hint}")
        if not (name := self.coefficient or self.term):
            return
        key, term_of = "term", {term: term for term in model.all_terms}
        if self.coefficient:
            key = "coefficient"
            term_of = {each: term for term in term_of for each in coefficient_names(term, plan.variables, model.shape)}
        if name not in term_of:
            yield Fault((key,), f"{where} {key} {quoted(name)}.{suggestion(name, term_of, 'It has')}")
        elif products := [term for term in model.all_terms if set(parts(term_of[name])) < set(parts(term))]:
            message = f"Beside the product {products[0]}, {name} is only the effect where its partner is zero."
            yield Fault((key,), f"{message} Name a contrast, or the product.")
        elif self.coefficient and term_of[name] == model.exposure and analysis.inference.sides != "two":
            yield Fault((key,), "A coefficient's test is two-sided, but this analysis is one-sided. Name a contrast.")


class Multiplicity(Section):
    method: Literal["holm", "bonferroni", "fixed_sequence"]
    """A fixed sequence tests the hypotheses in the order listed, and stops at the first that is not rejected."""
    hypotheses: tuple[Hypothesis, ...] = Field(min_length=2, max_length=200)
    """The family."""
    alpha: float | None = Field(None, gt=0, lt=0.5)
    """The family-wise error rate. The default is the alpha that the hypotheses' analyses share."""

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        hypotheses = tuple(each.resolved(plan, plan.analysis(each.analysis)) for each in self.hypotheses)
        return self.model_copy(update={"hypotheses": hypotheses, "alpha": self.alpha or self._alphas(plan)[0]})

    def _alphas(self, plan: Plan) -> list[float]:
        named = {hypothesis.analysis for hypothesis in self.hypotheses}
        return sorted({each.inference.alpha for each in plan.analyses if each.id in named})

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        ids, seen = [each.id for each in plan.analyses], list[Hypothesis]()
        if not self.alpha and len(alphas := self._alphas(plan)) > 1:
            message = f"These hypotheses' analyses have different alphas: {listed(map(str, alphas))}."
            yield Fault((), f"{message} State the family's error rate, as multiplicity.alpha.")
        for at, hypothesis in enumerate(self.hypotheses):
            if hypothesis.analysis not in ids:
                hint = suggestion(hypothesis.analysis, ids, "The analyses are")
                yield Fault(
                    ("hypotheses", at, "analysis"), f"There is no analysis {quoted(hypothesis.analysis)}.{hint}"
                )
                continue
            tested = plan.analysis(hypothesis.analysis)
            yield from (fault.under("hypotheses", at) for fault in hypothesis.faults(plan, tested))
            whole = hypothesis.resolved(plan, tested)
            if any(each.id == whole.id for each in seen):
                yield Fault(("hypotheses", at, "id"), f"An earlier hypothesis has the id {whole.id}. Choose another.")
            elif twin := next((each for each in seen if each.model_copy(update={"id": whole.id}) == whole), None):
                yield Fault(("hypotheses", at), f"This is the same hypothesis as {twin.id}. Keep one.")
            seen.append(whole)
