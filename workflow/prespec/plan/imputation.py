"""The variables that an imputation holds, and which of them it recomputes from their sources."""

import ast
from collections.abc import Collection, Mapping
from itertools import chain

from prespec.plan.expressions import names, parse, tested_for_absence
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable

FEWEST_LOST = 25  # for a model of censoring; one of fewer adds more noise than it removes bias


def modelled_variables(analysis: Analysis) -> tuple[str, ...]:
    """The model's variables that can be imputed, and its events."""
    model = analysis.model
    names = (*predictor_variables(analysis), model.outcome, model.competing, model.person_time)
    return tuple(dict.fromkeys(filter(None, names)))


def predictor_variables(analysis: Analysis) -> tuple[str, ...]:
    """Those of the terms, with the variables that components summarise in place of their scores."""
    scores = analysis.scores
    named = chain(analysis.model.predictors, *scores.values())
    return tuple(name for name in dict.fromkeys(named) if name not in scores)


def analysed_variables(analysis: Analysis) -> tuple[str, ...]:
    """Those whose imputed values the analysis uses: the model's, and the subgroups'."""
    subgroups = analysis.effects.subgroups if analysis.effects else ()
    return tuple(dict.fromkeys((*modelled_variables(analysis), *subgroups)))


def imputation_variables(
    analysis: Analysis, variables: Mapping[str, Variable], complete: Collection[str] = ()
) -> tuple[str, ...]:
    """All that the imputation holds. A composite brings its parts, unless it is among those known to be `complete`."""
    named = (*analysed_variables(analysis), *analysis.missing.auxiliary)
    events = analysis.model.response_variables if analysis.model.response.is_censored else ()
    open_to_gaps = (name for name in named if name not in events and name not in complete)
    return tuple(dict.fromkeys((*named, *(part for name in open_to_gaps for part in imputable_parts(name, variables)))))


def bearing_variables(analysis: Analysis, variables: Mapping[str, Variable]) -> frozenset[str]:
    """The directly imputed variables that reach the analysis. Any others only help to impute them."""
    held = imputation_variables(analysis, variables)
    return frozenset().union(*(imputed_sources(name, held, variables) for name in analysed_variables(analysis)))


def imputed_sources(name: str, held: Collection[str], variables: Mapping[str, Variable]) -> frozenset[str]:
    """The directly imputed variables that decide this one: itself, unless all its sources are among those held."""
    return _sources(name, held, variables) or frozenset([name])


def _sources(name: str, held: Collection[str], variables: Mapping[str, Variable]) -> frozenset[str]:
    expression = variables[name].expression if name in variables else None
    if not expression or _may_give_none(expression):
        return frozenset()
    found = [
        imputed_sources(source, held, variables) if source in held else _sources(source, held, variables)
        for source in names(expression)
    ]
    return frozenset().union(*found) if all(found) else frozenset()


def composite_parts(name: str, variables: Mapping[str, Variable]) -> tuple[str, ...]:
    """The parts of a variable that can be known while one of them is missing, as `died or infarct` can; else none.

    A part that the expression tests with missing() is left out, since the plan says what its absence means.
    """
    expression = variables[name].expression if name in variables else None
    if not expression:
        return ()
    nested = {source: composite_parts(source, variables) for source in names(expression)}
    if not (any(nested.values()) or (len(nested) > 1 and _may_skip_operand(expression))):
        return ()
    tested = tested_for_absence(ast.walk(parse(expression)))
    found = (part for source, own in nested.items() if source not in tested for part in own or (source,))
    return tuple(dict.fromkeys(found))


def imputable_parts(name: str, variables: Mapping[str, Variable]) -> tuple[str, ...]:
    """A composite's parts, if they can all be imputed and then decide it."""
    parts = composite_parts(name, variables)
    if not parts or any(variables[part].type in ("text", "date") for part in parts):
        return ()
    return parts if _sources(name, parts, variables) else ()


def _may_skip_operand(expression: str) -> bool:
    return any(
        isinstance(node, ast.BoolOp | ast.IfExp) or (isinstance(node, ast.Compare) and len(node.ops) > 1)
        for node in ast.walk(parse(expression))
    )


def _may_give_none(expression: str) -> bool:
    """Such a variable can be missing although its sources are not."""
    return any(isinstance(node, ast.Constant) and node.value is None for node in ast.walk(parse(expression)))
