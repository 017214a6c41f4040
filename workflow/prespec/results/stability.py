"""How a choice of terms varies between resamples, by the measures of Heinze, Wallisch and Dunkler (2018)."""

from typing import Annotated

from prespec.results.base import WRITTEN_IF_GIVEN, AllFailed, Failure, Number, ReplicateCounts, Result


class HalfSamples(Result):
    replicates: ReplicateCounts
    inclusion: dict[str, float] | None = None
    """Absent if every half-sample failed."""


class ModelFrequency(Result):
    terms: tuple[str, ...]
    share: float
    selected: bool


class PairFrequency(Result):
    terms: tuple[str, str]
    share: float
    expected: float
    """If the two were chosen independently."""


class CoefficientStability(Result):
    """Over the resamples, in which a coefficient that was left out counts as zero."""

    estimate: Number
    """In the selected model."""
    median: Number
    ci_low: Number
    ci_high: Number
    positive: float
    negative: float
    sign_changes: Number
    """Of the resamples that include it, the share with the opposite sign."""
    full_estimate: Number = None
    full_se: Number = None
    rmsd_ratio: Number = None
    """The root mean squared difference from the full model's estimate, over its standard error."""
    conditional_bias: Number = None
    """Relative to the full model's estimate, in the resamples that include it."""


class StabilityResult(Result):
    replicates: ReplicateCounts
    half_samples: HalfSamples
    inclusion: dict[str, float]
    selected: tuple[str, ...]
    models: tuple[ModelFrequency, ...]
    """The most frequent."""
    distinct_models: int
    selected_share: float
    pairs: tuple[PairFrequency, ...]
    """Those furthest from independence first."""
    coefficients: dict[str, CoefficientStability] | None = None
    """With the next two, absent where the model is not one equation."""
    not_comparable: tuple[str, ...] | None = None
    """Terms whose columns each resample makes anew."""
    no_full_model: Annotated[Failure | None, WRITTEN_IF_GIVEN] = None


class HalfSamplesOnly(AllFailed):
    """No bootstrap resample gave a model."""

    half_samples: HalfSamples
