"""The plan's imputation, in words."""

from collections.abc import Iterator

from prespec.families.responses import COUNT
from prespec.plan.imputation import FEWEST_LOST, imputation_variables, imputed_sources
from prespec.plan.schema.missing import Departure
from prespec.plan.schema.model import parts
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import has_inference
from prespec.register.data_files import external_sets
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block
from prespec.report.context import Report
from prespec.report.words import capitalised, listed, paragraphs


def methods(report: Report, analysis: AnalysisReport) -> list[Block]:
    """For a variation, only what differs from its main analysis."""
    spec, base = analysis.spec, report.base_of(analysis).spec
    if not spec.has_chained_equations or not report.plan.data:
        return []
    own, usual = _sentences(report, analysis), []
    if spec is not base and base.has_chained_equations:
        usual = [text for texts in _sentences(report, report.base_of(analysis)).values() for text in texts]
        if base.missing.shift and not spec.missing.shift:
            own["Imputation."].append("No imputed value is shifted.")
    return paragraphs(own, omit=usual)


def _sentences(report: Report, analysis: AnalysisReport) -> dict[str, list[str]]:
    spec, opening = analysis.spec, []
    if spec.model.published and spec.model.published.file:
        by_file = "imputes missing predictors by its own equations, as ‘prespec predict’ does, and without the outcome"
        if analysis.result and not analysis.result.imputation:
            return {"Imputation.": [f"The model’s file {by_file}. These data teach it nothing."]}
        if not analysis.result:
            opening = [f"If the model’s file holds an imputation, it {by_file}. Otherwise these data are imputed."]
    return {
        "Imputation.": [*opening, *_imputation(report, spec), *_shift(report, spec)],
        "Pooling.": [*_pooling(spec), *_resampling(report, spec)],
    }


def shifted_values(report: Report, spec: Analysis, departure: Departure) -> str:
    """Such as "the imputed values of Weight (kg) where Treatment is Active"."""
    name = str(departure.variable)
    levels = report.variables[name].labels
    what = f"log odds that {report.label(name)} is {levels[1]}" if levels else f"values of {report.label(name, True)}"
    where = f" where {report.label(str(spec.model.exposure))} is {departure.arm}" if departure.arm else ""
    return f"the imputed {what}{where}"


def _imputation(report: Report, spec: Analysis) -> Iterator[str]:
    missing, model = spec.missing, spec.model
    yield (
        f"Missing values are taken to be missing at random, and are imputed {numbers.count(missing.imputations)} times "
        f"by chained equations, with {numbers.counted(missing.iterations or 0, 'iteration')} and parameters drawn "
        "afresh at each."
    )
    yield from _draws(report, spec)
    by_hazard = model.response.is_censored and missing.predictors == "matching"
    outcome = "the event with the Nelson–Aalen cumulative hazard" if by_hazard else "the outcome"
    predictors = ["the model’s other variables and terms", outcome]
    if model.competing:
        predictors.append("the competing event likewise")
    if model.entry:
        predictors.append("the cumulative hazard before entry")
    if model.person_time:
        predictors.append("the person-time")
    if model.strata:
        predictors.append("the strata")
    if spec.effects and spec.effects.subgroups:
        predictors.append("each subgroup variable with its product with the exposure")
    if missing.auxiliary:
        predictors.append(f"the auxiliary {report.terms(missing.auxiliary)}")
    yield f"Each variable is predicted from {listed(predictors)}."
    if model.shape:
        yield "Any knots are placed on the observed values."
    held = imputation_variables(spec, report.variables)
    if components := [name for name in held if name not in spec.variables_used()]:
        yield f"Where a composite has gaps, its parts are imputed: {report.terms(components)}."
    if derived := [name for name in held if name not in imputed_sources(name, held, report.variables)]:
        yield f"{report.terms(derived)} {'is' if len(derived) == 1 else 'are'} recomputed from imputed sources."
    if model.response.is_censored:
        yield report.say("imputation.no_follow_up")
    else:
        yield "A missing outcome is imputed too."


def _draws(report: Report, spec: Analysis) -> Iterator[str]:
    model, outcome = spec.model, report.variables[str(spec.model.outcome)]
    weighted = "by weighting candidate values by the likelihood of the outcome"
    if spec.missing.auxiliary:
        weighted += " and of the auxiliary variables"
    if model.grouping:
        yield (
            f"Each variable’s model has a random intercept for {report.label(model.grouping)}: it is linear for "
            "numbers, logistic for levels taken in turn, and negative binomial for a count outcome. A variable that a "
            "cluster’s rows share is copied from them, or else imputed from the clusters’ means; in a product or a "
            "curve, its candidate values are weighted by the likelihood of the cluster’s rows."
        )
        if spec.missing.predictors == "compatible":
            yield f"Other predictors are imputed compatibly with the model, {weighted}."
        return
    is_rate = model.response is COUNT
    if is_rate and not outcome.levels:
        yield (
            f"Predictors{' and person-time' if model.time else ''} are imputed compatibly with a negative binomial "
            f"model, {weighted}. A missing count is drawn from such a model, which any other counts enter as "
            "logarithms."
        )
        return
    plain = (
        "numbers are imputed by predictive mean matching with 5 donors, and levels by logistic or multinomial "
        "regression with a weak prior."
    )
    is_compatible = spec.missing.predictors == "compatible"
    if is_compatible:
        assumed = "a cause-specific Cox model of each event" if model.competing else "the model"
        if model.type.subdistribution:
            assumed = "the model, and a Cox model of the competing event in those without the outcome"
        yield f"Predictors are imputed compatibly with {assumed}, {weighted}."
        if spec.effects and spec.effects.periods:
            yield "For this, each period has its own slopes."
        elif model.response.is_censored and _allows_own_baselines(spec):
            yield (
                "Where the effects let arms or subgroups have hazards out of proportion, so does the imputation, as "
                "far as the events allow: by strata, or by cause-specific slopes that change over time."
            )
        if model.response.is_censored:
            yield f"If {FEWEST_LOST} or more are censored early, the likelihood includes a Cox model of censoring."
    if not is_compatible or spec.missing.auxiliary or not model.response.is_censored:
        yield f"Other {plain}" if is_compatible else capitalised(plain)
    sources = imputed_sources(str(model.outcome), imputation_variables(spec, report.variables), report.variables)
    is_measured = not model.response.is_censored and any(
        report.variables[name].type == "continuous" for name in sources
    )
    if spec.missing.outcome == "residuals" and is_measured:
        yield report.say("imputation.residuals")
    has_products = any(len(parts(term)) > 1 for term in model.terms) or (spec.effects and spec.effects.subgroups)
    if (model.shape or has_products) and not is_compatible:
        yield f"A variable in a curve or a product is instead imputed compatibly with the model, {weighted}."


def _allows_own_baselines(spec: Analysis) -> bool:
    if not (effects := spec.effects):
        return False
    return effects.method == "weighted" or bool(effects.subgroups and effects.subgroup_models == "separate")


def _shift(report: Report, spec: Analysis) -> Iterator[str]:
    if shift := spec.missing.shift:
        moved = shifted_values(report, spec, shift)
        yield f"As a departure from missing at random, {numbers.stated(shift.by)} is then added to {moved}."


def _pooling(spec: Analysis) -> Iterator[str]:
    if spec.model.is_frozen:
        yield (
            "Each data set is imputed by itself, only to learn how its predictors go together. Whoever lacks one "
            "then has it drawn 20 times from the others, without the outcome, and their predictions are averaged. "
            "Performance is therefore that of the model in use with such gaps, not that with every predictor known."
        )
        return
    if spec.components:
        yield "Components are learnt once, from all the completed data sets together."
    if spec.selection:
        evidence = (
            "tests allow for the missing information by Chan and Meng’s D4 statistic"
            if spec.selection.criterion == "p"
            else "criterion is charged for the missing information, after Shimodaira"
        )
        yield f"One search is made over all the completed data sets together; its {evidence}."
    if has_inference(spec):
        yield (
            "The model is fitted to each completed data set, and estimates are pooled by Rubin’s rules, with Barnard "
            "and Rubin’s degrees of freedom. Terms are tested by the D1 statistic."
        )
        if spec.missing.variance == "corrected":
            yield (
                "Rubin’s rules overstate the variance of a weighted effect. So the variance between imputations of its "
                "difference from a linear regression’s estimate is subtracted, where they would add it."
            )
    elif spec.shrinkage:
        yield "The model is fitted to each completed data set, and the mean of its coefficients is then shrunk."
    else:
        yield (
            "One model is learnt from the completed data sets stacked, each with an equal share of a person’s weight. "
            "The copies of a person stay in one fold."
        )
        if spec.missing.tuning == "charged":
            yield (
                "Since held-out values were imputed from everyone’s outcomes, the cross-validated deviance is raised "
                "by the optimism that this hides, which is estimated by refitting to single completed data sets."
            )
    yield "The complete cases are analysed alongside."


def _resampling(report: Report, spec: Analysis) -> Iterator[str]:
    if spec.model.is_frozen:
        return
    if spec.stability or spec.validation or spec.null_benchmark:
        yield f"Each resample or fold is imputed afresh, {numbers.count(spec.missing.resample_imputations)} times."
    if spec.validation or external_sets(report.plan, spec):
        yield report.say("imputation.scoring")
