"""Reads the results.json of any release, and writes today's."""

from pathlib import Path

from pydantic import ValidationError

from prespec.errors import Refusal
from prespec.files import read_json, write_json
from prespec.results.migrations import migrated
from prespec.results.results import FORMAT, Results

_ADVICE = "Give the results.json of a run's output folder, unedited."


def load_results(path: Path) -> Results:
    try:
        stored = read_json(path)
    except OSError as error:
        raise Refusal(f"{path} cannot be read ({error.strerror}). {_ADVICE}") from None
    except (ValueError, RecursionError):
        raise Refusal(f"{path} is not whole JSON. {_ADVICE}") from None
    if not isinstance(stored, dict) or not isinstance(stored.get("prespec"), int):
        raise Refusal(f"{path} does not hold prespec's results. {_ADVICE}")
    if stored["prespec"] > FORMAT:
        found = f"{path} is in results format {stored['prespec']}"
        raise Refusal(f"{found}, and this prespec reads formats up to {FORMAT}. Upgrade prespec.")
    try:
        return Results.model_validate(migrated(stored))
    except ValidationError as error:
        # Each member of a union has its own error, and the deepest is that of the member that was meant.
        deepest = max(error.errors(), key=lambda each: len(each["loc"]))
        fault = f"at {'.'.join(map(str, deepest['loc']))}: {deepest['msg']}"
    except (KeyError, TypeError, AttributeError) as error:
        fault = f"({error!r})"
    raise Refusal(f"{path} is damaged, or from a later release, {fault}. {_ADVICE}")


def save_results(path: Path, results: Results) -> None:
    """Whatever is private is written too, so what is to be published passes the disclosure gate first."""
    write_json(path, results.to_json(), indent=1)
