"""Validation in a random share of the rows, which is held out from the whole strategy."""

from prespec.resampling.apparent import assess_frozen
from prespec.resampling.blocks import Block
from prespec.resampling.engine import Scheme, attempt_each
from prespec.resampling.held_out import develop_without, overfitting
from prespec.resampling.metrics.cohort import FINAL, validation_of
from prespec.resampling.metrics.intervals import error_in
from prespec.results.base import ReplicateCounts
from prespec.results.validation import Metric, ModelPerformance, Performance, SplitResult
from prespec.sampling.draws import split
from prespec.strategy.context import Context


class SplitBlock(Block):
    splits: tuple[tuple[ModelPerformance, int], ...]
    """With the number of rows that developed the model."""


class SplitScheme(Scheme[SplitBlock]):
    count, block_type = 1, SplitBlock

    def __init__(self, context: Context) -> None:
        self.context, self.validation = context, validation_of(context)

    def run(self, indices: range) -> SplitBlock:
        splits, failures = attempt_each(self._split, indices)
        return SplitBlock(failures=failures, splits=tuple(splits))

    def _split(self, index: int) -> tuple[ModelPerformance, int]:
        context, share = self.context, self.validation.split
        assert share
        held_out = split(context.rows, context.analysis.model.cluster, share, context.generator("split rows"))
        development, fitted, cohort = develop_without(context, held_out, "split")
        return assess_frozen(development, fitted, cohort, "split"), len(development.rows.without_later_visits())

    def summarise(self, block: SplitBlock, counts: ReplicateCounts) -> SplitResult:
        ((found, developed_on),) = block.splits
        result = SplitResult.of_parts(found, replicates=counts, developed_on=developed_on)
        if self.validation.is_wald:
            return result
        context, final = self.context, self.context.fit()
        share, level = 1 - developed_on / len(context.rows.without_later_visits()), context.analysis.inference.level

        def for_final_model(held_out: Performance, id: str) -> dict[str, Metric]:
            overfit = overfitting(context, final, id, held_out.metrics["c_index"].estimate)
            return {
                name: Metric.of_parts(metric, overfit.split(name, metric.estimate, error_in(metric), share, level))
                for name, metric in held_out.metrics.items()
                if metric.se and metric.estimate is not None
            }

        members = {id: member.replace(**for_final_model(member, id)) for id, member in found.members.items()}
        return result.replace(**for_final_model(found, FINAL), members=members)
