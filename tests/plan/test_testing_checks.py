"""What `check` refuses in testing strategies, margins, looks and sample sizes."""

import re

import pytest

from prespec.errors import Refusal
from real_studies import declared, plan_of

LINEAR = "model: {family: linear, outcome: bwt, exposure: race, terms: []}\neffects: {}\n"
RISKS = "model: {family: logistic, outcome: low, exposure: race, terms: []}\neffects: {method: standardised}\n"
LOOKS = "inference: {interim: {information: [0.5, 1]}}\n"
MARGINS = "equivalence: {margins: %s, measure: mean_difference, contrast: [black, white]}"


def family(method, first="", second="contrast: [other, white]"):
    hypotheses = f"[{{id: a, contrast: [black, white], {first}}}, {{id: b, {second}}}]"
    return f"multiplicity: {{method: {method}, hypotheses: {hypotheses}}}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (family("graphical"), "add up to 0"),
        (family("graphical", "weight: 1"), "No alpha can ever reach b"),
        (family("graphical", "weight: 1, passes: {a: 1}"), "is not one"),
        (family("graphical", "weight: 1", "contrast: [other, white], weight: 0.1"), "add up to 1.1"),
        (family("holm", "weight: 1"), "Only `method: graphical`"),
        (family("holm", "co_primary: true", "contrast: [other, white], co_primary: true"), "`method: co_primary`"),
        (family("dunnett", second="term: race"), "contrasts of one analysis"),
        (RISKS + family("dunnett"), "needs Wald tests"),
        (LOOKS + family("hochberg"), "not offered with interim looks"),
        (LOOKS + family("holm", second="term: race"), "only contrasts have boundaries"),
        (f"analyses: [{{id: x, role: secondary, {LOOKS}}}]\n" + family("holm"), "primary has no boundaries"),
        (LOOKS + "analyses: [{id: x, role: secondary, inference: {interim: {information: [0.6, 1]}}}]", "one schedule"),
        ("inference: {interim: {information: [0.5, 0.75]}}", "ending with 1"),
        ("inference: {interim: {information: [0.7, 0.5, 1]}}", "must rise"),
        (f"inference: {{{MARGINS % [5, 9]}}}", "with 0 between them"),
        (f"inference: {{sides: less, {MARGINS % [-5, 5]}}}", "State `sides: two`"),
        (f"inference: {{interim: {{information: [0.5, 1]}}, {MARGINS % [-5, 5]}}}", "not offered with interim"),
        ("sample_size: {difference: 8, sd: 15}", "either `power`"),
        ("sample_size: {power: 0.8, diference: 8, sd: 15}", "Did you mean"),
        ("sample_size: {power: 80, difference: 8, sd: 15}", "at most 0.9999"),
        ("sample_size: {power: 0.8, hazard_ratio: 0.7}", "outcome of the linear analysis primary. State `difference`"),
        ("sample_size: {power: 0.8, difference: 8}", "needs `sd`"),
        ("sample_size: {power: 0.8, difference: 0, sd: 1}", "so small an effect"),
        ("sample_size: {power: 0.8, risks: [0.1, 0.2], sd: 1}", "sd goes with difference"),
        ("sample_size: {per_arm: 80, hazard_ratio: 0.7}", "turn events into participants"),
        ("inference: {sides: less}\nsample_size: {power: 0.8, difference: 8, sd: 15}", "does not lie there"),
        (
            f"inference: {{{MARGINS % [-5, 5]}}}\nsample_size: {{power: 0.8, difference: 8, sd: 15}}",
            "between the margins",
        ),
        (
            f"inference: {{{MARGINS % [-5, 5]}}}\nsample_size: {{power: 0.8, risks: [0.1, 0.1]}}",
            "a margin on the risk_",
        ),
        *(
            (
                f"model: {{family: linear, outcome: bwt, exposure: race, {key}: ftv}}\n"
                "sample_size: {power: 0.8, difference: 8, sd: 15}",
                "would ignore the clusters of ftv",
            )
            for key in ("cluster", "random")
        ),
        ("sample_size: {prevalence: 0.2}", "State r2, or"),
    ],
)
def test_it_is_refused_with_the_reason(text, message):
    with pytest.raises(Refusal, match=re.escape(message)):
        plan_of(declared("birthwt") + ("" if text.startswith("model") else LINEAR) + text)
