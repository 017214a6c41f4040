"""What the results of an analysis could give away. Only the reported fit is judged, and never a resample."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prespec.analysis.refit_disclosures import rounded_comparison
from prespec.arrays import Floats, Index, Mask
from prespec.data.analysis_data import AnalysisData
from prespec.data.population import analysis_rows, shared_rows
from prespec.data.table import DataTable
from prespec.disclosure import FEWEST_UNSOLVABLE
from prespec.disclosure.groups import round_step
from prespec.disclosure.solvable import decided_alone
from prespec.disclosure.suppression import (
    ANY,
    OTHER_BASELINE,
    OTHER_OUTCOME,
    PRIMARY_BASELINE,
    PRIMARY_OUTCOME,
    ROUNDED,
    SUMMARY,
    Disclosures,
    GroupSum,
    Place,
    Suppression,
    steps_within,
)
from prespec.errors import FitFailure
from prespec.estimation.checks import labelled, some_of
from prespec.families.responses import BINARY, CONTINUOUS
from prespec.files import Record
from prespec.plan.imputation import modelled_variables
from prespec.plan.schema.missing import Missing
from prespec.plan.schema.model import parts, variables_in
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import has_inference, is_direct
from prespec.results.analysis import FitResult
from prespec.results.data import BaselineTable
from prespec.results.effects import ArmCount
from prespec.results.repeated import EVERYONE
from prespec.results.validation import Differences, ExternalResult
from prespec.strategy.context import Context

_ADVICE = "Merge that level with another, in a variable derived with `from`, or remove the term."
_NEAR = "Beside other results, of nearly the same participants, some numbers would give one participant’s values."
_LEVELS: Place = ("effects", "subgroups", ANY, "levels", ANY)
_MEANS: list[Place] = [
    (*at, "means") for at in (("effects",), ("effects", "visits", ANY), ("effects", "average"), _LEVELS)
]
_EXPLAINED: list[Place] = [("fit", key) for key in ("r2", "adj_r2", "predicted_r2")]
_WHOLE_FIT: list[Place] = [("fit", "overall"), ("diagnostics", "residuals")]
_COLLINEARITY: Place = ("checks", ANY, "inflation")
_BETWEEN_ROWS: list[Place] = [
    ("fit", "repeated", "covariance", ANY, "sd", ANY),
    ("fit", "repeated", "covariance", ANY, "correlation", ANY, ANY),
    ("fit", "working_correlations", ANY, "value"),
]
_OF_COMPONENTS: list[Place] = [("loadings", ANY, ANY), ("explained", ANY), ("uniqueness", ANY)]
_OF_FIT = ("residuals", "influence", "curves", "dispersion", "proportional_hazards", "proportional_odds")
_SCHEMES = ("apparent", "bootstrap", "cross_validation", "split", "leave_out")


def disclosures_of(context: Context, result: FitResult, baseline: BaselineTable, whose: Index) -> Disclosures:
    """`whose` numbers each row's participant. Raises FitFailure where withholding would leave no result."""
    _require_arms(context)
    lone, suppression = _lone_participants(context, result, whose)
    sums = _Sums(context, result, baseline, whose)
    found = [*sums.of_fits(lone), *sums.of_outcome(lone), *sums.of_follow_up()]
    found += [*sums.of_covariates(), *sums.of_baseline(), *sums.of_imputed()]
    return Disclosures(found, suppression)


def external_disclosures(context: Context, external: DataTable, result: ExternalResult) -> Disclosures:
    """Every metric is a sum over rows. Data sets share no numbering, so their rows are matched by their values."""
    plan, analysis = context.plan, context.analysis
    reason = (
        f"The validation in {external.name} is withheld, since with another validation of this model it would give the "
        f"values of one or two participants. Validate in only one of two sets that are nearly the same."
    )
    withheld = Suppression([], reason, failed=[("validation", "external", external.name)])
    sums = [_scored_sum(analysis, analysis_rows(external, plan, analysis), withheld, OTHER_OUTCOME)]
    if not analysis.model.is_frozen:
        sums.append(_scored_sum(analysis, context.rows, Suppression([]), PRIMARY_OUTCOME))
    for id, found in result.differences.items():
        if isinstance(found, Differences):
            pair = analysis, plan.analysis(id)
            for side, each, rows in zip(("model", "rival"), pair, shared_rows(external, plan, *pair), strict=True):
                at = ("validation", "external", external.name, "differences", id)
                sums.append(_scored_sum(each, rows, rounded_comparison(at, side, result.metrics, result.n), SUMMARY))
    return Disclosures(sums)


def _scored_sum(analysis: Analysis, rows: AnalysisData, how: Suppression, precedence: int) -> GroupSum:
    """A published model is the same in every analysis that states it."""
    model = analysis.model
    whose = (model.outcome, model.published) if model.is_frozen else analysis.id
    names = sorted(name for name in model.variables_used() if name in rows.position)
    codes = _row_codes(rows.take(rows.complete(model.response_variables)), names)
    return GroupSum(f"(rows of {whose})", codes, how, precedence)


def _row_codes(rows: AnalysisData, names: list[str]) -> Index:
    """A hash of each row's values, plus the number of equal rows before it. Single precision outlasts any format."""
    codes = np.zeros(len(rows), dtype=np.int64)
    for name in names:
        values = (np.nan_to_num(rows[name], nan=np.inf, posinf=np.inf) + 0.0).astype(np.float32)
        codes = ((codes ^ (codes >> 29)) + values.view(np.uint32)) * 6364136223846793005
    codes.sort()
    return codes + np.arange(len(codes)) - codes.searchsorted(codes)


def _require_arms(context: Context) -> None:
    model, rows = context.analysis.model, context.rows
    if not model.exposure or model.exposure not in rows.labels or model.has_events:
        return
    for label, in_arm in rows.by_level(model.exposure).items():
        size = len(rows.take(in_arm & rows.complete([str(model.outcome)])).first_rows)
        if 0 < size < FEWEST_UNSOLVABLE:
            raise FitFailure(
                "discloses a participant",
                f"Fewer than {FEWEST_UNSOLVABLE} participants with an outcome have ‘{label}’ for {model.exposure}, so "
                "the comparison would give their own outcomes. Merge that level with another, or filter it out.",
            )


def _lone_participants(context: Context, result: FitResult, whose: Index) -> tuple[Mask, list[Suppression]]:
    """The rows of those who decide a coefficient alone, and what must be withheld for their sake."""
    analysis, rows = context.analysis, context.rows
    model, lone = analysis.model, np.zeros(len(rows), dtype=bool)
    only_counts = model.response is BINARY and is_direct(analysis)
    if model.keeps_published or only_counts:
        return lone, []
    design = context.planned_design()
    design = design.subset(term for term in design.terms if set(parts(term)) <= rows.position.keys())
    if not design.names:
        return lone, []
    seen = rows.complete([str(model.outcome)])
    X = design.matrix(rows)[seen]
    if (gaps := np.isnan(X)).any():  # what is imputed hides no one
        X = np.where(gaps, np.ma.median(np.ma.array(X, mask=gaps), axis=0).filled(0), X)
    # The coefficient of two is their mean, and its dfbeta or robust error is their difference.
    in_pairs = model.response is CONTINUOUS and has_inference(analysis) and not model.has_several_rows
    lone[seen], decided = decided_alone(X, np.unique(whose[seen], return_inverse=True)[1], in_pairs)
    names = [name for name, is_decided in zip(design.names, decided[1:], strict=True) if is_decided]
    if not names:
        return lone, []
    terms = [term for term in design.terms if set(names) & set(design.term_names[term])]
    found = (
        f"One or two participants alone decide the estimate for {some_of([labelled(name, design) for name in names])}"
    )
    used = [name for name in names if name in result.coefficients and result.coefficients[name].estimate != 0]
    is_exposure = any(model.exposure in parts(term) for term in terms)
    if is_exposure or result.averaging or (used and (result.equation or not has_inference(analysis))):
        what = "effect of the exposure" if is_exposure else "model’s equation"
        message = f"{found}, as in a level that no one else has, so the {what} would describe them. {_ADVICE}"
        raise FitFailure("discloses a participant", message)
    blanked: list[Place] = [("penalty", "path", "standardised", name, ANY) for name in names]
    blanked += [("stability", "coefficients", name, "median") for name in names]
    blanked += [("diagnostics", "influence", "dfbeta", name, ANY) for name in names]
    # The test of that term is its participant's squared residual, and the search's other numbers add up to it.
    blanked += [("selection", key) for key in ("decisions", "verdicts", "subsets")]
    names += ["intercept"] if decided[0] else []
    blanked += [("stability", "coefficients", name) for name in names]
    fits: list[Place] = [("selection", "full_model"), ("imputation", "complete_cases")]
    fits += [(), ("robust",)] if used or not result.coefficients else []
    own: list[Place] = [*(("coefficients", name) for name in names), *(("tests", term) for term in terms)]
    own += [*_EXPLAINED, *_MEANS, *([("cut_points",)] if decided[0] else [])]
    blanked += [(*fit, *place) for fit in fits for place in own]
    if model.response is CONTINUOUS:  # an E-value then rests on the outcome's standard deviation
        blanked += [("sensitivity", "e_value", "sd")]
        blanked += [("sensitivity", "e_value", "contrasts", ANY, key) for key in ("risk_ratio", "estimate", "limit")]
    removed = [(*fit, *place) for fit in fits for place in _WHOLE_FIT]
    reason = (
        f"{found}, so it would describe them. It is withheld, with the tests, means, R² and residual plots from "
        f"which it could be found. Pooling that level, as model.pool_below does, would restore them."
    )
    return lone, [Suppression(blanked, reason, removed=removed)]


@dataclass(frozen=True)
class _Sums:
    context: Context
    result: FitResult
    baseline: BaselineTable
    whose: Index

    @property
    def is_primary(self) -> bool:
        return self.context.analysis.role == "primary"

    def arms(self) -> Iterator[tuple[int, str, Mask]]:
        """The columns of the baseline table, of which the last is everyone."""
        rows, by = self.context.rows, self.baseline.by
        for at, group in enumerate(self.baseline.groups):
            is_arm = by and group.level is not None
            yield at, group.level or EVERYONE, rows[str(by)] == at if is_arm else np.ones(len(rows), dtype=bool)

    def subgroups(self) -> Iterator[tuple[Place, str, Mask, bool]]:
        """Each arm of each level, and whether the level has estimates."""
        rows, effects = self.context.rows, self.result.effects
        for name, subgroup in effects.subgroups.items() if effects else ():
            for label, in_level in rows.by_level(name).items():
                place, found = ("effects", "subgroups", name, "levels", label), subgroup.levels[label]
                for _, arm, members in self.arms():
                    yield place, arm, members & in_level, not (found.failure or subgroup.failure)

    def sum(self, name: str, members: Mask, how: Suppression, values: Floats | None = None) -> GroupSum:
        """Of the outcome or its time."""
        values = self.context.rows[name] if values is None else values
        precedence = PRIMARY_OUTCOME if self.is_primary else OTHER_OUTCOME
        return GroupSum.of(name, self.whose[members], values[members], how, precedence)

    def of_baseline(self) -> Iterator[GroupSum]:
        rows, precedence = self.context.rows, PRIMARY_BASELINE if self.is_primary else OTHER_BASELINE
        for name in (each.variable for each in self.baseline.variables if each.variable not in rows.labels):
            for at, _, members in self.arms():
                places: list[Place] = [("rows", "baseline", "variables", name, "summaries", at), _COLLINEARITY]
                if at == len(self.baseline.groups) - 1:
                    places.append(("validation", "external", ANY, "case_mix", name, "development"))
                    places.append(("validation", "external", ANY, "case_mix", name, "difference"))
                first = rows.first_rows[members[rows.first_rows]]
                described = GroupSum.of(name, self.whose[first], rows[name][first], Suppression(places), precedence)
                yield described
                if self.result.effects and self.result.effects.weighting:
                    yield replace(described, suppression=_rounded_balance(_fewest(self.result.effects.arms)))

    def of_covariates(self) -> Iterator[GroupSum]:
        """An intercept or an adjusted mean, with the slopes, is one equation in the covariates' means."""
        analysis, rows, result = self.context.analysis, self.context.rows, self.result
        model, is_linear = analysis.model, analysis.model.response is CONTINUOUS
        if model.is_frozen or model.has_several_rows or is_direct(analysis):
            return
        scored = [name for each in analysis.components.values() for name in each.variables]
        numeric = [name for name in model.predictors if name in rows.position and name not in rows.labels]
        is_centred = is_linear or bool(result.equation and model.response.is_censored)
        is_conditional = bool(result.effects and result.effects.method == "conditional" and result.effects.means)
        # One equation gives no mean of several, unless other analyses have published the rest.
        is_solvable = (is_centred or is_conditional) and (len(numeric) == 1 or not self.is_primary)
        arms = [members for _, _, members in self.arms()]
        for name in dict.fromkeys((*scored, *(numeric if is_solvable or analysis.penalty else ()))):
            if not np.isnan(rows[name]).any():
                how = self._without_covariate(name, is_exported=is_centred or name in scored)
                for members in arms if is_linear else arms[-1:]:
                    precedence = PRIMARY_OUTCOME if self.is_primary else OTHER_BASELINE
                    yield GroupSum.of(name, self.whose[members], rows[name][members], how, precedence)

    def _without_covariate(self, name: str, is_exported: bool) -> Suppression:
        """`is_exported` is whether an exported model would give its mean."""
        result, model = self.result, self.context.analysis.model
        own: list[Place] = [("coefficients", "intercept"), ("cut_points",)]
        reason = f"{_NEAR} The intercept is withheld."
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

    def of_imputed(self) -> Iterator[GroupSum]:
        rows, imputation = self.context.rows, self.result.imputation
        for name in imputation.variables if imputation else ():
            if name not in rows.labels:
                observed = Suppression([("imputation", "variables", name, "observed")])
                yield GroupSum.of(name, self.whose, rows[name], observed, OTHER_BASELINE)

    def of_follow_up(self) -> Iterator[GroupSum]:
        model, rows = self.context.analysis.model, self.context.rows
        if not (name := model.time):
            return
        totals = self._totals(rows[name] - (rows[model.entry] if model.entry else 0))
        reason = f"{_NEAR} The curves, and the chances at landmarks, are withheld."
        drawn = [("diagnostics", each) for each in ("kaplan_meier", "cumulative_incidence", "mean_count")]
        for at, arm, members in self.arms():
            places: list[Place] = [
                ("rows", "baseline", "outcomes", name, "summaries", at),
                ("effects", "arms", arm, "time"),
                ("diagnostics", ANY, "curves", arm, "person_time"),
            ]
            yield self.sum(name, members, Suppression(places), totals)
            # Two curves part where the one who is left out had the event.
            landmarks = [("effects", "survival", arm, each) for each in ("landmarks", "incidences")]
            yield self.sum(name, members, Suppression(landmarks, reason, removed=drawn), totals)
        for place, arm, members, _ in self.subgroups():
            yield self.sum(name, members, Suppression([(*place, "arms", arm, "time")]), totals)

    def of_fits(self, lone: Mask) -> Iterator[GroupSum]:
        """Two fits of one model differ by the residuals of those who are in only one. So each is a sum of its own."""
        analysis, rows, result = self.context.analysis, self.context.rows, self.result
        model = analysis.model
        if model.is_frozen:
            return
        seen = rows.complete(model.response_variables)
        # Imputing several outcomes moves an estimate further than one participant does.
        imputed = analysis.missing if result.n - len(rows.take(seen).first_rows) >= FEWEST_UNSOLVABLE else None
        terms, seen = (*model.all_terms, *model.strata), seen & ~lone
        yield from self._of_fit(terms, seen, self._rounded, imputed)
        for visit, in_visit in rows.by_level(str(model.visit)).items() if model.repeated else ():
            yield from self._of_fit(terms, seen & in_visit, self._rounded_visit(visit), imputed, visit)
        beside: list[GroupSum] = []
        if result.effects and result.effects.crude and model.response is not CONTINUOUS:  # which has its means
            reason = f"{_NEAR} The comparison without adjustment is withheld."
            beside += self._of_fit([str(model.exposure)], seen, Suppression([("effects", "crude")], reason))
        if result.imputation:
            reason = f"{_NEAR} The estimates in the complete cases are {ROUNDED}."
            how = Suppression([], reason, self._steps(("imputation", "complete_cases")))
            beside += self._of_fit(
                terms, seen & rows.complete(modelled_variables(analysis.replace(missing=Missing()))), how
            )
        yield from (replace(each, precedence=SUMMARY) for each in beside)

    def _of_fit(
        self, terms: Sequence[str], members: Mask, how: Suppression, imputed: Missing | None = None, visit: str = ""
    ) -> Iterator[GroupSum]:
        analysis, rows = self.context.analysis, self.context.rows
        model = analysis.model
        has_levels_alone = set(variables_in(terms)) <= rows.labels.keys() or is_direct(analysis)
        if has_levels_alone and model.response is not CONTINUOUS and not model.time:
            return  # it says no more than the counts do
        name = f"{model.family} of {model.outcome} {visit} on {sorted(terms)}, {analysis.penalty}, {imputed}"
        values = np.where(members, sum(rows[each] for each in model.response_variables), 0)
        totals = self._totals(values)
        yield self.sum(name, members, how, totals)
        for _, _, arm in self.arms() if model.response is CONTINUOUS else ():
            # The other arms' means are published, so a contrast and its error single out one participant of this arm.
            yield replace(self.sum(name, members & arm, how, totals), in_pairs=False)
            if visit:
                means = Suppression(self._means_at(visit), f"{_NEAR} The means at {visit} are withheld.")
                yield self.sum(f"means of {name}", members & arm, means, totals)

    def of_outcome(self, lone: Mask) -> Iterator[GroupSum]:
        analysis, rows = self.context.analysis, self.context.rows
        model, name = analysis.model, str(analysis.model.outcome)
        if name in rows.labels:
            return
        if model.repeated:
            for visit, in_visit in rows.by_level(str(model.visit)).items():
                for _, arm, members in list(self.arms())[:-1]:
                    observed = Suppression([("effects", "visits", visit, "observed", arm)])
                    at_visit = members & in_visit
                    yield self.sum(name, at_visit & ~lone, Suppression([]) if (at_visit & lone).any() else observed)
                    if (at_visit & lone).any():
                        yield self.sum(name, at_visit, observed)
        if model.has_several_rows:
            return
        # Least squares reproduces the sum in each arm, of all but those who have a coefficient to themselves.
        fits_sums = model.response is CONTINUOUS and has_inference(analysis) and not is_direct(analysis)
        is_exact = fits_sums and not (self.result.imputation or self.result.equation)
        for _, _, members in self.arms() if is_exact or (fits_sums and lone.any()) else ():
            yield self.sum(name, members & ~lone, self._regression() if is_exact else Suppression([]))
        for at, arm, members in self.arms():
            described = [("rows", "baseline", "outcomes", name, "summaries", at), ("effects", "observed", arm)]
            yield self.sum(name, members, Suppression(described))
            if fits_sums:
                reason = f"{_NEAR} The comparison without adjustment is withheld."
                yield self.sum(name, members, Suppression([("effects", "crude")], reason))
        for place, arm, members, is_estimated in self.subgroups() if is_exact and not lone.any() else ():
            # Adjusted means give only the sum of all the arms together.
            if is_estimated and self._is_unadjusted != (arm == EVERYONE):
                blanked = [(*place, "means"), *([(*place[:3], "interaction")] if self._is_unadjusted else [])]
                steps = self._steps((*place, "contrasts"), size=members.sum()) if self._has_only_levels else []
                reason = (
                    f"{_NEAR} In a subgroup the means are withheld{f', and differences {ROUNDED}' if steps else ''}"
                )
                yield self.sum(name, members, Suppression(blanked, f"{reason}.", steps))

    def _regression(self) -> Suppression:
        """Its slopes, errors and sums of squares are equations in the values of those who are left out."""
        model, design = self.context.analysis.model, self.result.design
        if self._has_only_levels:
            return self._rounded
        blanked: list[Place] = [*_MEANS, ("coefficients", "intercept"), *_EXPLAINED]
        blanked += [("fit", key) for key in ("sigma", "loglik", "aic", "bic")]
        if design and model.exposure:
            others = {term: names for term, names in design.terms.items() if model.exposure not in parts(term)}
            blanked += [("tests", term) for term in others]
            blanked += [("coefficients", name) for names in others.values() for name in names]
        reason = f"{_NEAR} The means, the intercept, other coefficients and the measures of fit are withheld."
        return Suppression(blanked, reason, removed=_WHOLE_FIT)

    @cached_property
    def _rounded(self) -> Suppression:
        """The whole analysis. It keeps its counts, its checks, and rounded coefficients and contrasts."""
        if not has_inference(self.context.analysis):
            reason = (
                "Beside the same model of nearly the same participants, this one would give the values of those who "
                "are in only one, so it is withheld."
            )
            return Suppression([], reason, failed=[()])
        effects = self.result.effects
        steps = self._steps(("coefficients",), ("robust", "coefficients"), ("exposure", "comparisons"))
        blanked: list[Place] = [*_MEANS, ("coefficients", "intercept"), ("exposure", "test"), *_BETWEEN_ROWS]
        blanked += [(*at, key) for at in ((), ("robust",)) for key in ("tests", "fit", "cut_points", "selection")]
        blanked += [("effects", "periods", "levels", ANY, "means")]
        blanked += [("effects", "subgroups", ANY, "interaction"), ("effects", "periods", "interaction")]
        for at in ((), ("average",), ("visits", ANY), ("periods", "levels", ANY)):
            steps += self._steps(("effects", *at, "contrasts"), ("effects", *at, "other_measures"))
        for name, subgroup in effects.subgroups.items() if effects else ():
            for label, level in subgroup.levels.items():
                own = ("effects", "subgroups", name, "levels", label)
                steps += self._steps((*own, "contrasts"), (*own, "other_measures"), size=_fewest(level.arms))
        return Suppression(
            blanked,
            f"{_NEAR} Coefficients and contrasts are {ROUNDED}, and the rest of the fit is withheld.",
            steps,
            removed=[("fit", "overall"), ("equation",), *(("diagnostics", each) for each in _OF_FIT)],
            failed=[("sensitivity",), ("stability",), *(("validation", each) for each in _SCHEMES)],
        )

    def _rounded_visit(self, visit: str) -> Suppression:
        reason = f"{_NEAR} At {visit} the means are withheld, and differences are {ROUNDED}; so are the coefficients."
        reason += " The model’s tests and covariances are withheld."
        steps = self._steps(
            ("coefficients",), ("exposure", "comparisons"), *((*at[:-1], "contrasts") for at in self._means_at(visit))
        )
        blanked: list[Place] = [*self._means_at(visit), ("tests",), ("fit",), ("exposure", "test"), *_BETWEEN_ROWS]
        return Suppression(blanked, f"{reason}", steps)

    def _means_at(self, visit: str) -> list[Place]:
        effects = self.context.analysis.effects
        places: list[Place] = [("effects", "visits", visit), ("effects", "average")]
        places += [("effects",), _LEVELS] if effects and visit in effects.visit else []
        return [(*at, "means") for at in places]

    def _steps(self, *places: Place, size: float | None = None) -> list[tuple[Place, float]]:
        """`size` is by default that of the smallest arm."""
        result = self.result
        size = size or (
            _fewest(result.effects.arms) if result.effects else min(result.n, result.events or result.n) / 2
        )
        return [each for place in places for each in steps_within(self._record, place, size)]

    @cached_property
    def _record(self) -> Record:
        return self.result.replace(diagnostics=None).to_json()

    def _totals(self, values: Floats) -> Floats:
        """In each row, the sum over that participant's rows."""
        own = self.whose - self.whose.min()
        return np.bincount(own, values)[own]

    @property
    def _is_unadjusted(self) -> bool:
        return self.context.analysis.model.all_terms == (self.baseline.by,)

    @property
    def _has_only_levels(self) -> bool:
        """Published counts then give the design, so a contrast is a known combination of the outcomes."""
        return bool(self.baseline.by) and set(self.context.analysis.model.predictors) <= self.context.rows.labels.keys()


def _rounded_balance(size: int) -> Suppression:
    """One participant moves a standardised difference by about 1 over the size of an arm."""
    step = round_step(FEWEST_UNSOLVABLE / size)
    places: list[Place] = [("effects", "weighting", "balance", ANY, ANY), (*_LEVELS, "balance", ANY)]
    reason = f"{_NEAR} Standardised differences are rounded to multiples of {step:g}."
    return Suppression([], reason, [(place, step) for place in places])


def _fewest(arms: Mapping[str, ArmCount]) -> int:
    """The participants, or else the events, of the smallest arm."""
    return min((min(arm.n, arm.events or arm.n) for arm in arms.values() if arm.n), default=1)
