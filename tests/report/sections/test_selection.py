"""What the report says of a selection."""

import pytest

import real_studies
from prespec.estimation.estimators import estimate_model
from prespec.report.blocks import Figure, Notice, Paragraph, Row, Table, walk
from prespec.report.figures import draw
from prespec.report.sections import selection, selection_methods, stability
from prespec.resampling.stability import StabilityScheme
from prespec.selection.full_model import full_model
from schemes import run_scheme
from selection.studies import context_of, real

MODEL = {"family": "logistic", "outcome": "low", "exposure": "smoke", "terms": ["age", "lwt", "race", "ftv"]}


def report_of(chosen, resamples=None, **model):
    stability = resamples and {"resamples": resamples}
    context = context_of(real("birthwt"), MODEL | model, selection=chosen, stability=stability)
    fitted, analysis = context.fit([]), context.analysis
    results = {"n": len(fitted.rows), "selection": fitted.details.selection.to_json()}
    results["coefficients"] = estimate_model(analysis, fitted.regression.design, fitted.rows).coefficient_table
    results["selection"]["full_model"] = full_model(analysis, context.strategy.design, fitted.rows)
    if resamples:
        results["stability"] = run_scheme(StabilityScheme(context))
    return real_studies.report_of(context.plan, analyses={"primary": results})


def tables(blocks):
    found = (block for block in walk(blocks) if isinstance(block, Table))
    return {
        table.key.removesuffix("-primary"): [list(row.cells if isinstance(row, Row) else row) for row in table.rows]
        for table in found
    }


def prose(blocks):
    return " ".join(str(block.text) for block in walk(blocks) if isinstance(block, Notice | Paragraph))


def test_the_steps_and_verdicts_are_those_recorded():
    report = report_of({"method": "backward", "stay": 0.1}, resamples=10)
    blocks = selection.section(report)
    found = tables([*blocks, *selection.appendix(report)])
    assert [row[1] for row in found["selection-steps"]] == [
        "Start with every term",
        "Drop ftv",
        "Drop age",
        "No change",
    ]
    verdicts = {row[0]: row[1:] for row in found["selection-verdicts"]}
    assert verdicts["smoke"] == ["In", "The exposure."]
    assert verdicts["age"] == ["Out", "Dropped at step 2 (p = 0.508)."]
    assert [row[1] for row in found["selected-and-full"]].count("left out") == 2
    assert {"models", "pairs", "coefficient-stability"} <= set(found)
    assert len(tables(selection.decision_log(report))["selection-log"]) == 1 + 4 + 3 + 2 + 1
    (figure,) = (block for block in walk(blocks) if isinstance(block, Figure))
    drawn = draw(figure, figure.key)
    assert all(cell in drawn for row in figure.table.rows for cell in row.cells)


@pytest.mark.parametrize(
    ("chosen", "method", "table"),
    [
        ({"method": "stepwise", "criterion": "bic"}, "adds or drops the term that lowers BIC most", "selection-steps"),
        ({"method": "forward", "enter": 0.9, "probes": 5}, "5 variables of pure noise", "selection-steps"),
        ({"method": "two_round", "stay": 0.05}, "term with p above 0.05", "selection-steps"),
        ({"method": "purposeful"}, "by more than 15%", "selection-steps"),
        ({"method": "change_in_estimate"}, "by less than 10%", "selection-steps"),
        ({"method": "best_subsets", "exposure": "after"}, "chosen without smoke", "subsets"),
    ],
)
def test_every_method_is_described_and_shown(chosen, method, table):
    report = report_of(chosen)
    methods = prose([*selection_methods.methods(report, report.primary), *stability.methods(report, report.primary)])
    assert method in methods and "turns off the assessment of stability" in methods
    found = tables([*selection.section(report), *selection.decision_log(report)])
    assert len(found[table]) > 1 and len(found["selection-verdicts"]) == 5
    assert found["selection-log"][-1][2] == "End"


def test_a_holdout_s_inference_is_called_valid():
    text = prose(selection.section(report_of({"method": "backward", "holdout": 0.4})))
    assert "chosen on 113 participants" in text and "are valid" in text and "exploratory" not in text


def test_many_failures_make_stability_unreliable():
    report = report_of({"method": "backward"}, resamples=10)
    counts = {"planned": 10, "used": 8, "failures": {"separation": 2}, "reliable": False}
    found = report.primary.fitted.to_json()
    found["stability"]["replicates"] = counts
    report = real_studies.report_of(report.plan, analyses={"primary": found})
    text = prose(selection.section(report))
    assert "2 of 10 bootstrap resamples gave no model (separation)" in text and "cannot be relied on" in text
    assert "Too many resamples failed" in selection.cautions(report)[-1]
