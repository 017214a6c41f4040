"""The primary result in words, and the labels and notes that sections share."""

from pathlib import Path

import pytest

from prespec.plan.load import parse_plan
from prespec.report.context import Report
from prespec.report.document import Document, Status
from prespec.report.sections import checklists, contrasts, imputation_methods, variations
from prespec.report.summary import primary_result

PLAN = """
prespec: 1
id: births
title: Births
intent: explanation
data: {study: {path: births.csv}}
variables:
  low: {type: binary, label: Low weight}
  smoke: {type: binary, levels: {0: No, 1: Yes}, label: Smoking}
  age: {type: continuous, unit: years, label: Age}
  dose: {type: categorical, levels: [none, "1:10", high], label: Dose}
population: [{keep: age >= 16, reason: Aged 16 or over}]
model: {family: logistic, outcome: low, %s}
"""
DOUBLED = {"estimate": 0.693147, "ci_low": 0.0953, "ci_high": 1.2920, "p": 0.0234}


def results(model, more="", **primary):
    plan = parse_plan(PLAN % model + more, Path("plan.yaml")).plan
    found = {"status": "prespecified", "n": 189, "events": 59, "plan": plan.top_level.model_dump(mode="json")} | primary
    return {
        "status": "prespecified",
        "plan": {"resolved": plan.model_dump(mode="json")},
        "analyses": {"primary": found},
    }


def test_an_exposure_is_given_as_a_ratio_with_its_comparison_and_adjustment():
    found = results("exposure: smoke, terms: [age]", coefficients={"age": {"estimate": 1}, "smoke": DOUBLED})
    assert primary_result(found) == (
        "Smoking and Low weight: the odds ratio was 2.00 for Yes vs No (95% CI 1.10 to 3.64; p = 0.023). "
        "This is from logistic regression, adjusted for Age (n = 189, 59 events)."
    )


def test_a_continuous_exposure_has_its_unit():
    assert "was 2.00 per year (" in primary_result(results("exposure: age", coefficients={"age": DOUBLED}))


@pytest.mark.parametrize("model", ["terms: [smoke, age:smoke]", "shape: {age: {spline: 3}}"])
def test_one_coefficient_never_passes_for_an_effect_that_varies(model):
    assert "2.00" not in primary_result(results(f"exposure: age, {model}", coefficients={"age": DOUBLED}))


def test_an_effect_that_varies_is_given_as_comparisons():
    comparisons = [DOUBLED | {"value": "Yes", "versus": "No", "at": {"age": 23}}]
    found = results(
        "exposure: smoke, terms: [age, age:smoke]", exposure={"comparisons": comparisons, "test": {"p": 0.3}}
    )
    said = primary_result(found)
    assert "2.00 for Yes vs No at Age = 23 (95% CI" in said
    assert "all its terms together gives p = 0.300" in said


def test_a_standardised_difference_is_not_exponentiated():
    effects = {"contrasts": {"Yes - No": {"estimate": 0.15, "ci_low": 0.02, "ci_high": 0.28, "p": 0.02}}}
    found = results("exposure: smoke, terms: [age]", "effects: {method: standardised}", effects=effects)
    assert "standardised risk difference was 0.150 for Yes vs No (95% CI 0.020 to 0.280" in primary_result(found)


def test_an_amended_primary_analysis_follows_its_registered_form():
    found = results("exposure: smoke", coefficients={"smoke": DOUBLED}, status="post_hoc")
    original = results("exposure: smoke", failure={"cause": "separation", "message": "The data separate"})
    found["analyses"]["primary-as-registered"] = original["analyses"]["primary"] | {"original_of": "primary"}
    first, second = primary_result(found).splitlines()
    assert first == "As registered (pre-specified): The primary analysis gave no estimate. The data separate."
    assert second.startswith("As amended (post hoc): Smoking and Low weight: the odds ratio was 2.00")


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("dose[1:10]", "Dose: 1:10 vs none"),
        ("smoke:dose[high]", "Smoking: Yes vs No × Dose: high vs none"),
        ("age", "Age, linear term"),
        ("age''", "Age, spline term 3"),
    ],
)
def test_coefficients_appear_by_label(name, label):
    assert Report(results("terms: [age, dose], shape: {age: {spline: 4}}")).coefficient(name) == label


def test_the_note_lets_a_table_stand_alone_and_owns_up_to_selection():
    found = results(
        "terms: [age, smoke]", "selection: {method: backward, criterion: aic}", selection={"selected": ["age"]}
    )
    report = Report(found)
    assert report.note(report.primary).startswith(
        "Primary analysis, pre-specified. Population: Aged 16 or over (complete cases; n = 189, 59 events). "
        "Model: logistic regression of Low weight on Age. 95% Wald confidence intervals. Exploratory:"
    )


@pytest.mark.parametrize(("time", "name"), [("", "risk ratio"), (", time: age", "rate ratio")])
def test_a_poisson_model_of_a_binary_outcome_gives_a_risk_ratio_unless_it_has_person_time(time, name):
    found = results("exposure: smoke", coefficients={"smoke": DOUBLED})
    text = PLAN.replace("logistic", "poisson") % f"exposure: smoke{time}"
    found["plan"]["resolved"] = parse_plan(text, Path("plan.yaml")).plan.model_dump(mode="json")
    assert f"the {name} was 2.00" in primary_result(found)


def test_cautions_come_from_the_rows_the_fit_and_its_validation():
    def raised(title):
        return {"checks": [{"check": title, "outcome": "caution"}, {"check": "Other", "outcome": "passed"}]}

    validation = {"apparent": raised("c"), "external": {"other": raised("d")}}
    report = Report(results("terms: [age]", **raised("a"), diagnostics=raised("b"), validation=validation))
    assert [each["check"] for each in report.primary.cautions] == ["a", "b", "c", "d"]


def test_a_selected_model_with_no_exposure_is_called_exploratory():
    found = results("terms: [age, smoke]", "selection: {method: backward}", selection={"selected": ["age"]})
    assert "on Age (n = 189, 59 events). The data chose the terms, so this inference is expl" in primary_result(found)


def test_a_model_with_only_external_validation_is_given_with_that():
    found = results("terms: [age]", validation={"external": {"later": {"c_index": {"estimate": 0.6524}}}})
    assert primary_result(found).endswith("In the external data ‘later’, the C statistic was 0.652.")


def with_variation(variation, more="", status="prespecified"):
    more += f"\nanalyses: [{{id: other, {variation}}}]"
    found = results("exposure: smoke, terms: [age]", more, coefficients={"smoke": DOUBLED})
    found["analyses"]["other"] = found["analyses"]["primary"] | {"status": status}
    return Report(found | {"status": "amended"})


def test_the_synopsis_marks_what_is_post_hoc():
    assert contrasts.synopsis(with_variation("role: secondary", status="post_hoc")) == [
        "In the secondary analysis ‘other’ (post hoc), the odds ratio for Low weight was 2.00 "
        "(Smoking: Yes vs No; 95% CI 1.10 to 3.64)."
    ]
    (said,) = variations.synopsis(with_variation("role: sensitivity", status="post_hoc"))
    assert said.startswith("In 1 sensitivity analysis (1 post hoc), the odds ratio")


def test_a_holdout_is_not_taken_for_no_selection():
    report = with_variation("role: sensitivity, selection: {holdout: 0.5}", "selection: {method: backward}")
    assert variations.section(report)[0].notes[0].endswith("other: The terms were chosen on other rows.")


@pytest.mark.parametrize(
    ("more", "lists"),
    [
        ("", ["strobe", "ich-e3"]),
        ("diagram: {edges: [smoke -> low]}", ["strobe"]),
        ("estimand: {population: a, treatment: b, variable: c, intercurrent_events: d, summary: e}", ["ich-e3"]),
    ],
)
def test_the_guidelines_suit_what_the_plan_shows_of_its_design(more, lists):
    document = Document("Report", "Title", [], "Plan", Status("", "", ""), [], [])
    tables = checklists.appendix(Report(results("exposure: smoke", more)), document)[1:]
    assert [table.key.removeprefix("checklist-") for table in tables] == lists


@pytest.mark.parametrize(("outcome", "method"), [("count", "negative binomial model"), ("binary", "mean matching")])
def test_a_count_is_said_to_be_imputed_by_its_own_likelihood(outcome, method):
    text = PLAN.replace("logistic", "poisson").replace("low: {type: binary", f"low: {{type: {outcome}")
    plan = parse_plan(text % "terms: [age], standard_errors: robust" + "missing: {method: impute}", Path("plan.yaml"))
    report = Report({"plan": {"resolved": plan.plan.model_dump(mode="json")}})
    assert method in imputation_methods.methods(report, report.primary)[0].text
