"""Hypotheses tested together."""

from typing import NamedTuple

from prespec.files import Record
from prespec.plan.schema.multiplicity import Hypothesis, Multiplicity
from prespec.plan.wording import STATUSES
from prespec.report import numbers
from prespec.report.blocks import Block, Bullets, Paragraph, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import comparison, declared_contrasts, declared_scale
from prespec.report.words import capitalised, listed

HYPOTHESIS_COLUMNS = ("Null hypothesis", "Estimate (CI)", "p-value", "Adjusted\np-value", "Decision")
_NAMES = {"holm": "Holm’s procedure", "bonferroni": "Bonferroni’s correction", "fixed_sequence": "a fixed sequence"}
_RULES = {
    "holm": "The least of the m p-values is multiplied by m, the next by m − 1, and so on, kept in their order.",
    "bonferroni": "Each p-value is multiplied by the number of hypotheses.",
    "fixed_sequence": "They are tested in this order, each at the full level, until one is not rejected.",
}


def methods(report: Report) -> list[Block]:
    """The procedure in words, from the plan alone."""
    if not (family := report.plan.multiplicity):
        return []
    text = (
        f"The chance of wrongly rejecting any of these {len(family.hypotheses)} null hypotheses is held at "
        f"{numbers.stated(family.alpha)} by {_NAMES[family.method]}. {_RULES[family.method]} A hypothesis whose "
        "analysis fails stays in the family and is not rejected. Confidence intervals, and all other p-values, are "
        "not adjusted."
    )
    items = [f"{each.id}: {_null(report, each)}." for each in family.hypotheses]
    return [Paragraph(text), Bullets(items, numbered=True)]


def _analysis(report: Report, hypothesis: Hypothesis) -> AnalysisReport:
    return next(each for each in report.analyses if each.key == hypothesis.analysis)


def _null(report: Report, hypothesis: Hypothesis) -> str:
    analysis = _analysis(report, hypothesis)
    inference, where = analysis.spec.inference, f"{report.label(str(analysis.spec.model.outcome))}; {analysis.name}"
    if hypothesis.term:
        return f"{report.term(hypothesis.term)} has no effect ({where})"
    if not hypothesis.contrast:
        name = report.coefficient(str(hypothesis.coefficient), analysis)
        return f"the {analysis.scale.name} for {name} is {analysis.scale.null} ({where}; two-sided)"
    scale = declared_scale(report, analysis)
    bound = inference.margin.value if inference.margin and hypothesis.against == "margin" else scale.null
    relation = {"two": "", "less": "at least ", "greater": "at most "}[inference.sides]
    sides = "two-sided" if inference.sides == "two" else "one-sided"
    subject = f"the {scale.name} for {comparison(hypothesis.contrast)}"
    return f"{subject} is {relation}{numbers.stated(bound)} ({where}; {sides})"


class _Tested(NamedTuple):
    key: str
    family: Multiplicity
    status: str
    hypotheses: Record


def _families(report: Report) -> list[_Tested]:
    """The registered family, and then any that an amendment made of it."""
    families = []
    for key in ("multiplicity", "multiplicity_post_hoc"):
        if found := report.raw.get(key):
            family = Multiplicity.model_validate(found["plan"]) if "plan" in found else report.plan.multiplicity
            status = STATUSES[found["status"]] if "status" in found else report.status_of("multiplicity")
            assert family
            families.append(_Tested(key, family, status, found["hypotheses"]))
    return families


def section(report: Report) -> list[Block]:
    """A section that ends the results."""
    tables: list[Block] = [_table(report, each) for each in _families(report)]
    return [Section("multiplicity", "Multiplicity", tables)] if tables else []


def _table(report: Report, found: _Tested) -> Table:
    family = found.family
    rows = [_row(report, each, found.hypotheses[each.id]) for each in family.hypotheses]
    tested = {each.analysis: _analysis(report, each) for each in family.hypotheses}.values()
    notes = [
        f"The family is {found.status}. {capitalised(_procedure(family))}, a hypothesis is "
        "rejected if its adjusted p-value is at most that rate. The intervals are not adjusted.",
        *(f"{each.title}: {each.status}; {'failed' if each.failure else each.size}." for each in tested),
    ]
    columns = list(HYPOTHESIS_COLUMNS)
    levels = {each.level for each in tested}
    if len(levels) == 1:
        columns[1] = f"Estimate\n({levels.pop()} CI)"
    title = "Hypotheses tested together" + ("" if found.key == "multiplicity" else ", as amended (post hoc)")
    return Table(f"{found.key.replace('_', '-')}-tests", title, columns, rows, notes, "lrrrl")


def _row(report: Report, hypothesis: Hypothesis, found: Record) -> list[str]:
    analysis, estimate = _analysis(report, hypothesis), numbers.DASH
    if found["p"] is not None and hypothesis.contrast:
        effect = declared_contrasts(analysis)[comparison(hypothesis.contrast)]
        estimate = declared_scale(report, analysis).cell(effect)
    elif found["p"] is not None and hypothesis.coefficient:
        estimate = analysis.scale.cell(analysis.raw["coefficients"][hypothesis.coefficient])
    decision = "Rejected" if found["rejected"] else "Not rejected"
    if not found["reached"]:
        decision = "Not tested: the sequence stopped"
    elif found["p"] is None:
        decision += ": no result"
    p_values = (numbers.p_value(found[key]) for key in ("p", "p_adjusted"))
    return [f"{hypothesis.id}: {_null(report, hypothesis)}", estimate, *p_values, decision]


def _procedure(family: Multiplicity) -> str:
    return f"by {_NAMES[family.method]} at a family-wise error rate of {numbers.stated(family.alpha)}"


def synopsis(report: Report) -> list[str]:
    """A sentence for each family."""
    families, sentences = _families(report), []
    for each in families:
        rejected = [name for name, found in each.hypotheses.items() if found["rejected"]]
        verdict = f"{len(rejected) or 'none'} of {len(each.hypotheses)} null hypotheses"
        verdict += " were rejected" if len(rejected) > 1 else " was rejected"
        verdict += f": {listed(rejected)}" if 0 < len(rejected) < 7 else ""
        if each.key != "multiplicity":
            form = "as amended (post hoc), "
        else:
            form = "as registered, " if len(families) > 1 else ""
        sentences.append(capitalised(f"{form}{_procedure(each.family)}, {verdict}."))
    return sentences
