"""The sums over groups of participants that the results of an analysis give, which could be subtracted from others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prespec.analysis.withholding import NEAR, Withholding, fewest, rounded_balance
from prespec.arrays import Floats, Index, Mask
from prespec.disclosure import FEWEST_UNSOLVABLE
from prespec.disclosure.suppression import (
    ANY,
    OTHER_BASELINE,
    OTHER_OUTCOME,
    PRIMARY_BASELINE,
    PRIMARY_OUTCOME,
    ROUNDED,
    SUMMARY,
    GroupSum,
    Place,
    Suppression,
)
from prespec.families.responses import CONTINUOUS
from prespec.plan.imputation import modelled_variables
from prespec.plan.schema.missing import Missing
from prespec.plan.schema.model import variables_in
from prespec.plan.traits import has_inference, is_direct
from prespec.results.analysis import FitResult
from prespec.results.data import BaselineTable
from prespec.results.repeated import EVERYONE
from prespec.strategy.context import Context

_COLLINEARITY: Place = ("checks", ANY, "inflation")


@dataclass(frozen=True)
class GroupSums:
    context: Context
    result: FitResult
    baseline: BaselineTable
    whose: Index

    @cached_property
    def withholding(self) -> Withholding:
        return Withholding(self.context, self.result, self.baseline.by)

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
                    yield replace(described, suppression=rounded_balance(fewest(self.result.effects.arms)))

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
                how = self.withholding.without_covariate(name, is_exported=is_centred or name in scored)
                for members in arms if is_linear else arms[-1:]:
                    precedence = PRIMARY_OUTCOME if self.is_primary else OTHER_BASELINE
                    yield GroupSum.of(name, self.whose[members], rows[name][members], how, precedence)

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
        reason = f"{NEAR} The curves, and the chances at landmarks, are withheld."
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
        yield from self._of_fit(terms, seen, self.withholding.rounded, imputed)
        for visit, in_visit in rows.by_level(str(model.visit)).items() if model.repeated else ():
            yield from self._of_fit(terms, seen & in_visit, self.withholding.rounded_visit(visit), imputed, visit)
        beside: list[GroupSum] = []
        if result.effects and result.effects.crude and model.response is not CONTINUOUS:  # which has its means
            reason = f"{NEAR} The comparison without adjustment is withheld."
            beside += self._of_fit([str(model.exposure)], seen, Suppression([("effects", "crude")], reason))
        if result.imputation:
            reason = f"{NEAR} The estimates in the complete cases are {ROUNDED}."
            how = Suppression([], reason, self.withholding.steps(("imputation", "complete_cases")))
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
                means = Suppression(self.withholding.means_at(visit), f"{NEAR} The means at {visit} are withheld.")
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
            yield self.sum(name, members & ~lone, self.withholding.regression() if is_exact else Suppression([]))
        for at, arm, members in self.arms():
            described = [("rows", "baseline", "outcomes", name, "summaries", at), ("effects", "observed", arm)]
            yield self.sum(name, members, Suppression(described))
            if fits_sums:
                reason = f"{NEAR} The comparison without adjustment is withheld."
                yield self.sum(name, members, Suppression([("effects", "crude")], reason))
        for place, arm, members, is_estimated in self.subgroups() if is_exact and not lone.any() else ():
            # Adjusted means give only the sum of all the arms together.
            if is_estimated and self._is_unadjusted != (arm == EVERYONE):
                blanked = [(*place, "means"), *([(*place[:3], "interaction")] if self._is_unadjusted else [])]
                steps = (
                    self.withholding.steps((*place, "contrasts"), size=members.sum())
                    if self.withholding.has_only_levels
                    else []
                )
                reason = f"{NEAR} In a subgroup the means are withheld{f', and differences {ROUNDED}' if steps else ''}"
                yield self.sum(name, members, Suppression(blanked, f"{reason}.", steps))

    def _totals(self, values: Floats) -> Floats:
        """In each row, the sum over that participant's rows."""
        own = self.whose - self.whose.min()
        return np.bincount(own, values)[own]

    @property
    def _is_unadjusted(self) -> bool:
        return self.context.analysis.model.all_terms == (self.baseline.by,)
