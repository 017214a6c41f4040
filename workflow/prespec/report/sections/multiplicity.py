"""Hypotheses tested together."""

from prespec.plan.schema.multiplicity import Hypothesis, Multiplicity
from prespec.plan.wording import STATUSES
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Bullets, Column, Columns, Paragraph, Row, Section, Table
from prespec.report.context import Report
from prespec.report.declared import comparison, declared_contrasts, declared_scale
from prespec.report.words import capitalised, joined, listed
from prespec.results.effects import AdjustedHypothesis, MultiplicityResult
from prespec.results.estimates import IntervalEstimate


def methods(report: Report) -> list[Block]:
    """The procedure in words, from the plan alone."""
    if not (family := report.plan.multiplicity):
        return []
    sentences = [
        f"The chance of wrongly rejecting any of these {len(family.hypotheses)} null hypotheses is held at "
        f"{numbers.stated(family.alpha)} by {_name(family)}."
    ]
    if first := [each.id for each in family.co_primary]:
        sentences.append(f"First, {listed(first)} must be rejected at the full level, or no hypothesis is.")
        sentences.append("The others are then tested among themselves.")
    sentences.append(family.procedure.rule)
    if report.plan.planned_looks:
        sentences.append(report.say("methods.family_at_looks"))
    sentences.append(report.say("methods.failed_hypothesis"))
    items = [f"{each.id}: {_null(report, each)}.{_in_graph(family, each)}" for each in family.hypotheses]
    return [Paragraph(joined(sentences)), Bullets(items, numbered=True)]


def _name(family: Multiplicity) -> str:
    return ("a co-primary gate and then " if family.co_primary else "") + family.procedure.name


def _in_graph(family: Multiplicity, hypothesis: Hypothesis) -> str:
    if hypothesis.co_primary:
        return " Co-primary."
    if not family.procedure.is_graph:
        return ""
    passes = listed(f"{numbers.level(share)} to {name}" for name, share in hypothesis.passes.items() if share)
    return f" Weight {numbers.stated(hypothesis.weight)}; if rejected, it passes {passes or 'nothing on'}."


def _null(report: Report, hypothesis: Hypothesis) -> str:
    analysis = report.analysis(hypothesis.analysis)
    inference, endpoint = analysis.spec.inference, report.endpoint(analysis)
    where = analysis.name if analysis.called == endpoint else f"{endpoint}; {analysis.name}"
    if hypothesis.term:
        return f"{report.term(hypothesis.term)} has no effect ({where})"
    if not hypothesis.contrast:
        name = report.coefficient(str(hypothesis.coefficient), analysis)
        return f"the {analysis.scale.name} for {name} is {analysis.scale.null} ({where}; two-sided)"
    scale = declared_scale(report, analysis)
    subject = f"the {scale.name} for {comparison(hypothesis.contrast)}"
    if inference.equivalence and hypothesis.against == "margin":
        lower, upper = map(numbers.stated, inference.equivalence.margins)
        return f"{subject} is at most {lower} or at least {upper} ({where}; two one-sided tests)"
    bound = inference.margin.value if inference.margin and hypothesis.against == "margin" else scale.null
    relation = {"two": "", "less": "at least ", "greater": "at most "}[inference.sides]
    sides = "two-sided" if inference.sides == "two" else "one-sided"
    return f"{subject} is {relation}{numbers.stated(bound)} ({where}; {sides})"


def _families(report: Report) -> list[MultiplicityResult]:
    """The registered family, and then any that an amendment made of it."""
    return [each for each in (report.results.multiplicity, report.results.multiplicity_post_hoc) if each]


def section(report: Report) -> list[Block]:
    """A section that ends the results. In the plan document, it holds the shell."""
    tables: list[Block] = [_table(report, each.plan, each) for each in _families(report)]
    if report.plan.multiplicity and not report.results.analyses:
        tables = [_table(report, report.plan.multiplicity, None)]
    return [Section("multiplicity", "Multiplicity", tables)]


def _joint_level(report: Report, family: Multiplicity, found: MultiplicityResult | None) -> float | None:
    """Of the simultaneous intervals, if there are any; with no results, if there may be."""
    if found:
        return next((each.simultaneous.level for each in found.hypotheses.values() if each.simultaneous), None)
    sides = {report.analysis(each.analysis).spec.inference.sides == "two" for each in family.hypotheses}
    if not family.procedure.is_single_step or family.co_primary or report.plan.planned_looks or len(sides) > 1:
        return None
    assert family.alpha
    return 1 - family.alpha * (1 if sides.pop() else 2)


def _table(report: Report, family: Multiplicity, found: MultiplicityResult | None) -> Table:
    joint = _joint_level(report, family, found)
    rows = [_row(report, each, found.hypotheses[each.id] if found else None, bool(joint)) for each in family.hypotheses]
    tested = list(dict.fromkeys(report.analysis(each.analysis) for each in family.hypotheses))
    notes = [
        f"The family is {STATUSES[found.status] if found else 'planned'}. {capitalised(_procedure(family))}, a "
        "hypothesis is rejected if its adjusted p-value is at most that rate.",
        report.say("methods.simultaneous") if joint else "The intervals are not adjusted.",
        "They are given only if every test is Wald’s or Student’s." if joint and not found else "",
        "The adjusted p-values also allow for the interim looks." if report.plan.planned_looks else "",
    ]
    sizes = (f"{each.title}: {each.status}; {each.size if each.result else 'failed'}." for each in tested if found)
    estimate = Column(f"Estimate\n({' or '.join(dict.fromkeys(each.level for each in tested))} CI)", "estimate")
    estimates = [estimate, Column(f"Simultaneous\n{numbers.level(joint)} CI", "interval")] if joint else [estimate]
    columns: Columns = ["Null hypothesis", *estimates, Column("p", "p"), Column("Adjusted\np", "p"), "Decision"]
    is_late = found is not None and found is report.results.multiplicity_post_hoc
    key = "multiplicity-post-hoc-tests" if is_late else "multiplicity-tests"
    title = "Hypotheses tested together" + (", as amended (post hoc)" if is_late else "")
    return Table(key, title, columns, rows, notes, provenance=joined(sizes))


def _row(report: Report, hypothesis: Hypothesis, found: AdjustedHypothesis | None, has_joint: bool) -> Row:
    analysis, estimate = report.analysis(hypothesis.analysis), numbers.DASH
    null = f"{hypothesis.id}: {_null(report, hypothesis)}"
    if not found:
        return Row([null], pending=True)
    has_result = found.p is not None or _is_rounded(analysis, hypothesis)
    if has_result and hypothesis.contrast:
        estimate = declared_scale(report, analysis).cell(declared_contrasts(analysis)[comparison(hypothesis.contrast)])
    elif has_result and hypothesis.coefficient:
        estimate = analysis.scale.cell(analysis.fitted.coefficients[hypothesis.coefficient])
    decision = "Rejected" if found.rejected else "Not rejected"
    if not found.reached:
        decision = report.say("verdict.not_tested")
    elif not has_result:
        decision += ": no result"
    estimates = [estimate, _simultaneous(report, analysis, found)] if has_joint else [estimate]
    return Row([null, *estimates, numbers.p_value(found.p), numbers.p_value(found.p_adjusted), decision])


def _is_rounded(analysis: AnalysisReport, hypothesis: Hypothesis) -> bool:
    """Its p-value is then withheld, and its verdict stands."""
    if not analysis.result:
        return False
    contrast = hypothesis.contrast and declared_contrasts(analysis).get(comparison(hypothesis.contrast))
    return bool(getattr(contrast or analysis.result.coefficients.get(hypothesis.coefficient or ""), "rounded_to", None))


def _simultaneous(report: Report, analysis: AnalysisReport, found: AdjustedHypothesis) -> str:
    if not (joint := found.simultaneous) or joint.ci_low is None or joint.ci_high is None:
        return numbers.DASH
    middle = (joint.ci_low + joint.ci_high) / 2
    interval = IntervalEstimate(estimate=middle, ci_low=joint.ci_low, ci_high=joint.ci_high)
    return declared_scale(report, analysis).cells(interval)[1]


def _procedure(family: Multiplicity) -> str:
    return f"by {_name(family)} at a family-wise error rate of {numbers.stated(family.alpha)}"


def synopsis(report: Report) -> list[str]:
    """A sentence for each family."""
    families, sentences = _families(report), []
    forms: tuple[str, ...] = ("as registered, ", "as amended (post hoc), ") if len(families) > 1 else ("",)
    if not report.results.multiplicity:
        forms = ("as amended (post hoc), ",)
    for form, each in zip(forms, families, strict=False):
        rejected = [name for name, found in each.hypotheses.items() if found.rejected]
        verdict = f"{len(rejected) or 'none'} of {len(each.hypotheses)} null hypotheses"
        verdict += " were rejected" if len(rejected) > 1 else " was rejected"
        verdict += f": {listed(rejected)}" if 0 < len(rejected) < 7 else ""
        sentences.append(capitalised(f"{form}{_procedure(each.plan)}, {verdict}."))
    return sentences
