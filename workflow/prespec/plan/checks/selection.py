"""Checks of variable selection and its stability."""

from collections.abc import Iterator

from prespec.plan.problems import Problem
from prespec.plan.schema.model import Model, parts
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.selection import MAX_SUBSET_TERMS, Selection, Stability, spelt_term
from prespec.plan.wording import listed, suggestion


def selection_problems(selection: Selection, plan: Plan, analysis: Analysis) -> Iterator[Problem]:
    model = analysis.model
    yield from _inapplicable(selection, model)
    yield from _exposure_problems(selection, model)
    for at, term in enumerate(selection.force):
        if model.all_terms and not spelt_term(term, model):
            hint = suggestion(term, model.all_terms, "The terms are")
            yield Problem(("force", at), f"{term} is forced, but is not a term. Add it to model.terms.{hint}")
    if model.on_separation == "firth" and selection.needs_estimates:
        yield Problem(
            ("method",),
            "This selection compares estimates, which are infinite under separation, so it cannot be combined with "
            "on_separation: firth. Select by aic, bic or likelihood-ratio tests, or remove on_separation.",
        )
    if selection.type.all_subsets:
        yield from _size_problems(selection, plan, analysis)


def _inapplicable(selection: Selection, model: Model) -> Iterator[Problem]:
    criteria, options = selection.criteria(model), selection.options(model)
    if options["criterion"] not in criteria:
        message = f"{selection.method} selection in a {model.family} model cannot use {selection.criterion}."
        yield Problem(("criterion",), f"{message} Use {' or '.join(criteria)}.", inapplicable=True)
        return
    implied = {"method": selection.method, "start": selection.type.start if selection.type.steps else None}
    for key, value in selection:
        if key not in options and value not in (None, implied.get(key)):
            message = (
                f"{key} does not apply to this {selection.method} selection by {options['criterion']}, which takes"
            )
            yield Problem((key,), f"{message} {listed(list(options))}. Remove it.", inapplicable=True)


def _exposure_problems(selection: Selection, model: Model) -> Iterator[Problem]:
    if selection.type.watches_exposure and not model.exposure:
        yield Problem(("method",), f"{selection.method} watches the exposure's coefficient. State model.exposure.")
    if selection.exposure != "after" or not model.exposure:
        return
    products = [term for term in model.terms if model.exposure in parts(term) and term != model.exposure]
    if selection.type.watches_exposure:
        message = f"{selection.method} needs the exposure in every model. Remove exposure: after."
        yield Problem(("exposure",), message, inapplicable=True)
    elif model.exposure in selection.force:
        yield Problem(("force",), f"exposure: after selects without {model.exposure}. Remove it from force.")
    elif products:
        yield Problem(
            ("exposure",),
            f"exposure: after selects without {model.exposure}, so {listed(products)} could never enter. "
            "Remove the product, or use exposure: forced.",
        )


def _size_problems(selection: Selection, plan: Plan, analysis: Analysis) -> Iterator[Problem]:
    model = analysis.model
    free = len(set(model.all_terms) - {model.exposure, *selection.forced_terms(model)})
    simulated = [scenario.predictors for scenario in plan.simulation.scenarios] if plan.simulation else []
    kind = "other"
    if model.type.least_squares:
        kind = "predicted_r2" if selection.criterion == "predicted_r2" else "least_squares"
    if (count := max([free, *simulated])) > MAX_SUBSET_TERMS[kind]:
        by = " by predicted_r2" if kind == "predicted_r2" else ""
        yield Problem(
            ("method",),
            f"Best subsets of {count} terms is too large a search to finish: the limit for a {model.family} "
            f"model{by} is {MAX_SUBSET_TERMS[kind]}. Force or remove some terms, or use stepwise.",
        )


def stability_problems(stability: Stability, plan: Plan, analysis: Analysis) -> Iterator[Problem]:
    if not (analysis.selection or analysis.penalty):
        message = "stability repeats a choice of terms, and this analysis makes none. Add selection or penalty"
        yield Problem((), f"{message}, or remove stability.", inapplicable=True)
