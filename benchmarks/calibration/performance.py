"""Validation: each scheme's intervals, beside the final model's performance in a large new sample."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from unittest.mock import patch

import numpy as np
from scipy.special import expit, ndtr, ndtri

from calibration.measure import Interval, Replicate
from calibration.outcomes import HORIZON, OUTCOMES, draw_outcome
from calibration.pairs import Choices, covering
from calibration.pipeline import checked_plan, context_of
from calibration.studies import CLUSTER_CORRELATION, Columns
from prespec.data.analysis_data import AnalysisData
from prespec.files import Record
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.validation import Validation
from prespec.resampling.cross_validation import CrossValidationScheme
from prespec.resampling.engine import Scheme, run_block, summarise
from prespec.resampling.leave_out import LeaveOutScheme
from prespec.resampling.metrics.cohort import Cohort
from prespec.resampling.metrics.performance import performance
from prespec.resampling.metrics.sample import FOLD
from prespec.resampling.metrics.scorer import Scores
from prespec.resampling.optimism import BootstrapScheme
from prespec.resampling.split import SplitScheme
from prespec.strategy.context import Context

NEW_STUDIES = 50  # the size of the new sample, as a multiple of the study's
RESAMPLES = 30  # fewer than the defaults; the intervals allow for the number
ALL_METRICS = Validation.metrics


@dataclass(frozen=True)
class Sample:
    size: int
    predictors: int
    spread: float = 1.0
    """The standard deviation of the true linear predictor."""
    rare: bool = False


SAMPLES = {
    "ample": Sample(400, 4),
    "small": Sample(100, 6),
    "weak signal": Sample(200, 8, 0.5),
    "many predictors": Sample(250, 20),
    "rare outcome": Sample(500, 5, rare=True),
}

# How many sites there are, whether their rows are alike, and whether the plan names them as clusters.
SITES = {"15 clusters": (15, True, True), "6 unlike centres": (6, True, False), "25 like centres": (25, False, False)}

ONE_OUT, CASE_MIX, WITH_GAPS = "leave-one-out", "clusters differ in case mix", "imputed"

FOREST = [{"id": "forest", "method": "forest", "trees": 20}, {"id": "plain", "method": "regression"}]
IMPUTED = {"missing": {"method": "impute", "imputations": 3, "iterations": 2}}
LEARNERS: dict[str, Record] = {
    "regression": {},
    "selection": {"selection": {"method": "backward", "criterion": "aic"}, "stability": None},
    "lasso": {"penalty": {"folds": 5}},
    "shrinkage": {"shrinkage": {"resamples": 20}},
    "forest": {"averaging": {"candidates": FOREST}},
    "imputation": IMPUTED,
    "imputation and shrinkage": IMPUTED | {"shrinkage": {"resamples": 5}},
}

SCHEMES: dict[str, tuple[type[Scheme] | None, Record]] = {
    "bootstrap": (BootstrapScheme, {"bootstrap": RESAMPLES}),
    "cross-validation": (CrossValidationScheme, {"cross_validation": {"folds": 10}}),
    "split": (SplitScheme, {"split": 0.3}),
    "centres left out": (LeaveOutScheme, {"leave_out": "site"}),
    "external": (None, {}),
}


@dataclass(frozen=True)
class PerformanceSetting:
    kind: str
    scheme: str
    sample: str = "ample"
    learner: str = "regression"
    sites: str | None = None
    variant: str | None = None

    # The estimates are those of R's rms, whose bias is known and is tabulated. The intervals have to allow for it.
    bias_limit = np.inf

    @property
    def name(self) -> str:
        parts = ("validation", self.kind, self.scheme, self.sample, self.learner, self.sites, self.variant)
        return "; ".join(filter(None, parts))

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(f"validation: {each}" for each in (self.scheme, self.sample, self.learner, self.sites) if each)

    @property
    def may_cover_more(self) -> bool:
        return bool(self.sites)

    @property
    def is_possible(self) -> bool:
        has_centres = bool(self.sites) and not SITES[self.sites][2]
        if has_centres != (self.scheme == "centres left out"):
            return False
        return not (SAMPLES[self.sample].rare and OUTCOMES[self.kind].rare_intercept is None) and self.plan is not None

    @property
    def is_affordable(self) -> bool:
        """A learner that loops, inside a scheme that loops, is left to the families that are quick to fit."""
        is_slow_learner = self.learner != "regression" and self.kind == "negative binomial"
        is_slow_learner |= "shrinkage" in self.learner and self.kind != "linear"
        return not (is_slow_learner and self.scheme not in ("split", "external"))

    @cached_property
    def plan(self) -> Plan | None:
        outcome, number = OUTCOMES[self.kind], {"type": "continuous"}
        terms = [f"x{at}" for at in range(SAMPLES[self.sample].predictors)]
        variables = {"y": outcome.variable} | dict.fromkeys(terms, number)
        model, validation = {"family": outcome.family, "outcome": "y", "terms": terms}, dict(SCHEMES[self.scheme][1])
        if self.variant == ONE_OUT:
            validation["cross_validation"] = {"folds": SAMPLES[self.sample].size}
        if outcome.has_time:
            variables["time"], model["time"] = number, "time"
        if self.sites:
            variables["site"] = {"type": "count"}
            model["cluster"] = "site" if SITES[self.sites][2] else None
        if outcome.family == "cox":
            validation["horizon"] = 2.5 * HORIZON  # few are left at risk
        if outcome.family in ("logistic", "cox"):
            validation["thresholds"] = [0.1 if SAMPLES[self.sample].rare else 0.4]
        sections = {"intent": "prediction", "variables": variables, "model": model, "validation": validation}
        return checked_plan(sections | LEARNERS[self.learner] | (IMPUTED if self.variant == WITH_GAPS else {}))

    def draw(self, rng: np.random.Generator, studies: int = 1, one_site: bool = False) -> Columns:
        """Half of the predictors are noise."""
        sample, outcome = SAMPLES[self.sample], OUTCOMES[self.kind]
        n = sample.size * studies
        X, luck = rng.normal(size=(sample.predictors, n)), rng.normal(size=n)
        if self.variant == CASE_MIX and studies == 1:  # the new sample has the same people, with less luck
            count = SITES[self.sites][0]
            X = 0.6 * X + 0.8 * rng.normal(size=(sample.predictors, count))[:, np.arange(n) % count]
        slopes = np.maximum(sample.predictors // 2 - np.arange(sample.predictors), 0)
        eta = sample.spread * outcome.strength * slopes @ X / np.linalg.norm(slopes)
        people = {f"x{at}": column for at, column in enumerate(X)}
        if self.sites:
            count, alike, _ = SITES[self.sites]
            count = 1 if one_site else count * studies
            people["site"] = site = np.arange(n) % count
            # The new sample's sites are evenly spread, so that the truth owes little to their luck.
            shared = rng.normal(size=count) if studies == 1 or one_site else ndtri((np.arange(count) + 0.5) / count)
            share = CLUSTER_CORRELATION * alike
            luck = np.sqrt(share) * shared[site] + np.sqrt(1 - share) * luck
        eta += outcome.rare_intercept if sample.rare else outcome.intercept
        people |= draw_outcome(outcome, eta, ndtr(luck), rng)
        if self.plan.top_level.missing.method == "impute":
            people["x0"] = np.where(rng.random(n) < expit(-1.2 + 0.7 * X[1]), np.nan, X[0])
        return people

    @cached_property
    def new_people(self) -> Context:
        return context_of(self.plan, self.draw(np.random.default_rng(0), NEW_STUDIES), 0)

    def truth(self, context: Context, rows: AnalysisData) -> Scores:
        if self.scheme == "centres left out":
            rows = rows.replace({FOLD: rows["site"]})  # people are compared within their centre
        scorer = Cohort(context, rows).assess(context.fit())
        names = [name for name in scorer.sample.metrics if name != "ici"]
        return scorer.scores(names)

    def results(self, context: Context, rng: np.random.Generator) -> Record:
        if (kind := SCHEMES[self.scheme][0]) is None:
            external = Cohort(context, context_of(self.plan, self.draw(rng), 0).rows)
            return performance(external.assess(context.fit()), 0.95, rng).to_json()
        scheme = kind(context)
        return summarise(scheme, [run_block(scheme, 0, 1)]).to_json()

    def replicate(self, rng: np.random.Generator) -> Replicate:
        context = context_of(self.plan, self.draw(rng), int(rng.integers(2**31)))
        # The plots and the ICI have no interval to judge, and would take most of the time.
        with (
            patch.object(
                Validation, "metrics", lambda *given: tuple(name for name in ALL_METRICS(*given) if name != "ici")
            ),
            patch("prespec.resampling.metrics.standard_errors.ERROR_RESAMPLES", RESAMPLES),
            patch("prespec.resampling.metrics.performance.grid_for", lambda _: None),
            patch("prespec.resampling.optimism.PLOTTED_RESAMPLES", 0),
        ):
            results = self.results(context, rng)
        found = {}
        for name, truth in self.truth(context, self.new_people.rows).items():
            metric = results.get(name, {})
            if metric.get("ci_low") is not None and not isinstance(truth, str):
                estimate = metric.get("corrected", metric.get("estimate"))
                found[name] = Interval(estimate, metric["ci_low"], metric["ci_high"], truth)
        if self.scheme == "centres left out":
            centre = context_of(self.plan, self.draw(rng, NEW_STUDIES // 5, one_site=True), 0)
            for name, truth in self.truth(context, centre.rows).items():
                metric = results.get(name, {})
                if "prediction_low" in metric and not isinstance(truth, str):
                    limits = metric["prediction_low"], metric["prediction_high"]
                    found[f"{name} in a new centre"] = Interval(metric["estimate"], *limits, truth)
        return found


def performance_settings() -> list[PerformanceSetting]:
    def is_accepted(choices: Choices) -> bool:
        setting = PerformanceSetting(*choices)
        return setting.is_affordable and setting.is_possible

    kinds = [kind for kind, outcome in OUTCOMES.items() if kind != "poisson, binary"]
    candidates = product(kinds, SCHEMES, SAMPLES, LEARNERS, [None, *SITES])
    return [
        *(PerformanceSetting(*choices) for choices in covering(candidates, is_accepted)),
        PerformanceSetting("logistic", "cross-validation", "small", variant=ONE_OUT),
        PerformanceSetting("linear", "cross-validation", "weak signal", "lasso", variant=WITH_GAPS),
        PerformanceSetting("logistic", "cross-validation", sites="15 clusters", variant=CASE_MIX),
        PerformanceSetting("cox", "cross-validation", "weak signal", sites="15 clusters", variant=CASE_MIX),
    ]
