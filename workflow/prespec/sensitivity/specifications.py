"""The analysis with each of several sets of covariates."""

from dataclasses import replace

from prespec.plan.schema.sensitivity import Specifications
from prespec.plan.sub_analyses import analysis_with_terms
from prespec.results.sensitivity import SpecificationCurve, SpecificationRefit
from prespec.sensitivity.refits import ranges, refit, within
from prespec.strategy.context import Context


def specification_curve(context: Context, curve: Specifications) -> SpecificationCurve:
    """Every set is fitted to the same rows, so that only the terms differ."""
    declared = [name for name in curve.variables_used() if name in context.rows.position]
    shared = within(context, context.rows.complete(declared))
    refits = tuple(
        SpecificationRefit.of_parts(
            refit(replace(shared, analysis=analysis_with_terms(terms, context.analysis))), terms=terms
        )
        for terms in curve.all_sets()
    )
    left_out = len(context.rows.without_later_visits()) - len(shared.rows.without_later_visits())
    return SpecificationCurve(left_out=left_out, planned=refit(shared), refits=refits, ranges=ranges(refits))
