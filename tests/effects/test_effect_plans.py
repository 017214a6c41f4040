"""What `check` refuses, and what a variation inherits."""

import pytest

from prespec.errors import Refusal

MODEL = "model: {family: logistic, outcome: low, exposure: smoke, terms: [age, race]}\n"
COX = "model: {family: cox, outcome: low, time: bwt, exposure: smoke, strata: [ui]}\n"
EFFECTS = MODEL + "effects: {}\n"
MARGIN = EFFECTS + "inference: {sides: less, margin: {value: 1.5, measure: odds_ratio, contrast: [1, 0]}}\n"
FIRTH = "], on_separation: firth}"


def family(*hypotheses):
    return f"multiplicity: {{method: holm, hypotheses: [{{id: first, term: race}}, {', '.join(hypotheses)}]}}\n"


def variation(changes):
    return f"analyses: [{{id: other, role: secondary, {changes}}}]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: {family: linear, outcome: bwt}\neffects: {}", "Name model.exposure"),
        (EFFECTS + "penalty: {}", "no valid intervals"),
        (EFFECTS.replace("smoke", "lwt"), "State the values to be compared"),
        (MODEL.replace("smoke", "lwt") + "effects: {contrasts: [[a, 1]]}", "It is numeric"),
        (MODEL.replace("smoke", "lwt") + "effects: {contrasts: [[1.0, 1]]}", "with itself"),
        (MODEL.replace("smoke", "lwt") + "effects: {method: weighted, contrasts: [[2, 1]]}", "exposure with levels"),
        (MODEL + "effects: {contrasts: [[Yes, 0]]}", "'Yes' is not a level of smoke"),
        (MODEL + "effects: {contrasts: [[1, 0], [1, 0]]}", "listed twice"),
        (MODEL + "effects: {measure: risk_ratio}", "give odds_ratio, not risk_ratio"),
        (MODEL + "effects: {method: standardised, horizon: 5}", "horizon applies only"),
        (MODEL + "effects: {subgroups: [age]}", "binary or categorical"),
        (MODEL + "effects: {subgroups: [smoke]}", "cannot define subgroups"),
        (MODEL.replace("]}", FIRTH) + "effects: {method: standardised}", "towards a half"),
        ("model: {family: ordinal, outcome: visits, exposure: smoke}\neffects: {method: standardised}", "no mean"),
        (COX + "effects: {method: standardised}", "need `horizon`"),
        (COX + "effects: {method: weighted}", "would not adjust for the strata"),
        (MODEL + "inference: {sides: less}", "this analysis has none"),
        (EFFECTS + "inference: {sides: less, alpha: 0.5}", "0.5"),
        (EFFECTS + "inference: {sides: less, margin: 1.5}", "says what it is for"),
        (MARGIN.replace("less", "two"), "needs a direction"),
        (MARGIN.replace("less", "greater"), "lies below 1"),
        (MARGIN.replace("1.5", "0.4"), "lies above 1"),
        (MARGIN.replace("1.5", "-0.4"), "not its logarithm"),
        (MARGIN.replace("[1, 0]", "[0, 1]"), "Order matters"),
        (MARGIN.replace("odds_ratio", "risk_difference").replace("{}", "{method: weighted}"), "is a share"),
        (MARGIN.replace("race]}", "race" + FIRTH), "no test against a margin"),
        (MARGIN + variation("effects: {method: standardised}"), "this analysis estimates the risk_difference"),
        (MARGIN + variation("model: {outcome: ht}"), "is for the outcome low"),
        (MARGIN + variation("model: {exposure: ht}"), "is for the exposure smoke"),
        (MARGIN + variation("effects: null"), "this analysis has none"),
        (MARGIN + family("{id: b}"), "State `against: margin`"),
        (MARGIN + family("{id: b, coefficient: smoke}"), "this analysis is one-sided"),
        (EFFECTS + family("{id: b, against: margin}"), "has no margin"),
        (EFFECTS + family("{id: b, analysis: primry}"), "Did you mean 'primary'"),
        (EFFECTS + family("{id: b, contrast: [0, 1]}"), "has no contrast [0, 1]"),
        (EFFECTS + family("{id: b, coefficient: race}"), "has no coefficient 'race'"),
        (EFFECTS + family("{id: b, term: age, coefficient: age}"), "exactly one"),
        (EFFECTS + family("{id: first}"), "An earlier hypothesis"),
        (EFFECTS + family("{id: b, term: race}"), "same hypothesis as first"),
        (EFFECTS.replace("race]", "race, smoke:age]") + family("{id: b, term: smoke}"), "where its partner is zero"),
        (EFFECTS + "selection: {method: backward}\n" + family("{id: b}"), "cannot control an error rate"),
        (EFFECTS + variation("inference: {alpha: 0.01}") + family("{id: b, analysis: other}"), "different alphas"),
    ],
)
def test_refusals(births, text, message):
    with pytest.raises(Refusal) as refusal:
        births.plan(text)
    assert message in " ".join(str(refusal.value).split())


def test_a_variation_keeps_a_margin_only_on_the_same_scale(births):
    same = births.plan(MARGIN + variation("model: {terms: []}"))
    other = births.plan(MARGIN + variation("effects: {method: weighted}, inference: {margin: null}"))
    assert same.analysis("other").inference == same.top_level.inference
    assert other.analysis("other").inference.margin is None


def test_a_variation_sheds_the_options_that_no_longer_apply(births):
    primary = MODEL + "effects: {method: standardised, measure: risk_ratio, contrasts: [[0, 1]]}\n"
    changed = births.plan(primary + variation("effects: {method: conditional}, model: {exposure: race}")).analyses[1]
    assert (changed.effects.measure, changed.effects.contrasts) == (
        "odds_ratio",
        (("other", "black"), ("white", "black")),
    )
    assert births.plan(primary + variation("penalty: {}")).analyses[1].effects is None
