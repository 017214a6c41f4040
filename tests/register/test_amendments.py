"""What is an edit, what changes an analysis, and how a change is told."""

import pytest

from prespec.errors import Refusal

ALL = {"primary", "crude", "young"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("model:\n", "# The primary model\n\nmodel:   # as in the protocol\n"),
        ("terms: [age, kg]", "terms:\n    - 'age'\n    - kg"),
        ("  family: logistic\n  outcome: low\n", "  outcome: low\n  family: logistic\n"),
        ("[10, 60]", "[10.0, 6e1]"),
        ("\n", "\r\n"),
        ("intent:", "seed: 1\nintent:"),
    ],
)
def test_comments_and_layout_are_no_edit(locked, old, new):
    before = locked.assessment
    assert locked.edit(old, new).assessment == before


@pytest.mark.parametrize(
    ("old", "new"),
    [("{0: No, 1: Yes}", "{1: Yes, 0: No}"), ("[age, kg]", "[kg, age]"), ("Aged 16", "Aged sixteen")],
)
def test_order_and_prose_are_edits(locked, old, new):
    with pytest.raises(Refusal, match="was edited"):
        locked.edit(old, new).look()


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("title: Smoking", "title: Tobacco", set()),
        ("Aged 16 or over", "Adults", set()),
        ("unit: years", "unit: y, label: Age", set()),
        ("[10, 60]", "[10, 70]", set()),
        ("{0: No, 1: Yes}", "{0: Non-smoker, 1: Smoker}", set()),
        ("age >= 16", "(age>=16)", set()),
        ("intent:", "seed: 7\nintent:", set()),
        ("[white, black, other]", "[black, white, other]", set()),
        ("2.2046", "2.2", {"primary", "young"}),
        ("lwt: {type: continuous}", "lwt: {type: continuous, column: bwt}", {"primary", "young"}),
        ("age >= 16", "age > 16", {"primary", "crude"}),
        ("{0: No, 1: Yes}", "{0: Yes, 1: No}", ALL),
        ("{0: No, 1: Yes}", "{1: Yes, 0: No}", ALL),
        ("id: subject", "id: subject, missing: ['99']", ALL),
        ("id: crude, role: sensitivity", "id: crude, role: secondary", {"crude"}),
    ],
)
def test_an_analysis_changes_with_what_decides_it(locked, old, new, changed):
    assessment = locked.edit(old, new).amend().assessment
    assert {id for id, status in assessment.analysis_status.items() if status == "post_hoc"} == changed
    assert {original.analysis_id for original in assessment.originals} == changed


def test_the_seed_matters_only_to_analyses_that_draw_from_it(study):
    study.edit("analyses:", "validation: {bootstrap: 20}\nanalyses:").register().lock()
    statuses = study.edit("intent:", "seed: 7\nintent:").amend().assessment.analysis_status
    assert statuses == {"primary": "post_hoc", "crude": "prespecified", "young": "prespecified"}


def test_a_label_is_followed_into_filters_and_contrasts(study):
    study.edit("age < 30", "\"smoke in ['Yes', 'No']\"").edit(
        "analyses:", "effects: {contrasts: [[Yes, No]]}\nanalyses:"
    )
    study.register().lock().edit("Yes", "Smoker").amend()
    assert study.assessment.originals == ()
    assert study.edit("[[Smoker, No]]", "[[No, Smoker]]").amend().assessment.analysis_status["primary"] == "post_hoc"


def test_changes_are_told_in_the_plans_terms_and_inherited_ones_once(locked):
    locked.edit("[age, kg]", "[age, kg, race]\n  standard_errors: robust").edit("2.2046", "2.2")
    locked.edit("age < 30", "age < 25").edit("id: crude", "id: raw").amend()
    assert {change.path: change.change for change in locked.entries[-1].changes} == {
        "variables.kg.from": "was lwt / 2.2046; now lwt / 2.2",
        "model.terms": "gains race (now age, kg, race)",
        "model.standard_errors": "was model; now robust",
        "analyses.crude": "removed (was role: sensitivity; model.terms: none)",
        "analyses.young.population": "was [keep: age < 30]; now [keep: age < 25]",
        "analyses.raw": "added (role: sensitivity; model.terms: none)",
    }
