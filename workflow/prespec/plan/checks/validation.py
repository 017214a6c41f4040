"""Checks of validation."""

from collections.abc import Iterator

from prespec.families import family_labels
from prespec.families.model_type import ModelType
from prespec.plan.problems import Problem
from prespec.plan.schema.base import MAX_RESAMPLES
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.validation import FOREST_BOOTSTRAP, Validation
from prespec.plan.traits import has_forest
from prespec.plan.wording import listed, quoted


def validation_problems(validation: Validation, plan: Plan, analysis: Analysis) -> Iterator[Problem]:
    if not plan.data:
        yield Problem((), "Validation needs data. Add a data set, or remove this section.", inapplicable=True)
        return
    if (folding := validation.cross_validation) and folding.folds * folding.repeats > MAX_RESAMPLES:
        yield Problem(("cross_validation",), f"Folds times repeats may be at most {MAX_RESAMPLES:,}. Lower one.")
    for key in ("thresholds", "subgroups", "compare"):
        if len(set(getattr(validation, key))) < len(getattr(validation, key)):
            yield Problem((key,), f"An entry of {key} is listed twice. Remove the repeat.")
    if validation.bootstrap and has_forest(analysis):
        yield Problem(("bootstrap",), FOREST_BOOTSTRAP)
    yield from _risk_problems(validation, analysis.model.type)
    yield from _person_time_problems(plan, analysis.model)
    yield from _centre_problems(validation, plan, analysis)
    yield from _external_problems(validation, plan, analysis)


def _risk_problems(validation: Validation, model_type: ModelType) -> Iterator[Problem]:
    response = model_type.response
    if validation.horizon and not response.is_censored:
        families = listed(family_labels(lambda each: each.response.is_censored))
        yield Problem(("horizon",), f"A horizon applies only to {families} models. Remove it.", inapplicable=True)
    if validation.thresholds and response.predicts != "risk":
        families = listed(family_labels(lambda each: each.response.predicts == "risk"))
        message = f"Thresholds are risks, so they apply only to {families} models. Remove them."
        yield Problem(("thresholds",), message, inapplicable=True)
    elif validation.thresholds and response.is_censored and not validation.horizon:
        message = f"A {model_type.words.label} model's risk is a risk by some time. Add validation.horizon."
        yield Problem(("thresholds",), message)


def _person_time_problems(plan: Plan, model: Model) -> Iterator[Problem]:
    """An early event has little person-time and so a low predicted count, which turns a good model's C below a half."""
    outcome = plan.variables.get(str(model.outcome))
    if model.person_time and outcome and outcome.type == "binary":
        yield Problem(
            (),
            f"Predicted counts cannot be validated against {quoted(str(model.outcome))}, since an event that happens "
            f"once ends {quoted(model.person_time)}, and so decides its own prediction. Use `family: cox`, with "
            "validation.horizon. If follow-up went on after the event, declare the outcome as a count.",
        )


def _centre_problems(validation: Validation, plan: Plan, analysis: Analysis) -> Iterator[Problem]:
    if not validation.leave_out:
        return
    model, name = analysis.model, quoted(validation.leave_out)
    centre = plan.development_variables.get(validation.leave_out)
    if validation.leave_out in (*model.response_variables, *model.predictors, *model.strata):
        message = f"{name} is in the model, which then cannot predict for a centre that it has not seen."
        yield Problem(("leave_out",), f"{message} Take it out of the model, or leave out another variable.")
    elif not centre or centre.type in ("continuous", "date"):
        yield Problem(("leave_out",), f"{name} does not name centres. Give a categorical, text or count variable.")


def _external_problems(validation: Validation, plan: Plan, analysis: Analysis) -> Iterator[Problem]:
    is_external = plan.external or analysis.model.is_frozen
    if validation.recalibrate and not is_external:
        message = "recalibrate applies to external validation. Add a data set with role: external, or remove it."
        yield Problem(("recalibrate",), message, inapplicable=True)
    if validation.subgroups and not (is_external or validation.bootstrap):
        message = "Subgroups are validated by the bootstrap, or in external data. Add `bootstrap: 200`, or remove them."
        yield Problem(("subgroups",), message, inapplicable=True)
    if validation.subgroups and validation.bootstrap and plan.survey:
        message = "The bootstrap's subgroups do not allow for a survey's design. Remove them, or cross-validate."
        yield Problem(("subgroups",), message)
    for at, name in enumerate(validation.subgroups):
        declared = (
            plan.variables_of(data_set).get(name) for data_set in plan.data if data_set not in plan.record_files
        )
        if name == analysis.model.outcome:
            yield Problem(("subgroups", at), "The outcome cannot define subgroups. Remove it from the list.")
        elif any(variable and variable.type not in ("binary", "categorical") for variable in declared):
            message = f"{quoted(name)} has no levels. Derive a binary or categorical variable from it with `from`."
            yield Problem(("subgroups", at), message)
