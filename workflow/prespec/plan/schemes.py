"""The schemes that repeat a strategy, in resampled or simulated data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from prespec.plan.schema.plan import Analysis


@dataclass(frozen=True)
class ResamplingScheme:
    key: str
    """In the plan and in results.json."""
    title: str
    implementation: str
    """Its `resampling.engine.Scheme`, by name, so that planning a run loads no statistics."""
    replicates: Callable[[Analysis], int | None]
    """About how many the analysis asks for, by which the work is split into blocks."""
    under: Literal["validation", "analysis", "plan", "pair"] = "validation"
    """Where its key is. One under the plan is built from the plan alone, one of a pair of analyses from the plan and
    its table, and any other from an analysis's rows."""
    names_variable: bool = False
    """Such a key decides which rows are complete, so every job of the analysis sees it."""

    @property
    def place(self) -> tuple[str, ...]:
        """The keys that lead to it within an analysis."""
        return ("validation", self.key) if self.under == "validation" else (self.key,)


def _repeats(analysis: Analysis) -> int | None:
    folded = analysis.validation.cross_validation if analysis.validation else None
    return folded.repeats if folded else None


_CENTRES = 4  # their number is not known until the data are read

SCHEMES = {
    scheme.key: scheme
    for scheme in (
        ResamplingScheme(
            "stability",
            "Stability",
            "prespec.resampling.stability:StabilityScheme",
            lambda analysis: analysis.stability.resamples if analysis.stability else None,
            under="analysis",
        ),
        ResamplingScheme(
            "null_benchmark",
            "Null benchmark",
            "prespec.resampling.null_benchmark:NullBenchmarkScheme",
            lambda analysis: analysis.null_benchmark.permutations if analysis.null_benchmark else None,
            under="analysis",
        ),
        ResamplingScheme(
            "bootstrap",
            "Bootstrap-corrected",
            "prespec.resampling.optimism:BootstrapScheme",
            lambda analysis: analysis.validation.bootstrap if analysis.validation else None,
        ),
        ResamplingScheme(
            "cross_validation", "Cross-validated", "prespec.resampling.cross_validation:CrossValidationScheme", _repeats
        ),
        ResamplingScheme(
            "split",
            "Split sample",
            "prespec.resampling.split:SplitScheme",
            lambda analysis: 1 if analysis.validation and analysis.validation.split else None,
        ),
        ResamplingScheme(
            "leave_out",
            "Centres left out",
            "prespec.resampling.leave_out:LeaveOutScheme",
            lambda analysis: _CENTRES if analysis.validation and analysis.validation.leave_out else None,
            names_variable=True,
        ),
        ResamplingScheme(
            "compare", "Comparison", "prespec.resampling.comparison:ComparisonScheme", lambda _: None, "pair"
        ),
        ResamplingScheme(
            "simulation",
            "Simulation",
            "prespec.resampling.simulation.scenario:SimulationScheme",
            lambda _: None,
            "plan",
        ),
    )
}
