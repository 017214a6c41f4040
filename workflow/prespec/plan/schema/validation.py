"""Validation of a prediction model, and the sample size that developing one needs."""

from prespec.plan.schema.base import Folds, Resamples, Section, Share


class CrossValidation(Section):
    folds: Folds = 10
    repeats: int = 1


class Validation(Section):
    bootstrap: Resamples | None = None
    cross_validation: CrossValidation | None = None
    split: Share | None = None
    leave_out: str | None = None
    horizon: float | None = None
    thresholds: tuple[Share, ...] = ()
    subgroups: tuple[str, ...] = ()
    recalibrate: bool = False

    def variables_used(self) -> tuple[str, ...]:
        return (self.leave_out, *self.subgroups) if self.leave_out else self.subgroups


class SampleSize(Section):
    r2: Share | None = None
    prevalence: Share | None = None
    parameters: int | None = None
