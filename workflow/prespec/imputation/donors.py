"""Fills the gaps in new rows' predictors with development rows' own values, which therefore cannot be exported.

As with equations, neither the outcome nor the auxiliary variables are used.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.random import default_rng

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.imputation.conditional import Conditional, Sampler
from prespec.imputation.equations import BATCH_ROWS, DRAWS, ITERATIONS
from prespec.imputation.layout import Coding, Completion, ImputationLayout, fill_at_random
from prespec.imputation.multinomial import prior_precision
from prespec.imputation.stack import completed
from prespec.plan.imputation import predictor_variables
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable

DEVELOPMENT_SETS = 5


class DonorImputer:
    def __init__(self, analysis: Analysis, variables: Mapping[str, Variable], stack: AnalysisData, seed: int) -> None:
        self.names, self.variables, self.stack, self.seed = predictor_variables(analysis), variables, stack, seed
        self._samplers: dict[str, Sampler] = {}

    def copies(self, rows: AnalysisData) -> Iterator[AnalysisData]:
        """Batches that hold, between them, DRAWS completed copies of these rows, one copy after another."""
        rng, layout = default_rng([self.seed, 0]), self._coding.layout
        size = max(BATCH_ROWS // len(rows), 1)
        for done in range(0, DRAWS, size):
            batch = rows.take(np.tile(np.arange(len(rows)), min(size, DRAWS - done)))
            gaps = {name: at for name in layout.direct if len(at := np.flatnonzero(np.isnan(batch[name])))}
            completion = Completion(self._coding, batch, fill_at_random(layout, batch, self._development, rng))
            for _ in range(ITERATIONS if len(gaps) > 1 else 1):
                for name, at in gaps.items():
                    completion.set(name, at, self._sampler(name)(completion.matrix.take(at, axis=0), rng).values)
            yield completion.rows

    @cached_property
    def _development(self) -> AnalysisData:
        """Completed rows, since those that happen to be observed are not typical unless the outcome is allowed for."""
        sets = list(islice(completed(self.stack), DEVELOPMENT_SETS))
        values, weights = np.hstack([each.values for each in sets]), np.concatenate([each.weights for each in sets])
        return AnalysisData(values, self.stack.position, self.stack.labels, weights)

    @cached_property
    def _coding(self) -> Coding:
        return Coding(ImputationLayout(self.names, (), self.variables, {}), self._development)

    @cached_property
    def _columns(self) -> tuple[Floats, Floats]:
        matrix = self._coding.matrix(self._development)
        return matrix, prior_precision(matrix)

    def _sampler(self, name: str) -> Sampler:
        """Fitted when first needed, with a seed of its own, so that it does not depend on what was asked before."""
        if name not in self._samplers:
            rows, (matrix, precision) = self._development, self._columns
            conditional = Conditional(
                name, rows, np.arange(len(rows)), self._coding.layout.dependents(name).others, precision
            )
            rng = default_rng([self.seed, 1 + self.names.index(name)])
            self._samplers[name] = conditional.sampler(matrix, rows[name], rng)
        return self._samplers[name]
