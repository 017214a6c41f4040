"""What the diagram says of each variable and each analysis. It needs no data."""

from dataclasses import asdict, replace

from prespec.files import Record
from prespec.plan.diagram.reading import MAX_SETS_SEARCHED, Reading, read
from prespec.plan.diagram.roles import confounders, is_collider, position
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.sub_analyses import analysis_with_terms


def describe_diagram(plan: Plan) -> Record:
    reading = read(plan, plan.top_level)
    assert plan.diagram and reading
    question, sketch, sets = reading.question, plan.diagram.sketch(), reading.minimal_sets()
    confounding, ends = confounders(question), (question.exposure, question.outcome)
    others = [node for node in dict.fromkeys((*sketch.marks, *reading.adjusted)) if node not in ends]
    causal = {*ends, *(() if question.direct else question.mediators)}
    return {
        "exposure": question.exposure,
        "outcome": question.outcome,
        "effect": plan.diagram.effect,
        "nodes": list(sketch.marks),
        "arrows": [list(arrow) for arrow in sketch.arrows],
        "double_arrows": [list(pair) for pair in sketch.shared],
        "causal_arrows": [list(arrow) for arrow in sketch.arrows if causal.issuperset(arrow)],
        "unmeasured": sketch.marked("unmeasured"),
        "identified": question.is_identified,
        "minimal_sets": sets,
        "all_sets_found": len(sets) < MAX_SETS_SEARCHED,
        "variables": {node: _variable(reading, node, node in confounding) for node in others},
        "analyses": {analysis.id: _judgement(plan, analysis) for analysis in plan.analyses},
    }


def _variable(reading: Reading, node: str, confounds: bool) -> Record:
    """`path` is one that would open if the variable were taken out of the model, or put into it."""
    question = reading.question
    collides = is_collider(question, node)
    roles = {"mediator": node in question.mediators, "confounder": confounds, "collider": collides, "other": True}
    free = node in question.allowed or node in reading.adjusted
    path = question.open_path(set(reading.adjusted) ^ {node}, graph=question.remediable) if free else ()
    return {
        "role": next(role for role, holds in roles.items() if holds),
        "is_collider": collides,
        "position": position(question, node),
        "terms": [name for name, own in reading.nodes.items() if own == node],
        "selected": node in question.selected,
        "forbidden": node in question.forbidden,
        "path": reading.spelt(path) if path else None,
    }


def _judgement(plan: Plan, analysis: Analysis) -> Record:
    """`justified` is None where the diagram lacks the analysis's effect."""
    if not (reading := read(plan, analysis)):
        return {"justified": None}
    question, biases = reading.question, reading.biases()
    record = {
        "justified": not biases,
        "biases": [asdict(bias) for bias in biases],
        "is_direct": bool(biases) and replace(question, direct=True).suffices(reading.adjusted),
        "outside": list(reading.outside),
        "protected": list(reading.protected(analysis)),
        "subgroups": _biased_subgroups(plan, analysis) if not biases else {},
    }
    if curve := question.is_identified and analysis.sensitivity and analysis.sensitivity.specifications:
        readings = (read(plan, analysis_with_terms(terms, analysis)) for terms in curve.all_sets())
        record["specifications"] = [bool(each and each.question.suffices(each.adjusted)) for each in readings]
    return record


def _biased_subgroups(plan: Plan, analysis: Analysis) -> Record:
    """An estimate within a subgroup is conditioned on it, as on a term."""
    readings = (
        {name: read(plan, analysis, also=[name]) for name in analysis.effects.subgroups} if analysis.effects else {}
    )
    return {name: asdict(biases[0]) for name, each in readings.items() if each and (biases := each.biases())}
