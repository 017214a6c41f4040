"""What the diagram says of each variable and each analysis. It needs no data."""

from dataclasses import asdict, replace

from prespec.plan.diagram.notation import Sketch
from prespec.plan.diagram.reading import MAX_SETS_SEARCHED, Reading, read
from prespec.plan.diagram.roles import confounders, is_collider, position
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.sub_analyses import analysis_with_terms
from prespec.results.diagram import (
    AdjustmentVerdict,
    BiasingPath,
    DiagramEffect,
    DiagramResult,
    DiagramVariable,
    NotInDiagram,
    Role,
)


def describe_diagram(plan: Plan) -> DiagramResult:
    first = read(plan, plan.top_level)
    assert plan.diagram and first
    sketch, others = plan.diagram.sketch(), {each.main.id: read(plan, each.main) for each in plan.endpoints[1:]}
    return DiagramResult.of_parts(
        _effect(first, sketch),
        effect=plan.diagram.effect,
        nodes=tuple(sketch.marks),
        arrows=tuple(sketch.arrows),
        double_arrows=tuple(sketch.shared),
        unmeasured=tuple(sketch.marked("unmeasured")),
        analyses={analysis.id: _verdict(plan, analysis) for analysis in plan.analyses},
        endpoints={id: _effect(reading, sketch) for id, reading in others.items() if reading},
    )


def _effect(reading: Reading, sketch: Sketch) -> DiagramEffect:
    question, sets = reading.question, reading.minimal_sets()
    confounding, ends = confounders(question), (question.exposure, question.outcome)
    others = [node for node in dict.fromkeys((*sketch.marks, *reading.adjusted)) if node not in ends]
    causal = {*ends, *(() if question.direct else question.mediators)}
    return DiagramEffect(
        exposure=question.exposure,
        outcome=question.outcome,
        causal_arrows=tuple(arrow for arrow in sketch.arrows if causal.issuperset(arrow)),
        identified=question.is_identified,
        best_measured=() if question.is_identified else tuple(question.best_measured()),
        minimal_sets=tuple(map(tuple, sets)),
        all_sets_found=len(sets) < MAX_SETS_SEARCHED,
        variables={node: _variable(reading, node, node in confounding) for node in others},
    )


def _variable(reading: Reading, node: str, confounds: bool) -> DiagramVariable:
    question = reading.question
    collides = is_collider(question, node)
    role: Role = "other"
    if node in question.mediators:
        role = "mediator"
    elif confounds:
        role = "confounder"
    elif collides:
        role = "collider"
    # While a path is open already, it would be found whatever this variable did.
    is_closed = not question.open_path(set(reading.adjusted), graph=question.remediable)
    free = is_closed and (node in question.allowed or node in reading.adjusted)
    path = question.open_path(set(reading.adjusted) ^ {node}, graph=question.remediable) if free else ()
    return DiagramVariable(
        role=role,
        is_collider=collides,
        position=position(question, node),
        terms=tuple(name for name, its_node in reading.nodes.items() if its_node == node),
        selected=node in question.selected,
        forbidden=node in question.forbidden,
        path=tuple(reading.spelt(path)) if path else None,
    )


def _verdict(plan: Plan, analysis: Analysis) -> AdjustmentVerdict | NotInDiagram:
    if not (reading := read(plan, analysis)):
        return NotInDiagram(justified=None)
    question, biases, sufficient = reading.question, reading.biases(), []
    if curve := question.is_identified and analysis.sensitivity and analysis.sensitivity.specifications:
        readings = (read(plan, analysis_with_terms(terms, analysis)) for terms in curve.all_sets())
        sufficient = [bool(each and each.question.suffices(each.adjusted)) for each in readings]
    return AdjustmentVerdict(
        justified=not biases,
        biases=tuple(BiasingPath(**asdict(bias)) for bias in biases),
        is_direct=bool(biases) and replace(question, direct=True).suffices(reading.adjusted),
        outside=tuple(reading.outside),
        protected=tuple(reading.protected(analysis)),
        subgroups={} if biases else _biased_subgroups(plan, analysis),
        specifications=tuple(sufficient),
    )


def _biased_subgroups(plan: Plan, analysis: Analysis) -> dict[str, BiasingPath]:
    """An estimate within a subgroup is conditioned on it, as on a term."""
    found = {}
    for name in analysis.effects.subgroups if analysis.effects else ():
        if (reading := read(plan, analysis, also=[name])) and (biases := reading.biases()):
            found[name] = BiasingPath(**asdict(biases[0]))
    return found
