"""An amendment keeps the methods that were registered, though the defaults may have changed since."""

from dataclasses import replace

from prespec.errors import Refusal
from prespec.plan.load import PlanFile, parse_plan
from prespec.plan.migrations import changed_defaults
from prespec.plan.schema.plan import Analysis, Plan
from prespec.register.substance import same_analysis
from prespec.register.versions import Version


def keeping_signed_methods(last: Version, amended: PlanFile) -> PlanFile:
    """An analysis that the amendment changes, or whose method it names, gets today's meaning."""
    try:
        today = parse_plan(last.entry["text"], amended.path).plan
    except Refusal:
        return amended  # this release refuses the old text, so nothing shows which of its methods were defaults
    analyses = tuple(_kept(last.plan, today, amended, analysis) for analysis in amended.plan.analyses)
    return replace(amended, plan=amended.plan.model_copy(update={"analyses": analyses}))


def _kept(signed: Plan, today: Plan, amended: PlanFile, analysis: Analysis) -> Analysis:
    id = analysis.id
    if id not in (each.id for each in today.analyses) or not same_analysis(today, amended.plan, id):
        return analysis
    written = [amended.stated, *(each for each in amended.stated.get("analyses") or () if each["id"] == id)]
    for changed in changed_defaults(signed.analysis(id), today.analysis(id)):
        if not any(changed.key in (each.get(changed.section) or ()) for each in written):
            section = getattr(analysis, changed.section).model_copy(update={changed.key: changed.registered})
            analysis = analysis.model_copy(update={changed.section: section})
    return analysis
