"""Cox's partial likelihood, with Efron's or Breslow's handling of ties."""

import numpy as np

from prespec.data.rows import Floats, Index
from prespec.models.families.base import At, Evaluation, Family, row_sums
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
            steps = np.ceil(deaths) if copies else sets.over_events((self.sorted_weights > 0) * 1.0)
        # A batch shares one list of steps; those that a member lacks get no weight.
        most = np.maximum(steps.reshape(-1, steps.shape[-1]).max(axis=0), 1).astype(np.intp)
        self.first_steps = np.cumsum(most) - most
        self.group = np.repeat(np.arange(len(most)), most)
        rank, count = np.arange(len(self.group)) - self.first_steps[self.group], steps[..., self.group]
        real, count = rank < count, np.maximum(count, 1)
        self.step_weight = real * deaths[..., self.group] / count
        removed = real * rank / count
        self._padding = 1.0 - real
        self._last, self._before = sets.last[self.group], sets.before[self.group]
        self._of_all, self._of_survivors = 1 - removed, removed * sets.has_survivors[self.group]
        self._has_ties = bool(removed.any())

    @property
    def events(self) -> float:
        return float(self.observed.sum())

    def start(self) -> Floats:
        return np.empty((*self.weights.shape[:-1], 0))

    def evaluate(self, own: Floats, eta: Floats) -> Evaluation:
        eta = eta - eta.max(axis=-1, keepdims=True)
        risk, at_risk = self.risks(eta)
        loglik = row_sums(self.observed, eta) - row_sums(self.step_weight, np.log(at_risk))
        hazard = self.step_weight / at_risk
        expected = risk * self.accumulate(hazard)

        def information(X: Floats, at: At) -> Floats:
            columns = X.T.take(self.sets.order, axis=-1)
            sums = self.at_each_step(columns * risk[at], at if self.weights.ndim > 1 else ())
            return (columns * expected[at]) @ columns.T - (sums * (hazard[at] / at_risk[at])) @ sums.T

        eta_score = self.observed - expected.take(self.sets.unsort, axis=-1)
        return Evaluation(loglik, np.empty((*np.shape(loglik), 0)), eta_score, information)

    def reach(self, own: Floats, own_steps: Floats, lowest: Floats, highest: Floats) -> Floats:
        return highest - lowest

    def risks(self, eta: Floats) -> tuple[Floats, Floats]:
        """Each sorted row's weighted risk, and the total at risk at each step."""
        risk = self.sorted_weights * np.exp(eta.take(self.sets.order, axis=-1))
        return risk, self.at_each_step(risk) + self._padding

    def at_each_step(self, values: Floats, at: At = ()) -> Floats:
        """Sums of sorted values over each step's risk set."""
        running = self.sets.running(values)
        sums = running.take(self._last, axis=-1)
        if not self._has_ties:
            return sums
        return sums * self._of_all[at] + running.take(self._before, axis=-1) * self._of_survivors[at]

    def accumulate(self, by_step: Floats) -> Floats:
        """For each sorted row, the total over the steps at which it is at risk: the transpose of `at_each_step`."""
        jumps = np.zeros((*by_step.shape[:-1], len(self.y)))
        jumps[..., self.sets.last] = self.by_group(by_step * self._of_all)
        if self._has_ties:
            some = self.sets.has_survivors
            jumps[..., self.sets.before[some]] += self.by_group(by_step * self._of_survivors)[..., some]
        return self.sets.running(jumps, backwards=True)

    def by_group(self, by_step: Floats) -> Floats:
        untied = len(self.first_steps) == len(self.group)
        return by_step if untied else np.add.reduceat(by_step, self.first_steps, axis=-1)

    def hazard_jumps(self, eta: Floats) -> Floats:
        """The rise of the cumulative hazard at each group's time, where eta is 0."""
        return self.by_group(self.step_weight / self.risks(eta)[1])
