"""The synopsis leaves out no analysis, and says where they disagree."""

from hypothesis import given, settings
from hypothesis import strategies as st

from prespec.report import outline
from prespec.report.blocks import Notice, Table
from real_studies import declared, plan_of, report_of

MODELS = {
    "same": "model: {terms: []}",
    "linear": "model: {family: linear, outcome: bwt}",
    "contrasts": "model: {exposure: race, terms: []}, effects: {}",
    "no exposure": "model: {exposure: null}",
    "curve": "model: {exposure: lwt, shape: {lwt: {spline: 3}}}",
    "set": "population: [{keep: age > 20, reason: Mothers who were over twenty years of age}]",
}
ROLES = ("primary", "secondary", "supplementary", "sensitivity", "exploratory")
FAILURE = {"failure": {"cause": "separation", "message": "The data separate."}}


def planned(*analyses):
    model = "model: {family: logistic, outcome: low, exposure: smoke, terms: [age]}"
    return plan_of(f"{declared('birthwt')}{model}\nanalyses: [{', '.join(analyses)}]")


def fitted(estimate=0.7, p=0.01):
    effect = {"estimate": estimate, "se": 0.2, "ci_low": estimate - 0.4, "ci_high": estimate + 0.4, "p": p}
    return {"coefficients": {"smoke": effect, "age": effect}}


def synopsis_of(plan, **analyses):
    return outline.synopsis_section(report_of(plan, analyses=analyses))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(ROLES), st.sampled_from(list(MODELS)), st.booleans()), max_size=7))
def test_every_planned_analysis_has_a_line_and_failures_are_shown(choices):
    plan = planned(*(f"{{id: a{at}, role: {role}, {MODELS[model]}}}" for at, (role, model, _) in enumerate(choices)))
    results = {f"a{at}": FAILURE if fails else fitted() for at, (_, _, fails) in enumerate(choices)}
    (table,) = (block for block in synopsis_of(plan, primary=fitted(), **results) if isinstance(block, Table))
    lines = [row.cells for row in table.filled() if row.indent]
    assert lines[0][0].startswith("Primary")
    for at, (role, _, fails) in enumerate(choices):
        own = [cells for cells in lines if cells[0] == f"{role.capitalize()}: a{at}"]
        assert own and all((cells[5] == "Failed: separation") == fails for cells in own)


def warnings_given(other):
    plan = planned(f"{{id: crude, role: sensitivity, {MODELS['same']}}}")
    return [block.text for block in synopsis_of(plan, primary=fitted(), crude=other) if isinstance(block, Notice)]


def test_a_sensitivity_analysis_that_agrees_raises_nothing():
    assert warnings_given(fitted(0.5, 0.04)) == []


def test_a_sensitivity_analysis_that_decides_otherwise_is_named():
    (text,) = warnings_given(fitted(0.1, 0.6))
    assert "is significant, but in ‘crude’ it is not significant (odds ratio: 1.11, p = 0.600)" in text


def test_a_significant_effect_the_other_way_is_a_disagreement():
    assert "in the opposite direction" in warnings_given(fitted(-0.7))[0]


def test_a_failed_sensitivity_analysis_confirms_nothing():
    assert "cannot confirm" in warnings_given(FAILURE)[0]
