"""What the plan document holds beyond the methods and the shells."""

import pytest

from prespec.errors import Refusal
from prespec.register.rewording import reworded
from prespec.report.documents import plan_document
from prespec.report.pages import page
from prespec.settings import Settings
from real_studies import declared, plan_of, report_of

PLAN = declared("birthwt") + "model: {family: logistic, outcome: low, exposure: smoke}\n"
OWN = """\
protocol: P-01, version 2
registry: ISRCTN00000000
sections:
  - {title: Randomisation <b>, text: ["In blocks of {{ 4 }} & <i>6</i>.", "By site."]}
"""


def test_the_plans_own_numbers_and_prose_are_printed_as_text():
    html = page(plan_document(report_of(plan_of(PLAN + OWN))), {}, Settings(), "screen")
    for text in ("P-01, version 2", "ISRCTN00000000", "Randomisation &lt;b&gt;", "<p>By site.</p>"):
        assert text in html
    assert "<p>In blocks of {{ 4 }} &amp; &lt;i&gt;6&lt;/i&gt;.</p>" in html


def test_a_published_model_with_no_development_data_has_its_shells():
    plan = plan_of(
        "data: {study: {path: study.csv, role: external}}\nvariables: {y: {type: binary}, age: {type: continuous}}\n"
        "population: [{keep: age >= 18, reason: Adults}]\n"
        "model: {family: logistic, outcome: y, terms: [age], published: {coefficients: {intercept: -2, age: 0.1}}}",
        "prediction",
    )
    assert "Excluded: outside “Adults”" in page(plan_document(report_of(plan)), {}, Settings(), "screen")


def test_they_are_stored_only_where_stated_and_a_later_change_is_shown():
    bare, own, edited = (plan_of(PLAN + text) for text in ("", OWN, OWN.replace("By site", "By sex")))
    assert own.model_dump().keys() - bare.model_dump().keys() == {"protocol", "registry", "sections"}
    assert [each.subject for each in reworded(own, edited)] == ["section ‘Randomisation <b>’"]


def test_two_sections_cannot_share_a_title():
    with pytest.raises(Refusal, match="same title"):
        plan_of(PLAN + "sections: [{title: A, text: b}, {title: A, text: c}]")


def test_each_endpoint_lists_its_analyses():
    grams = "{id: grams, role: secondary, model: {family: linear, outcome: bwt}}"
    more = f"analyses: [{{id: crude, role: sensitivity}}, {grams}]"
    tables = {table.key: table for _, table in plan_document(report_of(plan_of(PLAN + more))).tables()}
    rows = [(row.cells[0], row.cells[3]) for row in tables["endpoints"].filled()]
    assert rows == [
        ("Low", ""),
        ("Primary", "Odds ratio"),
        ("Sensitivity: crude", "Odds ratio"),
        ("Bwt", ""),
        ("Secondary: grams", "Mean difference"),
    ]
