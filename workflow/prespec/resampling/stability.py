"""How fragile a choice of terms is: the whole strategy, repeated in bootstrap resamples and in half-samples.

The measures are those of Heinze, Wallisch and Dunkler (2018).
"""

from collections import Counter

import numpy as np

from prespec.arrays import Floats, Mask
from prespec.estimation.design import Design
from prespec.plan.schema.model import parts
from prespec.prediction.components import with_scores
from prespec.resampling.blocks import Array, Block
from prespec.resampling.engine import Scheme, attempt_each
from prespec.results.base import Failed, ReplicateCounts
from prespec.results.estimates import Coefficient
from prespec.results.stability import (
    CoefficientStability,
    HalfSamples,
    HalfSamplesOnly,
    ModelFrequency,
    PairFrequency,
    StabilityResult,
)
from prespec.sampling.draws import bootstrap, split
from prespec.sampling.failures import count_failures
from prespec.selection.full_model import full_model
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedStrategy

MODELS_KEPT = 20
PAIRS_KEPT = 300


class StabilityBlock(Block):
    included: Array
    """Resamples by terms."""
    coefficients: Array
    half_failures: tuple[str, ...]
    half_included: Array


class StabilityScheme(Scheme[StabilityBlock]):
    """A replicate is a resample and a half-sample. Either may fail without costing the other."""

    block_type = StabilityBlock

    def __init__(self, context: Context) -> None:
        analysis, model = context.analysis, context.analysis.model
        assert analysis.stability
        self.context, self.count = context, analysis.stability.resamples
        self.terms, self.cluster = model.all_terms, model.drawn_whole
        # Each resample makes these terms' columns anew, so their coefficients mean something different in each.
        changing = {name for name, shape in model.shape.items() if isinstance(shape.spline, int)}.union(analysis.scores)
        self.not_comparable = [term for term in self.terms if not changing.isdisjoint(parts(term))]
        steady = [term for term in self.terms if term not in self.not_comparable]
        design = Design.of(steady, context.variables, model.shape)
        self.term_of = {name: term for term in steady for name in design.term_names[term]}
        has_intercept = model.response.has_mean and not self.not_comparable
        self.coefficients = ["intercept", *self.term_of] if has_intercept else list(self.term_of)

    def run(self, indices: range) -> StabilityBlock:
        resamples, failures = attempt_each(self._bootstrap, indices)
        halves, half_failures = attempt_each(self._half_sample, indices)
        return StabilityBlock(
            failures=failures,
            included=np.array([included for included, _ in resamples]),
            coefficients=np.array([coefficients for _, coefficients in resamples]),
            half_failures=half_failures,
            half_included=np.array(halves),
        )

    def _bootstrap(self, index: int) -> tuple[list[bool], list[float]]:
        rng = self.context.generator("stability", index)
        fitted = self.context.strategy(bootstrap(self.context.rows, self.cluster, rng), rng, None)
        found = fitted.regression.coefficients if fitted.regression else {}
        return self._included(fitted), [found.get(name, 0.0) for name in self.coefficients]

    def _half_sample(self, index: int) -> list[bool]:
        rng, rows = self.context.generator("half-sample", index), self.context.rows
        return self._included(self.context.strategy(rows.take(split(rows, self.cluster, 0.5, rng)), rng, None))

    def _included(self, fitted: FittedStrategy) -> list[bool]:
        chosen = set(fitted.terms)
        return [term in chosen for term in self.terms]

    def summarise(self, block: StabilityBlock, counts: ReplicateCounts) -> StabilityResult:
        final = self.context.fit()
        selected = tuple(np.flatnonzero(self._included(final)).tolist())
        models = Counter(tuple(np.flatnonzero(row).tolist()) for row in block.included)
        commonest = sorted(models, key=lambda model: (-models[model], len(model), model))[:MODELS_KEPT]
        result = StabilityResult(
            replicates=counts,
            half_samples=self._half_samples(block),
            inclusion=self._shares(block.included),
            selected=final.terms,
            models=tuple(
                ModelFrequency(
                    terms=tuple(self.terms[at] for at in model),
                    share=models[model] / counts.used,
                    selected=model == selected,
                )
                for model in commonest
            ),
            distinct_models=len(models),
            selected_share=models[selected] / counts.used,
            pairs=_pairs(self.terms, block.included),
        )
        return self._with_coefficients(result, block.coefficients, final)

    def summarise_failure(self, block: StabilityBlock, counts: ReplicateCounts) -> HalfSamplesOnly:
        return HalfSamplesOnly(replicates=counts, half_samples=self._half_samples(block))

    def _half_samples(self, block: StabilityBlock) -> HalfSamples:
        counts = count_failures(block.half_failures, self.count)
        return HalfSamples(replicates=counts, inclusion=self._shares(block.half_included) if counts.used else None)

    def _shares(self, included: Mask) -> dict[str, float]:
        return dict(zip(self.terms, included.mean(axis=0).tolist(), strict=True))

    def _with_coefficients(self, result: StabilityResult, resampled: Floats, final: FittedStrategy) -> StabilityResult:
        if final.regression is None:
            return result
        context, analysis = self.context, self.context.analysis
        design = Design.of(self.terms, context.variables, final.regression.design.shape)
        held_out = analysis.selection and analysis.selection.holdout
        full = full_model(analysis, design, with_scores(context.rows, final.components) if held_out else final.rows)
        in_full, estimates = {} if isinstance(full, Failed) else full.coefficients, final.regression.coefficients
        coefficients = {}
        for name, values in zip(self.coefficients, resampled.T, strict=True):
            inclusion = result.inclusion[self.term_of[name]] if name in self.term_of else 1.0
            estimate, level = estimates.get(name, 0.0), analysis.inference.level
            coefficients[name] = _coefficient(values, inclusion, estimate, in_full.get(name), level)
        failure = full.failure if isinstance(full, Failed) else None
        return result.replace(coefficients=coefficients, not_comparable=self.not_comparable, no_full_model=failure)


def _pairs(terms: tuple[str, ...], included: Mask) -> tuple[PairFrequency, ...]:
    """How often two terms are chosen together, the pairs furthest from independence first."""
    shares, counts = included.mean(axis=0), included.astype(float)
    together, expected = counts.T @ counts / len(included), np.outer(shares, shares)
    varies = (shares > 0) & (shares < 1)
    first, second = np.nonzero(np.triu(np.outer(varies, varies), 1))
    order = np.argsort(-np.abs(together - expected)[first, second], kind="stable")[:PAIRS_KEPT]
    return tuple(
        PairFrequency(terms=(terms[one], terms[other]), share=together[one, other], expected=expected[one, other])
        for one, other in zip(first[order], second[order], strict=True)
    )


def _coefficient(
    values: Floats, inclusion: float, estimate: float, full: Coefficient | None, level: float
) -> CoefficientStability:
    low, median, high = np.quantile(values, [(1 - level) / 2, 0.5, (1 + level) / 2])
    reference = estimate or (full.estimate if full else None)
    found = CoefficientStability(
        estimate=estimate,
        median=median,
        ci_low=low,
        ci_high=high,
        positive=float(np.mean(values > 0)),
        negative=float(np.mean(values < 0)),
        sign_changes=float(np.mean(values * reference < 0)) / inclusion if reference and inclusion else None,
    )
    if full is None or full.estimate is None:
        return found
    rmsd, expected = float(np.sqrt(np.mean((values - full.estimate) ** 2))), full.estimate * inclusion
    return found.replace(
        full_estimate=full.estimate,
        full_se=full.se,
        rmsd_ratio=rmsd / full.se if full.se else None,
        conditional_bias=float(values.mean()) / expected - 1 if expected else None,
    )
