"""What the results of an analysis could give away. Only the reported fit is judged, and never a resample."""

import numpy as np

from prespec.analysis.group_sums import GroupSums
from prespec.analysis.refit_disclosures import rounded_comparison
from prespec.analysis.withholding import EXPLAINED, MEANS, WHOLE_FIT
from prespec.arrays import Index, Mask
from prespec.data.analysis_data import AnalysisData
from prespec.data.population import analysis_rows, shared_rows
from prespec.data.table import DataTable
from prespec.disclosure import FEWEST_UNSOLVABLE
from prespec.disclosure.solvable import decided_alone
from prespec.disclosure.suppression import (
    ANY,
    OTHER_OUTCOME,
    PRIMARY_OUTCOME,
    SUMMARY,
    Disclosures,
    GroupSum,
    Place,
    Suppression,
)
from prespec.errors import FitFailure
from prespec.estimation.checks import labelled, some_of
from prespec.families.responses import BINARY, CONTINUOUS
from prespec.plan.schema.model import parts
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import has_inference, is_direct
from prespec.results.analysis import FitResult
from prespec.results.data import BaselineTable
from prespec.results.validation import Differences, ExternalResult
from prespec.strategy.context import Context

_ADVICE = "Merge that level with another, in a variable derived with `from`, or remove the term."


def disclosures_of(context: Context, result: FitResult, baseline: BaselineTable, whose: Index) -> Disclosures:
    """`whose` numbers each row's participant. Raises FitFailure where withholding would leave no result."""
    _require_arms(context)
    lone, suppression = _lone_participants(context, result, whose)
    sums = GroupSums(context, result, baseline, whose)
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
    own += [*EXPLAINED, *MEANS, *([("cut_points",)] if decided[0] else [])]
    blanked += [(*fit, *place) for fit in fits for place in own]
    if model.response is CONTINUOUS:  # an E-value then rests on the outcome's standard deviation
        blanked += [("sensitivity", "e_value", "sd")]
        blanked += [("sensitivity", "e_value", "contrasts", ANY, key) for key in ("risk_ratio", "estimate", "limit")]
    removed = [(*fit, *place) for fit in fits for place in WHOLE_FIT]
    reason = (
        f"{found}, so it would describe them. It is withheld, with the tests, means, R² and residual plots from "
        f"which it could be found. Pooling that level, as model.pool_below does, would restore them."
    )
    return lone, [Suppression(blanked, reason, removed=removed)]
