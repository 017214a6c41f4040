"""Run a registered regression analysis plan, from YAML to a report."""

from importlib import import_module

__version__ = "0.3.0.dev0"
_API = ("PredictionModel", "Refusal", "RunFailure", "StudyResults", "load_model", "load_plan", "load_results", "run")


def __getattr__(name: str) -> object:
    """The API is loaded when first used, since every command imports this package. __init__.pyi has its types."""
    if name not in _API:
        raise AttributeError(f"module 'prespec' has no attribute {name!r}")
    return getattr(import_module("prespec.api"), name)


def __dir__() -> list[str]:
    return [*globals(), *_API]
