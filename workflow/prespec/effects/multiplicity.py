"""Adjusted p-values, which control the chance of any false rejection in a family of hypotheses."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

from prespec.plan.schema.effects import contrast_name
from prespec.plan.schema.multiplicity import Hypothesis, Multiplicity
from prespec.results.analysis import AnalysisResult, FailedAnalysis
from prespec.results.base import PlanStatus
from prespec.results.effects import AdjustedHypothesis, MultiplicityResult
from prespec.results.estimates import HypothesisTest

Analyses = Mapping[str, AnalysisResult | FailedAnalysis]


def bonferroni(p: Sequence[float]) -> list[float]:
    return [min(1.0, len(p) * each) for each in p]


def holm(p: Sequence[float]) -> list[float]:
    order = sorted(range(len(p)), key=p.__getitem__)
    stepped = accumulate((min(1.0, (len(p) - rank) * p[at]) for rank, at in enumerate(order)), max)
    return [adjusted for _, adjusted in sorted(zip(order, stepped, strict=True))]


def fixed_sequence(p: Sequence[float]) -> list[float]:
    return list(accumulate(p, max))


PROCEDURES: dict[str, Callable[[Sequence[float]], list[float]]] = {
    "bonferroni": bonferroni,
    "holm": holm,
    "fixed_sequence": fixed_sequence,
}


def adjust(family: Multiplicity, analyses: Analyses, status: PlanStatus) -> MultiplicityResult:
    """A hypothesis with no p-value stays in the family, and is not rejected."""
    assert family.alpha
    tests = [_test_of(hypothesis, analyses) for hypothesis in family.hypotheses]
    found = [test.p if test else None for test in tests]
    adjusted = PROCEDURES[family.method]([1.0 if p is None else p for p in found])
    hypotheses, stopped = {}, False
    for hypothesis, p, p_adjusted in zip(family.hypotheses, found, adjusted, strict=True):
        rejected = p_adjusted <= family.alpha
        hypotheses[hypothesis.id] = AdjustedHypothesis(
            p=p, p_adjusted=None if p is None else p_adjusted, rejected=rejected, reached=not stopped
        )
        stopped = family.method == "fixed_sequence" and not rejected
    return MultiplicityResult(
        method=family.method, alpha=family.alpha, hypotheses=hypotheses, status=status, plan=family
    )


def with_verdicts(family: MultiplicityResult, analyses: Analyses) -> Analyses:
    """Each test in the family has the family's verdict in place of its own, unless an earlier family gave it one."""
    judged = dict(analyses)
    for hypothesis in family.plan.hypotheses:
        analysis, test = judged.get(hypothesis.analysis), _test_of(hypothesis, judged)
        if isinstance(analysis, AnalysisResult) and test and not test.hypothesis:
            test = test.of_parts(test, family.hypotheses[hypothesis.id], hypothesis=hypothesis.id)
            judged[hypothesis.analysis] = _with_test(hypothesis, analysis, test)
    return judged


def _test_of(hypothesis: Hypothesis, analyses: Analyses) -> HypothesisTest | None:
    analysis = analyses.get(hypothesis.analysis)
    if not isinstance(analysis, AnalysisResult):
        return None
    if hypothesis.coefficient:
        return analysis.coefficients_with_intervals.get(hypothesis.coefficient)
    if hypothesis.term:
        return (analysis.tests or {}).get(hypothesis.term)
    assert hypothesis.contrast and analysis.effects
    contrast = analysis.effects.contrasts.get(contrast_name(hypothesis.contrast))
    return contrast.non_inferiority if contrast and hypothesis.against == "margin" else contrast


def _with_test(hypothesis: Hypothesis, analysis: AnalysisResult, test: HypothesisTest) -> AnalysisResult:
    """The inverse of `_test_of`."""
    if hypothesis.coefficient:
        return analysis.replace(coefficients={**analysis.coefficients, hypothesis.coefficient: test})
    if hypothesis.term:
        return analysis.replace(tests={**(analysis.tests or {}), hypothesis.term: test})
    assert hypothesis.contrast and analysis.effects
    name, contrasts = contrast_name(hypothesis.contrast), analysis.effects.contrasts
    if hypothesis.against == "margin":
        test = contrasts[name].replace(non_inferiority=test)
    return analysis.replace(effects=analysis.effects.replace(contrasts={**contrasts, name: test}))
