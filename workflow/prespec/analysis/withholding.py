"""What an analysis loses when one of its sums is too near another: the places that are blanked, rounded or removed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from prespec.disclosure import FEWEST_UNSOLVABLE
from prespec.disclosure.groups import round_step
from prespec.disclosure.suppression import (
    ANY,
    ROUNDED,
    Place,
    Suppression,
    steps_within,
)
from prespec.families.responses import CONTINUOUS
from prespec.files import Record
from prespec.plan.schema.model import parts
from prespec.plan.traits import has_inference
from prespec.results.analysis import FitResult
from prespec.results.effects import ArmCount
from prespec.strategy.context import Context

NEAR = "Beside other results, of nearly the same participants, some numbers would give one participant’s values."
LEVELS: Place = ("effects", "subgroups", ANY, "levels", ANY)
MEANS: list[Place] = [
    (*at, "means") for at in (("effects",), ("effects", "visits", ANY), ("effects", "average"), LEVELS)
]
EXPLAINED: list[Place] = [("fit", key) for key in ("r2", "adj_r2", "predicted_r2")]
WHOLE_FIT: list[Place] = [("fit", "overall"), ("diagnostics", "residuals")]
_BETWEEN_ROWS: list[Place] = [
    ("fit", "repeated", "covariance", ANY, "sd", ANY),
    ("fit", "repeated", "covariance", ANY, "correlation", ANY, ANY),
    ("fit", "working_correlations", ANY, "value"),
]
_OF_COMPONENTS: list[Place] = [("loadings", ANY, ANY), ("explained", ANY), ("uniqueness", ANY)]
_OF_FIT = ("residuals", "influence", "curves", "dispersion", "proportional_hazards", "proportional_odds")
_SCHEMES = ("apparent", "bootstrap", "cross_validation", "split", "leave_out")


@dataclass(frozen=True)
class Withholding:
    context: Context
    result: FitResult
    by: str | None
    """The variable that divides the baseline table."""

    def without_covariate(self, name: str, is_exported: bool) -> Suppression:
        """`is_exported` is whether an exported model would give its mean."""
        result, model = self.result, self.context.analysis.model
        own: list[Place] = [("coefficients", "intercept"), ("cut_points",)]
        reason = f"{NEAR} The intercept is withheld."
        if model.response is CONTINUOUS and result.effects and name != model.exposure:
            # Times the arms' difference in the covariate, its slope is what adjustment changes.
            own += [("coefficients", name), ("tests", name)]
            reason += f" So is the coefficient of {name}."
        steps: list[tuple[Place, float]] = []
        if result.penalty and (slope := result.penalty.standardised.get(name)):  # over the slope, it is the SD
            step = round_step(FEWEST_UNSOLVABLE * abs(slope) / result.n)
            steps += [(("penalty", "standardised", name), step), (("penalty", "path", "standardised", name, ANY), step)]
        if result.components:
            step = round_step(FEWEST_UNSOLVABLE / result.n)
            steps += [(("components", ANY, *at), step) for at in _OF_COMPONENTS]
        reason += " Standardised coefficients and loadings are rounded." if steps else ""
        reason += " The exported model is in the private folder." if is_exported and result.equation else ""
        blanked = [(*fit, *place) for fit in ((), ("selection", "full_model")) for place in own]
        return Suppression(blanked, reason, steps, removed=[("equation",)] if is_exported else [])

    def regression(self) -> Suppression:
        """Its slopes, errors and sums of squares are equations in the values of those who are left out."""
        model, design = self.context.analysis.model, self.result.design
        if self.has_only_levels:
            return self.rounded
        blanked: list[Place] = [*MEANS, ("coefficients", "intercept"), *EXPLAINED]
        blanked += [("fit", key) for key in ("sigma", "loglik", "aic", "bic")]
        if design and model.exposure:
            others = {term: names for term, names in design.terms.items() if model.exposure not in parts(term)}
            blanked += [("tests", term) for term in others]
            blanked += [("coefficients", name) for names in others.values() for name in names]
        reason = f"{NEAR} The means, the intercept, other coefficients and the measures of fit are withheld."
        return Suppression(blanked, reason, removed=WHOLE_FIT)

    @cached_property
    def rounded(self) -> Suppression:
        """The whole analysis. It keeps its counts, its checks, and rounded coefficients and contrasts."""
        if not has_inference(self.context.analysis):
            reason = (
                "Beside the same model of nearly the same participants, this one would give the values of those who "
                "are in only one, so it is withheld."
            )
            return Suppression([], reason, failed=[()])
        effects = self.result.effects
        steps = self.steps(("coefficients",), ("robust", "coefficients"), ("exposure", "comparisons"))
        blanked: list[Place] = [*MEANS, ("coefficients", "intercept"), ("exposure", "test"), *_BETWEEN_ROWS]
        blanked += [(*at, key) for at in ((), ("robust",)) for key in ("tests", "fit", "cut_points", "selection")]
        blanked += [("effects", "periods", "levels", ANY, "means")]
        blanked += [("effects", "subgroups", ANY, "interaction"), ("effects", "periods", "interaction")]
        for at in ((), ("average",), ("visits", ANY), ("periods", "levels", ANY)):
            steps += self.steps(("effects", *at, "contrasts"), ("effects", *at, "other_measures"))
        for name, subgroup in effects.subgroups.items() if effects else ():
            for label, level in subgroup.levels.items():
                own = ("effects", "subgroups", name, "levels", label)
                steps += self.steps((*own, "contrasts"), (*own, "other_measures"), size=fewest(level.arms))
        return Suppression(
            blanked,
            f"{NEAR} Coefficients and contrasts are {ROUNDED}, and the rest of the fit is withheld.",
            steps,
            removed=[("fit", "overall"), ("equation",), *(("diagnostics", each) for each in _OF_FIT)],
            failed=[("sensitivity",), ("stability",), *(("validation", each) for each in _SCHEMES)],
        )

    def rounded_visit(self, visit: str) -> Suppression:
        reason = f"{NEAR} At {visit} the means are withheld, and differences are {ROUNDED}; so are the coefficients."
        reason += " The model’s tests and covariances are withheld."
        steps = self.steps(
            ("coefficients",), ("exposure", "comparisons"), *((*at[:-1], "contrasts") for at in self.means_at(visit))
        )
        blanked: list[Place] = [*self.means_at(visit), ("tests",), ("fit",), ("exposure", "test"), *_BETWEEN_ROWS]
        return Suppression(blanked, f"{reason}", steps)

    def means_at(self, visit: str) -> list[Place]:
        effects = self.context.analysis.effects
        places: list[Place] = [("effects", "visits", visit), ("effects", "average")]
        places += [("effects",), LEVELS] if effects and visit in effects.visit else []
        return [(*at, "means") for at in places]

    def steps(self, *places: Place, size: float | None = None) -> list[tuple[Place, float]]:
        """`size` is by default that of the smallest arm."""
        result = self.result
        size = size or (fewest(result.effects.arms) if result.effects else min(result.n, result.events or result.n) / 2)
        return [each for place in places for each in steps_within(self._record, place, size)]

    @cached_property
    def _record(self) -> Record:
        return self.result.replace(diagnostics=None).to_json()

    @property
    def has_only_levels(self) -> bool:
        """Published counts then give the design, so a contrast is a known combination of the outcomes."""
        return bool(self.by) and set(self.context.analysis.model.predictors) <= self.context.rows.labels.keys()


def rounded_balance(size: int) -> Suppression:
    """One participant moves a standardised difference by about 1 over the size of an arm."""
    step = round_step(FEWEST_UNSOLVABLE / size)
    places: list[Place] = [("effects", "weighting", "balance", ANY, ANY), (*LEVELS, "balance", ANY)]
    reason = f"{NEAR} Standardised differences are rounded to multiples of {step:g}."
    return Suppression([], reason, [(place, step) for place in places])


def fewest(arms: Mapping[str, ArmCount]) -> int:
    """The participants, or else the events, of the smallest arm."""
    return min((min(arm.n, arm.events or arm.n) for arm in arms.values() if arm.n), default=1)
