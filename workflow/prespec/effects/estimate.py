"""An analysis's effects: the plan's contrasts, the crude ones beside them, and those within subgroups."""

from dataclasses import replace

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.effects.arms import Arms, effects_of
from prespec.effects.checks import check_effects, require_errors
from prespec.effects.contrasts import count_arms, describe_outcome, full_layout, means_and_contrasts
from prespec.effects.methods import arms_from_design, arms_from_fit
from prespec.effects.quantities import Place, Quantities
from prespec.effects.record import effects_record
from prespec.effects.subgroups import subgroup_quantities
from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.estimation.estimate import FittedRegression
from prespec.files import Record
from prespec.plan.schema.effects import Effects
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import is_adjusted, measures_for_outcome


def effect_quantities(analysis: Analysis, estimate: FittedRegression) -> Quantities:
    """All that one complete data set gives. Only a failure of the main contrasts raises FitFailure."""
    rows, design = estimate.fit.rows, estimate.fit.design
    return _around(analysis, design, rows, arms_from_fit(analysis, estimate, diagnose=True))


def effects_alone(analysis: Analysis, design: Design, rows: AnalysisData) -> Record:
    """Without any regression of the outcome."""
    arms = arms_from_design(analysis, design, rows, diagnose=True)
    return effects_record(analysis, _around(analysis, design, rows, arms))


def _around(analysis: Analysis, design: Design, rows: AnalysisData, arms: Arms) -> Quantities:
    weighting = dict(arms.diagnostics)
    checks = [*check_effects(analysis, design.terms, rows), *weighting.pop("checks", ())]
    facts: dict[Place, object] = {("arms",): count_arms(analysis, rows)}
    model = analysis.model
    if model.family == "linear" and model.exposure in rows.labels and analysis.missing.method == "complete_case":
        facts["observed",] = describe_outcome(analysis, rows)
    if weighting:
        facts["weighting",] = weighting
    parts = [_main(analysis, rows, arms)]
    if is_adjusted(analysis):
        parts.append(_crude(analysis, design, rows))
    parts += [subgroup_quantities(analysis, design, rows, name) for name in effects_of(analysis).subgroups]
    whole = Quantities.together(parts)
    cautions = [fact for place, fact in whole.facts.items() if place[0] == "subgroups" and place[2:] == ("check",)]
    return replace(whole, facts={**whole.facts, **facts, ("checks",): checks + cautions})


def _main(analysis: Analysis, rows: AnalysisData, arms: Arms) -> Quantities:
    require_errors(analysis, rows, arms)
    return means_and_contrasts(analysis, rows, arms, full_layout(analysis, rows))


def main_quantities(analysis: Analysis, estimate: FittedRegression) -> Quantities:
    """The means and contrasts alone, for analyses that are repeated many times."""
    rows = estimate.fit.rows
    return _main(analysis, rows, arms_from_fit(analysis, estimate))


def with_effects(analysis: Analysis, rows: AnalysisData) -> Analysis:
    """An analysis that has an exposure, given conditional effects if it states none.

    They compare each level with the first; or one unit of a straight line; or a curve's quartiles in these rows.
    """
    if analysis.effects:
        return analysis
    exposure = str(analysis.model.exposure)
    base, *others = rows.labels.get(exposure, ("0", "1"))
    if exposure in analysis.model.shape:
        quartiles = np.nanquantile(rows[exposure], [0.25, 0.75], method="averaged_inverted_cdf")
        ends = quartiles if quartiles[0] < quartiles[1] else np.nanquantile(rows[exposure], [0, 1])
        base, *others = (f"{value:.6g}" for value in ends)
    measure = measures_for_outcome(Effects(), analysis, binary_outcome=analysis.model.outcome in rows.labels)[0]
    effects = Effects(measure=measure, interval="wald", contrasts=tuple((other, base) for other in others))
    return analysis.model_copy(update={"effects": effects})


def _crude(analysis: Analysis, design: Design, rows: AnalysisData) -> Quantities:
    """The same measure on the same rows, with no other term and no strata."""
    effects, exposure = effects_of(analysis), str(analysis.model.exposure)
    if effects.method == "standardised" and exposure in rows.labels:
        # Weighting by no terms gives each arm's observed mean or Kaplan-Meier risk, which rests on no model.
        effects = effects.model_copy(update={"method": "weighted"})
    crude = analysis.model_copy(update={"effects": effects, "model": analysis.model.model_copy(update={"strata": ()})})
    layout = full_layout(analysis, rows)
    try:
        arms = arms_from_design(crude, design.subset([exposure]), rows)
    except FitFailure as failure:
        return replace(Quantities.unknown(layout.places(("crude",))), facts={("crude", "failure"): failure.record()})
    return means_and_contrasts(analysis, rows, arms, layout, [("crude",)])
