"""Blanks the numbers that `solvable` finds. Each job says what it would publish, and the run judges them together."""

import io
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import Any, Self

import numpy as np

from prespec.arrays import Floats, Index
from prespec.disclosure.groups import hiding_step, multiple, round_step
from prespec.disclosure.solvable import subtractable
from prespec.errors import FitFailure
from prespec.files import Record
from prespec.results.analysis import PlannedAnalysis
from prespec.results.base import Check, Failed

ANY = "(any)"  # in a place, every key or position. No variable can have this name.
Place = tuple[str | int, ...]
"""A path in the results of one analysis or summary. In a list, a name picks the entry for that variable."""

# An outcome's sum takes estimates with it, so a description gives way to it.
PRIMARY_OUTCOME, OTHER_OUTCOME, SUMMARY, PRIMARY_BASELINE, OTHER_BASELINE = range(5)

ROUNDED = "rounded, with wider intervals and no p-value"
_SEE_PRIVATE = "The private folder’s individuals.json has every number."

_BLANKED = {
    *("estimate", "se", "ci_low", "ci_high", "limit", "df", "fmi", "monte_carlo_se"),
    *("statistic", "p", "p_two_sided", "p_lower", "p_upper", "p_adjusted", "p_repeated"),
    *("full_estimate", "full_se", "rmsd_ratio", "conditional_bias"),
    *("mean", "sd", "min", "max", "rate"),
    *("log_p", "criterion", "difference", "shift", "aic", "bic", "loglik"),
    *("r2", "adj_r2", "predicted_r2", "cp", "sigma", "theta", "theta_se", "df_residual", "gvif", "vif"),
    *("cluster_sd", "icc", "icc_low", "icc_high", "latent_icc", "autocorrelation"),
}
_OUTWARDS: dict[str, Callable[[float], int]] = {"least": math.floor, "greatest": math.ceil}


@dataclass(frozen=True)
class Suppression:
    blanked: Sequence[Place]
    reason: str = ""
    """For a caution, where more than a description is withheld."""
    rounded: Sequence[tuple[Place, float]] = ()
    """Estimates or single numbers, each with its step. Tests keep their verdict. A step of 0 blanks an estimate."""
    removed: Sequence[Place] = ()
    """Optional parts, which go whole."""
    failed: Sequence[Place] = ()
    """Parts that give way to a failure, whose message is the reason. The empty place is the whole analysis."""


def step_for(low: float | None, high: float | None, size: float) -> float:
    """Of an estimate with this interval, which is about four standard errors wide; 0 if it has none."""
    return 0 if low is None or high is None or low == high else hiding_step((high - low) / 4, size)


def steps_within(tree: Any, place: Place, size: float) -> Iterator[tuple[Place, float]]:
    """For each estimate at or below the place, the step that hides any one of `size` participants."""
    for container, key, _ in _at(tree, place[:1], ""):
        if len(place) == 1 and isinstance(found := container[key], dict) and "estimate" in found:
            yield (key,), step_for(found.get("ci_low"), found.get("ci_high"), size)
        else:
            yield from (((key, *at), step) for at, step in steps_within(container[key], place[1:] or (ANY,), size))


@dataclass(frozen=True)
class GroupSum:
    """The sum of a variable over a group, which a mean, a total or a regression gives."""

    variable: str
    members: Index
    """A code for each participant with their value, since other records may give them another."""
    suppression: Suppression
    precedence: int
    """Of two that can be subtracted, the higher is withheld."""
    in_pairs: bool = True
    """False where only a difference of one participant can be solved. It is judged among sums of its own kind."""

    @classmethod
    def of(cls, variable: str, whose: Index, values: Floats, suppression: Suppression, precedence: int) -> Self:
        seen = ~np.isnan(values)
        bits = (values[seen] + 0.0).astype(np.float32).view(np.uint32)
        return cls(variable, (whose[seen].astype(np.int64) << 32) + bits, suppression, precedence)


@dataclass(frozen=True)
class Disclosures:
    """Of one analysis or summary."""

    sums: Sequence[GroupSum]
    certain: Sequence[Suppression] = field(default_factory=list)
    """Withheld whatever else is published."""

    def to_bytes(self) -> bytes:
        sums = [(each.variable, asdict(each.suppression), each.precedence, each.in_pairs) for each in self.sums]
        header, buffer = json.dumps([sums, list(map(asdict, self.certain))]).encode(), io.BytesIO()
        np.savez(buffer, np.frombuffer(header, np.uint8), *(each.members for each in self.sums))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            header, *members = stored.values()
        sums, certain = json.loads(header.tobytes())
        return cls(
            [GroupSum(name, own, Suppression(**how), *at) for (name, how, *at), own in zip(sums, members, strict=True)],
            [Suppression(**each) for each in certain],
        )


def suppressed(results: Record, outputs: Mapping[tuple[str, ...], Disclosures]) -> Record:
    """`outputs` are by their place in the results, which are changed in place, and then list what was changed."""
    changed, rounded = set[str](), dict[str, set[str]]()
    reasons: dict[tuple[str, str], list[str]] = {}
    for (part, key, *_), suppression in _due(outputs):
        own, path = results[part][key], f"{part}.{key}"
        if "failure" in own:
            continue
        if () in map(tuple, suppression.failed):
            heading = {name: item for name, item in own.items() if name in PlannedAnalysis.model_fields}
            results[part][key] = _failure(suppression) | heading
            changed.add(path)
            continue
        found = list(_apply(suppression, own, path))
        for place, step in suppression.rounded:
            for tree, name, at in _at(own, place, path):
                if at not in rounded:  # twice would widen it twice
                    rounded[at] = set(_ids(tree[name]))
                    found += _round(tree, name, at, step)
        if found and suppression.reason:
            reasons.setdefault((part, key), []).append(suppression.reason)
        changed.update(found)
    for (part, key), given in reasons.items():
        if "checks" in results[part][key]:
            results[part][key]["checks"].append(Check.of("Withheld", True, _said_once(given)).to_json())
    for family in ("multiplicity", "multiplicity_post_hoc"):
        for id in sorted(set[str]().union(*rounded.values())):
            for tree, _, at in _at(results, [family, "hypotheses", id], ""):
                carried = _blank_carried(results, tree[id]["p"], tree[id]["p_adjusted"], "")
                changed.update(each[1:] for each in (*carried, *_blank(tree, id, at)))
    return results | ({"suppressed": sorted(changed)} if changed else {})


def _blank_carried(tree: Any, p: float | None, adjusted: float | None, path: str) -> Iterator[str]:
    """A stepwise procedure passes a multiple of one hypothesis's p-value on to others, as their adjusted one."""
    if not (p and adjusted) or not 1 <= adjusted / p < 1000 or adjusted == 1:
        return
    if not math.isclose(adjusted / p, Fraction(adjusted / p).limit_denominator(100), rel_tol=1e-9):
        return
    for _, key, at in _at(tree, [ANY], path):
        if key == "p_adjusted" and tree[key] == adjusted:
            yield from _blank(tree, key, at)
        elif isinstance(tree[key], dict):
            yield from _blank_carried(tree[key], p, adjusted, at)


def _said_once(reasons: list[str]) -> str:
    sentences = dict.fromkeys(each for reason in reasons for each in re.split(r"(?<=\.) (?=[A-Z])", reason))
    return " ".join([*sentences, _SEE_PRIVATE])


def _apply(suppression: Suppression, output: Record, path: str) -> Iterator[str]:
    for found in (found for place in suppression.blanked for found in _at(output, place, path)):
        yield from _blank(*found)
    for tree, key, at in (found for place in suppression.removed for found in _at(output, place, path)):
        tree[key] = None
        yield at
    for tree, key, at in (found for place in suppression.failed for found in _at(output, place, path)):
        tree[key] = _failure(suppression)
        yield at


def _failure(suppression: Suppression) -> Record:
    return Failed.of(FitFailure("discloses a participant", _said_once([suppression.reason]))).to_json()


def _ids(record: object) -> Iterator[str]:
    """Of the hypotheses of the multiplicity section within it, whose p-values that section repeats."""
    for key, item in record.items() if isinstance(record, dict) else ():
        if isinstance(item, dict):
            yield from _ids(item)
        elif key == "hypothesis" and item:
            yield item


def _due(outputs: Mapping[tuple[str, ...], Disclosures]) -> Iterator[tuple[tuple[str, ...], Suppression]]:
    by_variable: dict[tuple[str, bool], list[tuple[tuple[str, ...], GroupSum]]] = {}
    for place, output in outputs.items():
        yield from ((place, each) for each in output.certain)
        for each in output.sums:
            by_variable.setdefault((each.variable, each.in_pairs), []).append((place, each))
    for (_, in_pairs), sums in by_variable.items():
        sums.sort(key=lambda each: each[1].precedence)
        verdicts = subtractable([each.members for _, each in sums], in_pairs)
        yield from ((place, each.suppression) for (place, each), due in zip(sums, verdicts, strict=True) if due)


def _at(tree: Any, place: Sequence[str | int], path: str) -> Iterator[tuple[Any, Any, str]]:
    """Each container and key that the place names, with its dotted path."""
    if not isinstance(tree, dict | list):
        return
    for key, item in list(tree.items() if isinstance(tree, dict) else enumerate(tree)):
        name = item.get("variable", key) if isinstance(tree, list) and isinstance(item, dict) else key
        if item is not None and place[0] in (ANY, name):
            yield from _at(item, place[1:], f"{path}.{key}") if place[1:] else [(tree, key, f"{path}.{key}")]


def _blank(tree: Any, key: Any, path: str) -> Iterator[str]:
    """A number, or all the estimates within a record. Yields the path of each that it changes."""
    if isinstance(value := tree[key], float):
        tree[key] = None
        yield path
    for _, inner, at in _at(value, [ANY], path):
        if inner in _BLANKED or isinstance(value[inner], dict | list):
            yield from _blank(value, inner, at)


def _round(tree: Any, key: Any, path: str, step: float) -> list[str]:
    if isinstance(value := tree[key], float):
        tree[key] = multiple(value, step or round_step(abs(value)), _OUTWARDS.get(key, round))
        return [path]
    return round_estimate(value, step, path)


def round_estimate(record: Record, step: float, path: str = "") -> list[str]:
    """In place. The interval holds the exact one wherever in its step the estimate lies, and so does not show where."""
    exact = {name: record.get(name) for name in ("estimate", "ci_low", "ci_high")}
    changed = list(_blank([record], 0, path))
    if step and (estimate := exact["estimate"]) is not None:
        for name, value in exact.items():
            if value is not None:
                away = (value - estimate) / step
                reach = math.copysign(math.ceil(10 * abs(away) + 5) / 10, away) if away else 0
                record[name] = float(f"{step * (round(estimate / step) + reach):.12g}")
        for test in (record, *record.values()):
            if isinstance(test, dict) and "p" in test:
                test["rounded_to"] = step
    return changed
