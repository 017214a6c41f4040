"""Simulated studies of an exposure."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr

from calibration.outcomes import OUTCOMES, Outcome, draw_outcome
from prespec.data.analysis_data import Floats

Columns = dict[str, Floats]

SLOPES = {"arm": 0.5, "x": 0.5, "z": 0.4, "x:z": 0.4, "x^2": -0.25}
CLUSTER_CORRELATION = 0.1


@dataclass(frozen=True)
class Sample:
    size: int
    exposed: float = 0.5
    confounded: bool = False
    rare: bool = False
    spread: float = 1.0  # of a measurement's errors in the exposed, as a multiple of that in the others
    fan: float = 0.0  # the slope of the logarithm of that spread on x
    modification: float = 0.0  # the slope of the exposure's effect on x


SAMPLES = {
    "trial": Sample(300),
    "confounded": Sample(400, confounded=True),
    "small": Sample(80),
    "unbalanced": Sample(300, exposed=0.12),
    "rare outcome": Sample(700, rare=True),
    "few events": Sample(200, exposed=0.25, rare=True),
    "vast": Sample(30_000),
}
# Few events leave most regressions no estimate, and one vast study shows a bias that many small ones would hide.
USUAL_SAMPLES = [name for name in SAMPLES if name not in ("few events", "vast")]
UNEQUAL_VARIANCES = {
    "a small arm varies more": Sample(300, exposed=0.12, spread=2),
    "a small arm varies a little more": Sample(80, exposed=0.25, spread=1.5),
    "a small arm varies less": Sample(300, exposed=0.12, spread=0.4),
    "one of equal arms varies more": Sample(300, spread=2),
    "the variance grows with a covariate": Sample(300, fan=0.5),
    "the variance grows with a covariate, in few rows": Sample(60, fan=0.5),
}
LARGE = {
    "large": Sample(10_000, confounded=True),
    "large, with an effect that varies": Sample(10_000, confounded=True, modification=-0.5),
}
SAMPLES |= UNEQUAL_VARIANCES | LARGE

# How many there are, and how many of them are exposed.
CLUSTERS = {"12 clusters": (12, 6), "5 of 30 clusters exposed": (30, 5)}

IMPUTATIONS = ("predictor", "outcome", "product", "curve", "auxiliary", "derived", "composite", "filter")
# Where the variables are related otherwise than an imputation model with straight lines would take them to be.
BENT, MULTIPLIED, BY_ARM = (
    "a predictor that follows a square",
    "a predictor that follows a product",
    "auxiliary, by arm",
)


@dataclass(frozen=True)
class Study:
    """The outcome depends on arm, x and z. The factor `noise` and the subgroup `group` have no effect on it."""

    kind: str
    sample: str = "trial"
    clusters: str | None = None
    imputation: str | None = None
    subgroups: bool = False

    @property
    def outcome(self) -> Outcome:
        return OUTCOMES[self.kind]

    @property
    def is_possible(self) -> bool:
        sample = SAMPLES[self.sample]
        if self.clusters and (sample.confounded or sample.exposed != 0.5):
            return False  # the clusters decide who is exposed
        if self.imputation == "outcome" and self.outcome.family == "cox":
            return False  # an unknown event is censored, not missing
        if self.imputation == "composite" and (self.outcome.variable["type"] != "binary" or self.outcome.has_time):
            return False
        return not sample.rare or self.outcome.rare_intercept is not None

    @property
    def slopes(self) -> dict[str, float]:
        extra = {"product": ["x:z"], "auxiliary": ["x:z"], "curve": ["x^2"]}.get(str(self.imputation), [])
        return {term: SLOPES[term] * self.outcome.strength for term in ("arm", "x", "z", *extra)}

    def covariates(self, rng: np.random.Generator, n: int) -> Columns:
        z = rng.uniform(-1.5, 1.5, n)
        score = 0.4 * z + 0.9 * rng.normal(size=n)
        if self.imputation == BENT:
            score = 1.2 * (z**2 - 0.75) + 0.6 * score
        x = 1.0 * (score > 0) if self.imputation == "derived" else score
        return {"x": x, "z": z, "score": score, "noise": rng.integers(3, size=n), "group": rng.integers(2, size=n)}

    def linear_predictor(self, people: Columns, arm: Floats | float) -> Floats:
        x, z = people["x"], people["z"]
        terms = {"arm": arm, "x": x, "z": z, "x:z": x * z, "x^2": x**2}
        sample = SAMPLES[self.sample]
        intercept = self.outcome.rare_intercept if sample.rare else self.outcome.intercept
        modification = sample.modification * self.outcome.strength * arm * x
        return intercept + modification + sum(slope * terms[term] for term, slope in self.slopes.items())

    def draw(self, rng: np.random.Generator) -> Columns:
        n = SAMPLES[self.sample].size
        people, luck = self.covariates(rng, n), rng.normal(size=n)
        if self.clusters:
            people |= self.allocate(rng, n)
            shared = rng.normal(size=people["site"].max() + 1)[people["site"]]
            luck = np.sqrt(CLUSTER_CORRELATION) * shared + np.sqrt(1 - CLUSTER_CORRELATION) * luck
        else:
            people["arm"] = rng.random(n) < self._propensity(people)
        if self.imputation == MULTIPLIED:
            people["x"] = (2 * people["arm"] - 1) * people["z"] + 0.6 * people["x"]
        eta, sample = self.linear_predictor(people, people["arm"]), SAMPLES[self.sample]
        people |= draw_outcome(self.outcome, eta, ndtr(luck), rng)
        if self.sample in UNEQUAL_VARIANCES:
            people["y"] = eta + luck * sample.spread ** people["arm"] * np.exp(sample.fan * people["x"])
        return self._with_gaps(people, rng) if self.imputation else people

    def allocate(self, rng: np.random.Generator, n: int) -> Columns:
        """To clusters of unequal sizes, which decide the arm."""
        count, exposed = CLUSTERS[str(self.clusters)]
        shares = rng.lognormal(0, 0.5, count)
        site = np.concatenate([np.arange(count), rng.choice(count, n - count, p=shares / shares.sum())])
        return {"site": site, "arm": site < exposed}

    def _propensity(self, people: Columns) -> Floats:
        sample = SAMPLES[self.sample]
        confounding = 0.4 * people["x"] - 0.4 * people["z"]
        if self.subgroups:
            # One propensity model for everyone would leave each subgroup confounded.
            confounding += 0.7 * (people["group"] - 0.5) * people["z"]
        return expit(logit(sample.exposed) + sample.confounded * confounding)

    def _early_outcome(self, people: Columns, rng: np.random.Generator) -> Floats:
        """An auxiliary variable: the outcome as it stood part of the way through the study."""
        y = people["y"]
        if self.outcome.variable["type"] == "count":
            return rng.binomial(y.astype(int), 0.6)
        strength = 1 - 1.5 * people["arm"] if self.imputation == BY_ARM else 1
        return strength * y / y.std() + 0.6 * rng.normal(size=len(y))

    def _with_gaps(self, people: Columns, rng: np.random.Generator) -> Columns:
        """About a quarter are missing, at random but not completely, so that complete cases would be biased."""
        n = len(people["y"])

        def lacking(cause: Floats) -> Floats:
            return rng.random(n) < expit(-1.2 + 0.7 * np.clip((cause - cause.mean()) / cause.std(), -2, 2))

        if self.imputation in ("outcome", "auxiliary", BY_ARM):
            people["early"] = self._early_outcome(people, rng)
            gaps = {"x" if self.imputation == "auxiliary" else "y": lacking(people["early"])}
        elif self.imputation == "composite":
            # Of those with the event, a third have the first part alone, a third the second, and a third both.
            which = rng.integers(3, size=n)
            people |= {"first": people["y"] * (which != 1), "second": people["y"] * (which != 0)}
            gaps = {"second": lacking(people["z"])}
        else:
            gaps = {"score" if self.imputation == "derived" else "x": lacking(people["y"])}
        if self.subgroups:
            gaps["group"] = lacking(people["y"]) & (rng.random(n) < 0.5)
        if self.imputation == "filter":
            # Those whom the filter excludes have outcomes that follow no model.
            people["eligible"] = rng.random(n) < 0.85
            excluded = np.flatnonzero(~people["eligible"])
            people["y"][excluded] = people["y"][rng.permutation(excluded)]
        return people | {name: np.where(gap, np.nan, people[name]) for name, gap in gaps.items()}
