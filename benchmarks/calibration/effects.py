"""Coefficients, effects and tests: the plan for a simulated study, and its results beside the truth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from unittest.mock import patch

import numpy as np
from scipy.special import logit

from calibration.measure import Interval, Replicate, Verdict
from calibration.outcomes import HORIZON, draw_outcome
from calibration.pipeline import checked_plan, context_of
from calibration.studies import BY_ARM, SAMPLES, UNEQUAL_VARIANCES, Columns, Study
from prespec.analysis.fit import fit_analysis
from prespec.files import Record
from prespec.plan.schema.effects import is_ratio
from prespec.plan.schema.plan import Plan
from prespec.results.diagnostics import Diagnostics

CONTRAST = "1 - 0"
POPULATION = 400_000
IMPUTATIONS = {"imputations": 6, "iterations": 5}  # fewer than the defaults; Rubin's rules allow for the number

# The ways to estimate, as the parts of a plan that ask for them.
ESTIMATORS: dict[str, Record] = {
    "conditional": {"effects": {"method": "conditional"}},
    "robust errors": {"effects": {"method": "conditional"}, "model": {"standard_errors": "robust"}},
    "Firth's fallback": {"effects": {"method": "conditional"}, "model": {"on_separation": "firth"}},
    "unadjusted": {"effects": {"method": "standardised"}, "model": {"terms": []}},
    "standardised": {"effects": {"method": "standardised"}},
    "weighted": {"effects": {"method": "weighted"}},
    "weighted, at a horizon": {"effects": {"method": "weighted", "horizon": HORIZON}},
    "doubly robust": {"effects": {"method": "doubly_robust"}},
}


@dataclass(frozen=True)
class EffectSetting:
    study: Study
    estimator: str
    margin: bool = False

    bias_limit = 0.3  # this much costs an interval one point of coverage

    @property
    def name(self) -> str:
        return "; ".join((self.study.kind, self.estimator, self.study.sample, *self._features()))

    @property
    def groups(self) -> tuple[str, ...]:
        return (self.study.kind, self.estimator, self.study.sample, *self._features())

    def _features(self) -> Iterator[str]:
        study = self.study
        if study.clusters:
            yield study.clusters
        if study.imputation:
            yield f"imputation: {study.imputation}"
        if study.subgroups:
            yield "subgroups"
        if self.margin:
            yield "margin"

    @property
    def may_cover_more(self) -> bool:
        return bool(self.study.clusters)

    @property
    def is_possible(self) -> bool:
        study = self.study
        sample, method = SAMPLES[study.sample], ESTIMATORS[self.estimator]["effects"]["method"]
        if self.estimator == "unadjusted" and (sample.confounded or study.imputation not in (None, "outcome")):
            return False  # it would be confounded, or have nothing to impute
        if sample.modification and method in ("conditional", "standardised"):
            return False  # the plan's own model would be wrong
        return study.is_possible and self.plan is not None

    @cached_property
    def plan(self) -> Plan | None:
        sections = self._sections()
        plan = checked_plan(sections)
        if not (plan and self.margin):
            return plan
        # The truth lies on the margin, so each claim of non-inferiority is false.
        measure = str(plan.top_level.effects.measure)
        truth = self.truth(measure)
        margin = {"value": math.exp(truth) if is_ratio(measure) else truth, "measure": measure, "contrast": ["1", "0"]}
        return checked_plan(sections | {"inference": {"alpha": 0.025, "sides": "less", "margin": margin}})

    def _sections(self) -> Record:
        study, outcome, asked = self.study, self.study.outcome, ESTIMATORS[self.estimator]
        number, binary = {"type": "continuous"}, {"type": "binary"}
        variables = {"y": outcome.variable, "arm": binary, "x": number, "z": number}
        variables["noise"] = {"type": "categorical", "levels": [0, 1, 2]}
        model = {"family": outcome.family, "outcome": "y", "exposure": "arm", "terms": ["x", "z", "noise"]}
        effects, sections = dict(asked["effects"]), {}
        if outcome.has_time:
            variables["time"], model["time"] = number, "time"
        if outcome.family == "cox" and effects["method"] == "standardised":
            effects["horizon"] = HORIZON
        if study.clusters:
            variables["site"], model["cluster"] = {"type": "count"}, "site"
        if study.subgroups:
            variables["group"], effects["subgroups"] = binary, ["group"]
        if "x:z" in study.slopes:
            model["terms"].append("x:z")
        if "x^2" in study.slopes:
            model["shape"] = {"x": {"degree": 2}}
        if study.imputation:
            sections["missing"] = {"method": "impute", **IMPUTATIONS}
        if study.imputation in ("outcome", "auxiliary", BY_ARM):
            variables["early"] = outcome.variable if outcome.variable["type"] == "count" else number
            sections["missing"]["auxiliary"] = ["early"]
        elif study.imputation == "composite":
            variables |= {"first": binary, "second": binary, "y": binary | {"from": "first or second"}}
        elif study.imputation == "derived":
            variables |= {"score": number, "x": binary | {"from": "score > 0"}}
            sections["missing"]["auxiliary"] = ["score"]
        elif study.imputation == "filter":
            variables["eligible"] = binary
            sections["population"] = [{"keep": "eligible == 1", "reason": "Eligible"}]
        return sections | {"variables": variables, "model": model | asked.get("model", {}), "effects": effects}

    @property
    def _is_conditional(self) -> bool:
        return ESTIMATORS[self.estimator]["effects"]["method"] == "conditional"

    def truth(self, measure: str) -> float:
        if self._is_conditional:
            return self.study.slopes["arm"]
        if measure in ("hazard_ratio", "common_odds_ratio"):
            return _marginal_slope(replace(self.study, clusters=None, subgroups=False))
        means = _marginal_means(self.study)
        if is_ratio(measure):
            means = logit(means) if measure == "odds_ratio" else np.log(means)
        return float(means[1] - means[0])

    def replicate(self, rng: np.random.Generator) -> Replicate:
        people = self.study.draw(rng)
        context = context_of(self.plan, people, int(rng.integers(2**31)))
        # These change no estimate that is judged, and would take most of the time.
        with (
            patch("prespec.estimation.estimate.confirm", lambda fit: None),
            patch("prespec.analysis.fit.diagnose", _no_diagnostics),
            patch("prespec.effects.methods.with_diagnostics", lambda arms, *_: arms),
            patch("prespec.effects.analyse.has_crude_effects", lambda analysis: False),
            patch("prespec.analysis.imputed.with_imputation", lambda result, *_: result),
            patch("prespec.effects.subgroups._rests_on_shared_slopes", lambda *_: False),
        ):
            results = fit_analysis(context).to_json()
        found = dict(self._effects(results["effects"], people))
        if self._is_conditional:
            found |= self._coefficients(results)
        return {quantity: each for quantity, each in found.items() if each}

    def _effects(self, effects: Record, people: Columns) -> Iterator[tuple[str, Interval | Verdict | None]]:
        declared = effects["measure"]
        for measure, contrasts in ({declared: effects["contrasts"]} | effects.get("other_measures", {})).items():
            yield measure, _interval(contrasts[CONTRAST], self.truth(measure))
        if "means" in effects and not self._is_conditional:
            yield "mean of the exposed", _interval(effects["means"]["1"], _marginal_means(self.study)[1])
        elif self.study.sample in UNEQUAL_VARIANCES and not self.study.imputation:
            # A least-squares mean is that of the covariates at hand.
            truth = self.study.linear_predictor(people, 1.0).mean()
            yield "mean of the exposed", _interval(effects["means"]["1"], truth)
        if test := effects["contrasts"][CONTRAST].get("non_inferiority"):
            yield "non-inferiority", Verdict(test["rejected"], 0.025)
        if subgroups := effects.get("subgroups", {}).get("group"):
            yield "subgroup", _interval(subgroups["levels"]["1"]["contrasts"][CONTRAST], self.truth(declared))
            yield "interaction", _verdict(subgroups["interaction"][CONTRAST])

    def _coefficients(self, results: Record) -> dict[str, Interval | Verdict | None]:
        names, found = results["design"]["terms"], {"test of a factor": _verdict(results["tests"]["noise"])}
        estimated = dict(zip(("x", "x^2"), names["x"], strict=False)) | {"x:z": "x:z"}
        for term, name in estimated.items():
            if term in self.study.slopes:
                found[f"slope of {term}"] = _interval(results["coefficients"][name], self.study.slopes[term])
        return found


def _no_diagnostics(*_: object) -> Diagnostics:
    return Diagnostics(checks=())


def _interval(effect: Record, truth: float) -> Interval | None:
    if effect["ci_low"] is None or effect["ci_high"] is None:
        return None
    return Interval(
        math.nan if effect["estimate"] is None else effect["estimate"], effect["ci_low"], effect["ci_high"], truth
    )


def _verdict(test: Record) -> Verdict | None:
    return None if test["p"] is None else Verdict(test["p"] <= 0.05, 0.05)


@cache
def _marginal_means(study: Study) -> np.ndarray:
    """Were no one exposed, and were everyone."""
    people = study.covariates(np.random.default_rng(0), POPULATION)
    return np.array([study.outcome.mean(study.linear_predictor(people, arm)).mean() for arm in (0.0, 1.0)])


@cache
def _marginal_slope(study: Study) -> float:
    """It has no closed form: it is the unadjusted slope of a vast trial in which everyone is in both arms."""
    rng, size = np.random.default_rng(0), POPULATION // 4
    people = {name: np.tile(column, 2) for name, column in study.covariates(rng, size).items()}
    people["arm"] = np.repeat([0.0, 1.0], size)
    eta = study.linear_predictor(people, people["arm"])
    people |= draw_outcome(study.outcome, eta, np.tile(rng.random(size), 2), rng)
    sections = EffectSetting(replace(study, imputation=None), "conditional")._sections()
    plan = checked_plan(sections | {"model": sections["model"] | {"terms": []}})
    return float(context_of(plan, people, 0).fit().regression.slopes[0])
