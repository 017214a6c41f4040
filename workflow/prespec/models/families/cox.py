"""Cox's partial likelihood, with Efron's or Breslow's handling of ties."""

from math import prod
from typing import Any

import numpy as np

from prespec.data.rows import Floats, Index
from prespec.models.families.base import At, Evaluation, Family, compiled_kernels, row_sums
from prespec.models.families.risk_sets import RiskSets


class Cox(Family):
    """Efron's method takes d tied events as d steps, and at step k has removed k/d of their risk. Breslow's takes one.

    With `copies` false the weights are sampling weights: a tied row is one step whatever its weight, as in R.
    """

    own_names = ()
    own_shift = ()

    def __init__(
        self, time: Floats, event: Floats, weights: Floats, stratum: Index | None, efron: bool, copies: bool = True
    ) -> None:
        super().__init__(event, weights)
        self.sets = sets = RiskSets(time, event, stratum)
        self.observed = weights * event
        self.sorted_weights = weights.take(sets.order, axis=-1)
        deaths = sets.over_events(self.sorted_weights)
        steps = (deaths > 0) * 1.0
        if efron:
            # The shares of an imputed row may sum to a hair over one.
            steps = np.ceil(deaths - 1e-9) if copies else sets.over_events(np.sign(self.sorted_weights))
        # A batch shares one list of steps; those that a member lacks get no weight.
        most = np.maximum(steps if steps.ndim == 1 else steps.max(axis=0), 1).astype(np.intp)
        self.first_steps = most.cumsum() - most
        self.group = group = np.repeat(np.arange(len(most)), most)
        rank, count = np.arange(len(group)) - self.first_steps[group], steps.take(group, axis=-1)
        real, count = rank < count, np.maximum(count, 1)
        self.step_weight = real * deaths.take(group, axis=-1) / count
        removed = real * rank / count
        self._padding, self._unpadded = 1.0 - real, bool(real.all())
        # A step's risk set is a blend of two: all who are at risk at its time, and those of them who survive it.
        self._ends = np.array([sets.last[group], sets.before[group]])
        self._shares = np.stack([1 - removed, removed * sets.has_survivors[group]], axis=-2)
        self._has_ties = bool(removed.any())

    @property
    def events(self) -> float:
        return float(self.observed.sum())

    def start(self) -> Floats:
        return np.empty((*self.weights.shape[:-1], 0))

    def evaluate(self, own: Floats, eta: Floats) -> Evaluation:
        eta = eta - eta.max(axis=-1, keepdims=True)
        log_risks, risk, curvature, expected = self._terms(eta)
        loglik = row_sums(self.observed, eta) - log_risks

        def information(X: Floats, at: At) -> Floats:
            sums = self._column_sums(X.T, risk[at], at if self.weights.ndim > 1 else ())
            return self.products(X.T, expected[at]) - self.products(sums, curvature[at])

        return Evaluation(loglik, np.empty((*loglik.shape, 0)), self.observed - expected, information)

    def _terms(self, eta: Floats) -> tuple[Any, Floats, Floats, Floats]:
        """The sum of log risks, the sorted rows' risks, each step's hazard over its risk, and the expected events."""
        sets = self.sets
        if self.compiled and eta.ndim == self.weights.ndim == 1 and self._unpadded:
            kernel = compiled_kernels().cox_terms
            return kernel(
                eta, self.sorted_weights, sets.order, sets.stratum, self._ends, self._shares, self.step_weight
            )
        risk, at_risk = self.risks(eta)
        hazard = self.step_weight / at_risk
        expected = (risk * self.accumulate(hazard)).take(sets.unsort, axis=-1)
        return row_sums(self.step_weight, np.log(at_risk)), risk, hazard / at_risk, expected

    def reach(self, own: Floats, own_steps: Floats, lowest: Any, highest: Any) -> Any:
        return highest - lowest

    def risks(self, eta: Floats) -> tuple[Floats, Floats]:
        """Each sorted row's weighted risk, and the total at risk at each step."""
        risk = self.sorted_weights * np.exp(eta.take(self.sets.order, axis=-1))
        return risk, self.at_each_step(risk) + self._padding

    def at_each_step(self, values: Floats, at: At = ()) -> Floats:
        """Sums of sorted values over each step's risk set."""
        running = self.sets.running(values)
        if not self._has_ties:
            return running.take(self._ends[0], axis=-1)
        blended = running.take(self._ends, axis=-1) * self._shares[at]
        return blended[..., 0, :] + blended[..., 1, :]

    def _column_sums(self, columns: Floats, risk: Floats, at: At) -> Floats:
        sets = self.sets
        if not self.compiled:
            return self.at_each_step(columns.take(sets.order, axis=-1) * risk, at)
        kernel = compiled_kernels().step_sums
        return kernel(np.ascontiguousarray(columns), risk, sets.order, sets.stratum, self._ends, self._shares[at])

    def accumulate(self, by_step: Floats) -> Floats:
        """For each sorted row, the total over the steps at which it is at risk: the transpose of `at_each_step`."""
        shares, places, count = by_step[..., None, :] * self._shares, self._ends, len(self.y)
        batch = shares.shape[:-2]
        if batch:
            places = places + count * np.arange(prod(batch))[:, None, None]
        jumps = np.bincount(places.ravel(), shares.ravel(), count * prod(batch))
        return self.sets.running(np.asarray(jumps, float).reshape(*batch, count), backwards=True)

    def by_group(self, by_step: Floats) -> Floats:
        untied = len(self.first_steps) == len(self.group)
        return by_step if untied else np.add.reduceat(by_step, self.first_steps, axis=-1)

    def hazard_jumps(self, eta: Floats) -> Floats:
        """The rise of the cumulative hazard at each group's time, where eta is 0."""
        # An outlier's risk could overflow, so the range of exp is shared between it and the rest.
        shift = eta.max() / 2
        return self.by_group(self.step_weight / self.risks(eta - shift)[1]) * np.exp(-shift)
