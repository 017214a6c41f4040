"""The families of regression model. Each module or folder here that defines a MODEL_TYPE is one.

A folder's __init__.py holds the traits and words, which need no NumPy, so that `check` stays quick.
"""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules

from prespec.families.model_type import ModelType
from prespec.families.responses import RESPONSES, ResponseType

_SHARED = ("glm", "likelihood", "second_fit")  # not imported here, since they need NumPy


def _discover() -> dict[str, ModelType]:
    """In order of response, with the usual model of each first."""
    modules = [import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__) if each.name not in _SHARED]
    found: list[ModelType] = [module.MODEL_TYPE for module in modules if hasattr(module, "MODEL_TYPE")]
    found.sort(key=lambda each: (RESPONSES.index(each.response), not each.canonical_link))
    return {each.name: each for each in found}


FAMILIES = _discover()


def family_names(condition: Callable[[ModelType], object]) -> list[str]:
    """Of the families that meet the condition, as a plan names them."""
    return [name for name, each in FAMILIES.items() if condition(each)]


def usual_family(response: ResponseType) -> str:
    return family_names(lambda each: each.response is response)[0]


def family_labels(condition: Callable[[ModelType], object]) -> list[str]:
    """Of the families that meet the condition, as prose names them."""
    return [FAMILIES[name].words.label for name in family_names(condition)]
