"""Adjusted p-values, which control the chance of any false rejection in a family of hypotheses."""

from collections.abc import Sequence
from itertools import accumulate

from prespec.files import Record
from prespec.plan.schema.effects import contrast_name
from prespec.plan.schema.multiplicity import Hypothesis
from prespec.plan.schema.plan import Plan


def adjust(plan: Plan, analyses: Record) -> Record:
    """A hypothesis with no p-value stays in the family, and is not rejected."""
    family = plan.multiplicity
    assert family and family.alpha
    found = [_p_value(each, analyses.get(each.analysis, {})) for each in family.hypotheses]
    adjusted = adjusted_p_values(family.method, [1.0 if p is None else p for p in found])
    hypotheses, stopped = {}, False
    for hypothesis, p, p_adjusted in zip(family.hypotheses, found, adjusted, strict=True):
        rejected = p_adjusted <= family.alpha
        hypotheses[hypothesis.id] = {
            "p": p,
            "p_adjusted": None if p is None else p_adjusted,
            "rejected": rejected,
            "reached": not stopped,
        }
        stopped = family.method == "fixed_sequence" and not rejected
    return {"method": family.method, "alpha": family.alpha, "hypotheses": hypotheses}


def adjusted_p_values(method: str, p: Sequence[float]) -> list[float]:
    if method == "fixed_sequence":
        return list(accumulate(p, max))
    if method == "bonferroni":
        return [min(1.0, len(p) * each) for each in p]
    order = sorted(range(len(p)), key=p.__getitem__)
    stepped = accumulate((min(1.0, (len(p) - rank) * p[at]) for rank, at in enumerate(order)), max)
    return [adjusted for _, adjusted in sorted(zip(order, stepped, strict=True))]


def _p_value(hypothesis: Hypothesis, results: Record) -> float | None:
    if hypothesis.contrast:
        test = results.get("effects", {}).get("contrasts", {}).get(contrast_name(hypothesis.contrast), {})
        test = test.get("non_inferiority", {}) if hypothesis.against == "margin" else test
    elif hypothesis.coefficient:
        test = results.get("coefficients", {}).get(hypothesis.coefficient, {})
    else:
        test = results.get("tests", {}).get(hypothesis.term, {})
    return test.get("p")
