"""The selection rules done the slow, obvious way: every model is fitted from scratch, on its own columns."""

from functools import cache
from itertools import combinations

import numpy as np
from scipy import stats

from prespec.errors import FitFailure
from prespec.estimation.basis import find_basis
from prespec.estimation.design import Design
from prespec.estimation.likelihoods import likelihood_of
from prespec.estimation.newton import maximise

TIE = 1e-7


class Refitting:
    def __init__(self, context, rows):
        model = context.analysis.model
        self.plan, self.rows, self.exposure = context.analysis.selection, rows, model.exposure
        self.design = Design.of(model.all_terms, context.variables, model.shape).placed(rows)
        self.family, self.linear = likelihood_of(model, rows), model.family == "linear"
        self.n = rows.weights.sum()
        size = self.family.events if model.family == "cox" else self.n
        self.penalty = np.log(size) if self.plan.criterion == "bic" else 2
        self.forced = frozenset(self.plan.force) | ({model.exposure} - {None})
        self.free = [term for term in self.design.terms if term not in self.forced]
        from_full = self.plan.start == "full" or self.plan.method in ("backward", "change_in_estimate")
        self.model, self.moves = frozenset(self.design.terms) if from_full else self.forced, []
        self.fit = cache(self._fit)

    def _fit(self, terms):
        design = self.design.subset(terms)
        basis = find_basis(design, self.rows, orthogonal=True)
        return design, basis, maximise(self.family, basis.columns)

    def finite(self, terms):
        if self.fit(terms)[2].diverging is not None:
            raise FitFailure("separation", "")
        return self.fit(terms)

    def slopes(self, terms):
        design, basis, maximum = self.finite(terms)
        return dict(zip(design.names, basis.to_slopes(maximum.slopes), strict=True))

    def criterion(self, terms):
        design, _, maximum = self.fit(terms)
        return -2 * maximum.loglik + self.penalty * len(design.names)

    def log_p(self, term):
        small, large = self.model - {term}, self.model | {term}
        df, test = len(self.design.columns[term]), self.plan.test
        if self.linear or test == "lr":
            statistic = 2 * (self.fit(large)[2].loglik - self.fit(small)[2].loglik)
        else:
            statistic = self.score(small, large) if test == "score_wald" and term not in self.model else self.wald(term)
        statistic = statistic if statistic > 1e-9 else 0
        if not self.linear:
            return stats.chi2.logsf(statistic, df)
        left = self.n - 1 - len(self.fit(large)[0].names)
        return stats.f.logsf(np.expm1(statistic / self.n) * left / df, df, left)

    def wald(self, term):
        design, basis, maximum = self.finite(self.model | {term})
        contrasts, own = basis.to_slopes(np.eye(len(design.names)))[design.columns[term]], len(maximum.nuisance)
        values, covariance = contrasts @ maximum.slopes, np.linalg.inv(maximum.information)[own:, own:]
        return values @ np.linalg.solve(contrasts @ covariance @ contrasts.T, values)

    def score(self, small, large):
        (_, basis, maximum), X = self.finite(small), self.fit(large)[1].columns
        there = self.family.evaluate(maximum.nuisance, basis.columns @ maximum.slopes)
        free = [at for at, name in enumerate([*self.family.nuisance_names, *range(X.shape[1])]) if name != "log_theta"]
        score = np.concatenate([there.nuisance_score, there.eta_score @ X])[free]
        return score @ np.linalg.solve(there.information(X)[np.ix_(free, free)], score)

    def legal(self, terms):
        return all(part in terms for term in terms for part in term.split(":"))

    def drops(self, among=None):
        among = self.free if among is None else among
        return [term for term in among if term in self.model and self.legal(self.model - {term})]

    def adds(self):
        return [term for term in self.free if term not in self.model and self.legal(self.model | {term})]

    def move(self, term):
        self.moves.append(("-" if term in self.model else "+") + term)
        self.model ^= {term}

    def least(self, scores, limit):
        best = min(scores.values(), default=np.inf)
        return next(term for term in scores if scores[term] <= best + TIE) if best < limit - TIE else None

    def to_drop(self, among=None):
        return self.least({term: -self.log_p(term) for term in self.drops(among)}, -np.log(self.plan.stay))

    def shift(self, term, watched=None):
        before, after = self.slopes(self.model), self.slopes(self.model - {term})
        return max((abs(after[name] / before[name] - 1) for name in watched or after), default=0)

    def run(self):
        method = self.plan.method
        stepwise = self.by_p if self.plan.criterion == "p" else self.by_criterion
        getattr(self, method, stepwise)()
        return self.moves

    def by_criterion(self):
        while True:
            moves = self.drops() * (self.plan.method != "forward") + self.adds() * (self.plan.method != "backward")
            term = self.least({t: self.criterion(self.model ^ {t}) for t in moves}, self.criterion(self.model))
            if not term:
                return
            self.move(term)

    def by_p(self):
        seen = [self.model]
        while True:
            if self.plan.stay and (term := self.to_drop()):
                self.move(term)
                if self.model in seen:
                    return
            else:
                term = self.plan.enter and self.least({t: self.log_p(t) for t in self.adds()}, np.log(self.plan.enter))
                if not term or self.model | {term} in seen:
                    return
                self.move(term)
            seen.append(self.model)

    def two_round(self):
        for _ in range(2):
            for term in [term for term in self.free if term not in self.model]:
                if term in self.adds():
                    self.move(term)
                    while weakest := self.to_drop():
                        self.move(weakest)

    def purposeful(self):
        kept = []
        for level in (self.plan.screen, self.plan.enter):
            kept = [term for term in self.adds() if term not in kept and self.log_p(term) < np.log(level)]
            for term in kept:
                self.move(term)
            untried = list(kept)
            while term := self.to_drop(untried):
                untried.remove(term)
                if self.model == {term} or self.shift(term) <= self.plan.change:
                    self.move(term)

    def change_in_estimate(self):
        while True:
            above = [term for term in self.drops() if self.log_p(term) > np.log(self.plan.stay)]
            above.sort(key=self.log_p, reverse=True)
            term = next((term for term in above if self.shift(term, [self.exposure]) < self.plan.change), None)
            if not term:
                return
            self.move(term)

    def subsets(self):
        sizes = range(len(self.free) + 1)
        every = (self.forced.union(terms) for size in sizes for terms in combinations(self.free, size))
        return [terms for terms in every if self.legal(terms)]
