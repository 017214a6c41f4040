"""The register is submitted, so its estimates are rounded. The exact ones stay beside it, each run's on a line."""

import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from prespec.files import content_hash, json_bytes, plain, write_atomically
from prespec.register.cache import cache_folder, write_to_cache
from prespec.register.chain import lines_of
from prespec.results.history import EarlierAnalysis, History

ESTIMATES = "register.estimates"


def filed(analyses: Mapping[str, EarlierAnalysis], plans_folder: Path) -> dict[str, EarlierAnalysis]:
    """Keeps the exact numbers, and gives those for the register, whose lock must be held."""
    from prespec.disclosure.earlier import rounded

    if not analyses:
        return {}
    # Without the salt, the hash would confirm a guess at the one value by which two runs differ.
    content = {"salt": secrets.token_hex(16), "analyses": plain(analyses)}
    own, cached = (b"\n".join([*lines_of(path), json_bytes(content)]) for path in _files(plans_folder))
    write_atomically(plans_folder / ESTIMATES, own)
    write_to_cache(plans_folder, ESTIMATES, cached)
    return {key: rounded(each).replace(exact=content_hash(content)) for key, each in analyses.items()}


def restored(analyses: Mapping[str, EarlierAnalysis], plans_folder: Path) -> dict[str, EarlierAnalysis]:
    """They stay rounded, and are reported so, if their line is lost or edited."""
    for sha256 in {each.exact for each in analyses.values() if each.exact}:
        for line in (line for path in _files(plans_folder) for line in reversed(lines_of(path))):
            with suppress(ValueError):  # as for git's marks of a conflict
                if content_hash(content := json.loads(line)) == sha256:
                    return {key: EarlierAnalysis.model_validate(content["analyses"][key]) for key in analyses}
    return dict(analyses)


def with_exact_estimates(history: History, plans_folder: Path) -> History:
    return history.with_analyses(lambda analyses, _: restored(analyses, plans_folder))


def _files(plans_folder: Path) -> tuple[Path, Path]:
    """The cache's copy outlasts a change of branch."""
    return plans_folder / ESTIMATES, cache_folder(plans_folder) / ESTIMATES
