"""The main numbers of each run, kept in the register so that later results cannot replace them unseen."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from prespec.errors import Refusal
from prespec.files import file_hash, plain
from prespec.register.cache import CACHE
from prespec.register.changes import Changes
from prespec.register.entries import LockEntry, ResultsEntry
from prespec.register.exact_estimates import filed
from prespec.register.timeline import Timeline
from prespec.results.analysis import AnalysisResult, FailedAnalysis
from prespec.results.estimates import PointEstimate
from prespec.results.history import (
    EarlierAnalysis,
    EarlierComparison,
    EarlierEffects,
    EarlierEstimate,
    EarlierExposure,
    EarlierMetric,
    EarlierResults,
)
from prespec.results.results import Results
from prespec.results.storage import load_results
from prespec.results.validation import CorrectedMetric, CorrectedMetrics, Metrics, ValidationResult
from prespec.settings import study_folder

MOST_ESTIMATES = 30


def main_numbers(results: Results) -> dict[str, EarlierAnalysis]:
    return {key: _main_numbers(analysis) for key, analysis in results.analyses.items()}


def _main_numbers(analysis: AnalysisResult | FailedAnalysis) -> EarlierAnalysis:
    """The exposure's effects, or where there is none the first coefficients."""
    if isinstance(analysis, FailedAnalysis):
        return EarlierAnalysis(coefficients={}, performance=())
    exposure, joint, effects = analysis.plan.model.exposure, analysis.exposure, analysis.effects
    coefficients = {
        name: found
        for name, found in analysis.as_reported().coefficients.items()
        if name != "intercept" and not joint and (not exposure or name.partition("[")[0] == exposure)
    }
    comparisons = tuple(
        EarlierComparison.of_parts(_estimate(each), value=each.value, versus=each.versus, at=each.at)
        for each in (joint.comparisons[:MOST_ESTIMATES] if joint else ())
    )
    found = EarlierAnalysis(
        n=analysis.n,
        events=analysis.events,
        coefficients=_estimates(coefficients),
        effects=EarlierEffects(contrasts=_estimates(effects.contrasts)) if effects and effects.contrasts else None,
        exposure=EarlierExposure(comparisons=comparisons) if joint else None,
        performance=tuple(_performance(analysis.validation)) if analysis.validation else (),
    )
    return found.replace(boundary=analysis.interim.present.z) if analysis.interim else found


def _estimates(named: Mapping[str, PointEstimate]) -> dict[str, EarlierEstimate]:
    return {name: _estimate(found) for name, found in islice(named.items(), MOST_ESTIMATES)}


def _estimate(found: PointEstimate) -> EarlierEstimate:
    """A penalised coefficient has no interval or test."""
    fields = {name: getattr(found, name, None) for name in EarlierEstimate.model_fields}
    return EarlierEstimate.model_validate({key: value for key, value in fields.items() if value or key != "rounded_to"})


def _performance(validation: ValidationResult) -> Iterator[EarlierMetric]:
    external = ((f"external data ‘{name}’", found) for name, found in validation.external.items())
    internal = ("bootstrap", validation.bootstrap), ("cross_validation", validation.cross_validation)
    for scheme, found in (*internal, *external):
        for name in ("c_index", "r2"):
            if isinstance(found, Metrics | CorrectedMetrics) and (metric := found.metrics.get(name)):
                estimate = metric.corrected if isinstance(metric, CorrectedMetric) else metric.estimate
                yield EarlierMetric(scheme=scheme, metric=name, estimate=estimate)


def unrecorded_estimates(plan_path: Path, timeline: Timeline) -> dict[str, dict[str, EarlierAnalysis]]:
    """By the hash of their results, those of runs by 0.2.0 that the cache or an output folder still has."""
    lacking = {entry.results_hash for entry in timeline.every(ResultsEntry) if entry.analyses is None}
    lacking -= {key for entry in timeline.every(LockEntry) for key in entry.estimates}
    found = {}
    for place in (f"{CACHE}/*/results/*", "reports/*", "*") if lacking else ():
        for path in study_folder(plan_path).glob(f"{place}/results.json"):
            with suppress(OSError, Refusal):
                if (results_hash := file_hash(path)) in lacking:
                    found[results_hash] = main_numbers(load_results(path))
    return {key: filed(each, plan_path.parent) for key, each in found.items()}


def earlier_results(changes: Changes) -> tuple[EarlierResults, ...]:
    """The first results on each state of the data that a later lock replaced."""
    timeline = changes.timeline
    rescued = {key: found for entry in timeline.every(LockEntry) for key, found in entry.estimates.items()}
    first: dict[str, EarlierResults] = {}
    of_earlier_looks = {each.replaced.sha256 for each in changes.of_data if each.replaced and each.new_look}
    for entry in timeline.own(ResultsEntry):
        hashes = entry.data_hashes
        gone = {sha256 for path, sha256 in hashes.items() if timeline.locked_hash(path) != sha256}
        if entry.status == "prespecified":
            last = (lock for path in hashes for lock in timeline.locks(path)[-1:])
            gone -= {sha256 for lock in last for sha256 in gone if changes.is_same(lock, [sha256])}
        if entry.version and entry.status != "blind" and gone - of_earlier_looks:
            found = EarlierResults(
                version=entry.version,
                plan_hash=entry.plan_hash,
                data_hashes=hashes,
                results_hash=entry.results_hash,
                analyses=entry.analyses or rescued.get(entry.results_hash, {}),
            )
            first.setdefault(str(sorted(hashes.items())), found)
    return tuple(first.values())


def same_numbers(earlier: ResultsEntry, later: ResultsEntry) -> bool:
    """Rounded numbers can agree where the exact ones do not."""
    is_same_run = (earlier.plan_hash, earlier.data_hashes) == (later.plan_hash, later.data_hashes)
    if not (earlier.analyses and later.analyses):
        return is_same_run
    is_exact = not any(each.exact for each in later.analyses.values())
    return later.same_as == earlier.results_hash or (
        (is_exact or is_same_run) and are_equal(earlier.analyses, later.analyses)
    )


def are_equal(one: Mapping[str, EarlierAnalysis], other: Mapping[str, EarlierAnalysis]) -> bool:
    """Labels may have been reworded in between."""
    return list(_numbers(plain(one))) == list(_numbers(plain(other)))


def _numbers(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)
    elif isinstance(value, int | float):
        yield f"{value:.6g}"
