"""What the check command, the methods and the plan document say of a plan."""

import pytest

from prespec.cli.check import check
from prespec.errors import Refusal
from prespec.report.blocks import Facts, Paragraph, walk
from prespec.report.sections import methods, objectives
from real_studies import report_of

ADJUSTED = "family: logistic, outcome: low, exposure: smoke, terms: [age, lwt, race], shape: {age: {spline: 3}}"


def blank_report(plan):
    return report_of(plan, status="rehearsal")


def paragraphs(blocks):
    return {block.lead: block.text for block in walk(blocks) if isinstance(block, Paragraph)}


def variation(plan):
    return paragraphs(methods.section(blank_report(plan))[1].blocks[1:])


def test_check_summarises_good_plans_and_refuses_all_bad_ones(tmp_path, written, capsys):
    texts = {"bad": written("sede: 1"), "good": written(model=ADJUSTED), "worse": written("seed: x")}
    for name, text in texts.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    with pytest.raises(Refusal, match=r"(?s)bad\.yaml, line 21.*worse\.yaml, line 21"):
        check([tmp_path / f"{name}.yaml" for name in texts])
    assert capsys.readouterr().out.splitlines()[1:] == [
        "  Data study: birthwt.csv (not there yet)",
        "  Analysis primary: logistic model of low = 1 on smoke, age, lwt and race (6 df)",
        "  Note: no analysis uses visits, education, sex, site, born and seen.",
    ]


@pytest.mark.parametrize(
    ("model", "phrases"),
    [
        ("family: linear, outcome: lwt, terms: [age]", ["95% t-based confidence", "an F test"]),
        ("family: logistic, outcome: sex, on_separation: firth", ["‘Female’ as the event", "Firth"]),
        (
            "family: poisson, outcome: visits, time: age, standard_errors: robust",
            ["age as an offset", "HC3", "a Wald test"],
        ),
        ("family: negative_binomial, outcome: visits, cluster: site", ["μ²/θ", "clustering by site"]),
        ("family: ordinal, outcome: race", ["white < black < other", "likelihood-ratio"]),
        (
            "family: cox, outcome: smoke, time: age, strata: [race]",
            ["where smoke is ‘Yes’", "Efron", "stratified by race"],
        ),
    ],
)
def test_methods_follow_the_model(loaded, model, phrases):
    said = paragraphs(methods.section(blank_report(loaded(model=model))))
    for phrase in phrases:
        assert phrase in said["Model."] + said["Intervals and tests."]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ("reason: A check", "A check. Its methods are those of the primary analysis."),
        ("model: {terms: []}", "The exposure is the only term."),
        ("model: {terms: [age, lwt, sex]}", "The model adds sex, and omits race."),
        ("model: {shape: null}", "age enters as a straight line."),
        ("model: {exposure: sex}", "The exposure is sex. The model omits smoke."),
        ("model: {exposure: null}", "The model omits smoke. The analysis has no designated exposure."),
        ("population: [{keep: age > 20}]", "The analysis takes the participants who meet this condition: age > 20."),
    ],
)
def test_a_variation_is_described_by_what_differs(loaded, changes, expected):
    plan = loaded(f"analyses: [{{id: a, role: sensitivity, {changes}}}]", model=ADJUSTED)
    assert variation(plan) == {"": expected}


def test_a_lasso_is_not_said_to_lack_selection_and_repeats_nothing(loaded):
    lasso = "{id: a, role: secondary, selection: null, penalty: {mix: 1}, validation: {bootstrap: 50}}"
    more = f"selection: {{method: backward}}\nvalidation: {{bootstrap: 50}}\nanalyses: [{lasso}]"
    said = variation(loaded(more, model="family: linear, outcome: lwt, terms: [age, race]"))
    assert said[""] == "The analysis has no search for terms."
    assert said["Internal validation."].startswith("Optimism is estimated from 50") and "Performance." not in said


def test_an_unstated_estimand_is_inferred_and_marked_so(loaded):
    blocks = objectives.section(blank_report(loaded(model=ADJUSTED)))
    assert "states no ICH E9(R1) estimand" in paragraphs(blocks)["Estimand."]
    (facts,) = (dict(block.pairs) for block in blocks if isinstance(block, Facts))
    assert facts["Exposure"] == "smoke: Yes against No"
    assert facts["Summary measure"].startswith("Odds ratio, conditional")
