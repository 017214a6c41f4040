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
    found = [_test(each, analyses).get("p") for each in family.hypotheses]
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


def record_verdicts(plan: Plan, analyses: Record, family: Record) -> None:
    """Gives each test in the family the family's verdict in place of its own. One that has a family's keeps it."""
    assert plan.multiplicity
    for hypothesis in plan.multiplicity.hypotheses:
        test, found = _test(hypothesis, analyses), family["hypotheses"][hypothesis.id]
        if test and "hypothesis" not in test:
            test |= {"hypothesis": hypothesis.id} | {key: found[key] for key in ("p_adjusted", "rejected", "reached")}


def adjusted_p_values(method: str, p: Sequence[float]) -> list[float]:
    if method == "fixed_sequence":
        return list(accumulate(p, max))
    if method == "bonferroni":
        return [min(1.0, len(p) * each) for each in p]
    order = sorted(range(len(p)), key=p.__getitem__)
    stepped = accumulate((min(1.0, (len(p) - rank) * p[at]) for rank, at in enumerate(order)), max)
    return [adjusted for _, adjusted in sorted(zip(order, stepped, strict=True))]


def _test(hypothesis: Hypothesis, analyses: Record) -> Record:
    """The hypothesis's own test within the results; empty if there is none."""
    results = analyses.get(hypothesis.analysis, {})
    if hypothesis.contrast:
        test = results.get("effects", {}).get("contrasts", {}).get(contrast_name(hypothesis.contrast), {})
        return test.get("non_inferiority", {}) if hypothesis.against == "margin" else test
    if hypothesis.coefficient:
        return results.get("coefficients", {}).get(hypothesis.coefficient, {})
    return results.get("tests", {}).get(hypothesis.term, {})
