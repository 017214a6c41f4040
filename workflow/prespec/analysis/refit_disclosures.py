"""A refit differs from the whole fit by the residuals of those whom it leaves out, who must not be one or two."""

import math
from collections.abc import Iterator, Mapping

from prespec.disclosure import FEWEST_UNSOLVABLE, SMALLEST_GROUP
from prespec.disclosure.gate import complement
from prespec.disclosure.groups import round_step
from prespec.disclosure.suppression import ROUNDED, Disclosures, Place, Suppression, step_for
from prespec.results.analysis import AnalysisResult
from prespec.results.results import Results
from prespec.results.sensitivity import CentreRefits, SensitivityResult, SpecificationCurve, WithoutCentre
from prespec.results.validation import BootstrapResult, Differences, MetricInterval

_STATISTICS = ("least", "median", "greatest")


def refit_disclosures(result: SensitivityResult, n: int, events: int | None) -> Disclosures:
    size = min(n, events or n) / 2
    steps = {name: step_for(each.ci_low, each.ci_high, size) for name, each in result.contrasts.items()}
    found = []
    if result.influential and 0 < result.influential.left_out < FEWEST_UNSOLVABLE:
        reason = "The estimate without the influential would give their outcomes, so it is rounded."
        found.append(Suppression([], reason, _contrasts(("influential",), steps)))
    if isinstance(result.leave_out, CentreRefits):
        found += _of_centres(result.leave_out, steps)
    if (curve := result.specifications) and 0 < curve.left_out < FEWEST_UNSOLVABLE:
        found.append(_of_specifications(curve, steps))
    return Disclosures([], found)


def _contrasts(refit: Place, steps: dict[str, float]) -> list[tuple[Place, float]]:
    return [(("sensitivity", *refit, "contrasts", name), step) for name, step in steps.items()]


def _of_centres(centres: CentreRefits, steps: dict[str, float]) -> Iterator[Suppression]:
    """The gate withholds a small centre's refit. The others would give it, since all the influences sum to nothing."""
    refits = [each for each in centres.refits if isinstance(each, WithoutCentre)]
    other = complement([each.left_out for each in refits], centres.no_centre)
    if other is not None:
        reason = (
            "Together, the refits without each centre would give the outcomes of one or two participants, so that "
            f"without the smallest listed centre is {ROUNDED}."
        )
        yield Suppression([], reason, _contrasts(("leave_out", "refits", other), steps))
    hidden = [each for at, each in enumerate(refits) if at == other or each.left_out < SMALLEST_GROUP]
    for name, found in centres.ranges.items():
        theirs = {each.contrasts[name].estimate for each in hidden if name in each.contrasts}
        ends = (key for key in ("least", "greatest") if getattr(found, key) in theirs)
        yield Suppression(
            [], rounded=[(("sensitivity", "leave_out", "ranges", name, key), steps[name]) for key in ends]
        )


def _of_specifications(curve: SpecificationCurve, steps: dict[str, float]) -> Suppression:
    refits: list[Place] = [("planned",), *(("refits", at) for at in range(len(curve.refits)))]
    rounded = [each for refit in refits for each in _contrasts(("specifications", *refit), steps)]
    at = ("sensitivity", "specifications", "ranges")
    rounded += [((*at, name, key), step) for name, step in steps.items() for key in _STATISTICS]
    reason = f"The sets of covariates lack one or two participants, so their estimates are {ROUNDED}."
    return Suppression([], reason, rounded)


def comparison_disclosures(results: Results) -> dict[tuple[str, ...], Disclosures]:
    """In the development data, two models are compared by refitting both to the participants whom they share."""
    fitted = {key: each for key, each in results.analyses.items() if isinstance(each, AnalysisResult)}
    outputs: dict[tuple[str, ...], Disclosures] = {}
    for key, analysis in fitted.items():
        for id, found in analysis.validation.differences.items() if analysis.validation else ():
            if isinstance(found, Differences):
                near = [
                    rounded_comparison(("validation", "differences", id), side, own.metrics, found.n)
                    for side, whole in (("model", analysis), ("rival", fitted.get(id)))
                    if whole and whole.validation and 0 < whole.n - found.n < FEWEST_UNSOLVABLE
                    if isinstance(own := whole.validation.bootstrap, BootstrapResult)
                ]
                outputs["analyses", key, "differences", id] = Disclosures([], near)
    return outputs


def rounded_comparison(at: Place, side: str, metrics: Mapping[str, MetricInterval], n: int) -> Suppression:
    """A row's part in a difference is at most about its part in the metric, which therefore sets the step."""
    steps = [((*at, name), round_step(each.se / math.sqrt(n)) if each.se else 0) for name, each in metrics.items()]
    where = f" in ‘{at[2]}’" if at[1] == "external" else ""
    reason = (
        f"The comparison with ‘{at[-1]}’{where} lacks only one or two of those whom one model scored, and so would "
        "give their predictions. That model’s values in it and the curves are withheld, and differences are rounded, "
        f"with wider intervals."
    )
    curves = [(*at, each, "curves") for each in ("model", "rival")]
    return Suppression([(*at, side, name) for name in metrics], reason, steps, removed=curves)
