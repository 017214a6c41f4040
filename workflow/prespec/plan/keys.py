"""The schema's keys, as plans spell them: where each is found, and what it is for."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from prespec.plan.schema.base import Keys, PlanSection, closest_section


def fields(section: type[PlanSection]) -> dict[str, FieldInfo]:
    return {info.alias or name: info for name, info in section.model_fields.items()}


def section_at(section: type[PlanSection], at: Keys, stated: object = None) -> type[PlanSection]:
    """The section whose keys are found at this place. What is `stated` there tells apart the kinds that it can hold."""
    keys = iter(at)
    for key in keys:
        if info := fields(section).get(str(key)):
            section = closest_section(list(sections_in(info.annotation)) or [section], stated)
            if get_origin(info.annotation) is dict:
                next(keys, None)  # the author's own name for an entry
    return section


def sections_in(annotation: Any) -> Iterator[type[PlanSection]]:
    if isinstance(annotation, type) and issubclass(annotation, PlanSection):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)


def descriptions(section: type[BaseModel]) -> dict[str, str]:
    """The docstring under each key. pydantic can collect these, but does so at import, which slows every command."""
    found = {}
    for owner in reversed(section.__mro__[: section.__mro__.index(BaseModel)]):
        (definition,) = ast.parse(inspect.getsource(owner)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[section.model_fields[name].alias or name] = inspect.cleandoc(text)
    return found
