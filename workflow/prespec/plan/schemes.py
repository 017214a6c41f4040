"""The resampling schemes that an analysis can ask for."""

from collections.abc import Callable
from dataclasses import dataclass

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
    validates: bool = True
    """Whether its key is under `validation`."""
    names_variable: bool = False
    """Such a key decides which rows are complete, so every job of the analysis sees it."""

    @property
    def place(self) -> tuple[str, ...]:
        """The keys that lead to it within an analysis."""
        return ("validation", self.key) if self.validates else (self.key,)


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
            validates=False,
        ),
        ResamplingScheme(
            "null_benchmark",
            "Null benchmark",
            "prespec.resampling.null_benchmark:NullBenchmarkScheme",
            lambda analysis: analysis.null_benchmark.permutations if analysis.null_benchmark else None,
            validates=False,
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
    )
}
