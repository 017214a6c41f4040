"""Run a registered regression analysis plan, from YAML to a report."""

from importlib import import_module

__version__ = "0.3.1"
_API = {
    "run": "api.command",
    "load_plan": "api.plan",
    **dict.fromkeys(("load_results", "StudyResults"), "api.results"),
    **dict.fromkeys(("load_model", "PredictionModel"), "api.model"),
    **dict.fromkeys(("Refusal", "RunFailure"), "errors"),
}


def __getattr__(name: str) -> object:
    """The API is loaded when first used, since every command imports this package. __init__.pyi has its types."""
    if name not in _API:
        raise AttributeError(f"module 'prespec' has no attribute {name!r}")
    return getattr(import_module(f"prespec.{_API[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_API]
