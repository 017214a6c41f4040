from dataclasses import replace

import pytest
from matplotlib.figure import Figure as Canvas

from prespec.data.load import load_table
from prespec.files import plain
from prespec.prediction.sample_size import required_sample_size
from prespec.report.blocks import Figure, Notice, Paragraph, Table, walk
from prespec.report.context import Report
from prespec.report.numbers import fixed
from prespec.report.sections import sample_size, validation
from prespec.resampling.apparent import apparent_performance
from prespec.resampling.cross_validation import CrossValidationScheme
from prespec.resampling.external import validate_externally
from prespec.resampling.leave_out import LeaveOutScheme
from prespec.resampling.optimism import BootstrapScheme
from prespec.resampling.split import SplitScheme
from support import ROOT

SCHEMES = {
    "bootstrap": BootstrapScheme,
    "cross_validation": CrossValidationScheme,
    "split": SplitScheme,
    "leave_out": LeaveOutScheme,
}


def report_of(plan, analysis=None, **more):
    analyses = {"primary": {"status": "unregistered", "n": 189} | (analysis or {})}
    return Report(
        plain(
            {
                "status": "unregistered",
                "plan": {"resolved": plan.model_dump(mode="json")},
                "history": {},
                "analyses": analyses,
            }
            | more
        )
    )


def validated(studies, context):
    found = {
        key: studies.run(scheme(context))
        for key, scheme in SCHEMES.items()
        if getattr(context.analysis.validation, key)
    }
    return found | {"apparent": apparent_performance(context)}


def of_kind(blocks, kind):
    return [block for block in walk(blocks) if isinstance(block, kind)]


def test_each_family_s_table_shows_its_results(studies, study):
    context = studies.context(study, "bootstrap: 3, cross_validation: {folds: 2}")
    found = validated(studies, context)
    report = report_of(context.plan, {"validation": found})
    rows = {row[0]: row for row in of_kind(validation.section(report), Table)[0].rows}
    assert rows["Calibration slope"][3].startswith(fixed(found["bootstrap"]["calibration_slope"]["corrected"], 3))
    assert "3 bootstrap resamples" in validation.methods(report, report.primary)[1].text
    assert "calibration slope" in validation.synopsis(report)[0]


def test_every_table_and_figure_of_the_fullest_plan(studies):
    context = studies.context(
        "logistic",
        "bootstrap: 3, cross_validation: {folds: 2}, split: 0.5, leave_out: race",
        "averaging: {candidates: [{id: plain, method: regression}, {id: lda, method: discriminant}]}",
    )
    stated = context.analysis.validation.model_copy(update={"subgroups": ("smoke",), "recalibrate": True})
    context = replace(context, analysis=context.analysis.model_copy(update={"validation": stated}))
    table = load_table(context.plan, "study", ROOT)
    found = validated(studies, context) | {"external": {"study": validate_externally(context, table, table)}}
    blocks = validation.section(report_of(context.plan, {"validation": found}))
    assert len({table.key for table in of_kind(blocks, Table)}) == 11
    panels = []
    for figure in of_kind(blocks, Figure):
        figure.draw(canvas := Canvas(layout="constrained"))
        panels.append(len(canvas.axes))
    assert panels == [2, 2, 3]


def test_what_has_no_value_is_explained(studies):
    context = studies.context("logistic", "bootstrap: 3", "selection: {method: forward, criterion: p, enter: 1e-9}")
    found = validated(studies, context)
    found["bootstrap"]["replicates"] = {"planned": 5, "used": 3, "failures": {"separation": 2}, "reliable": False}
    found["split"] = {"failure": {"cause": "too few rows", "message": "Too few rows."}}
    blocks = validation.section(report_of(context.plan, {"validation": found}, withheld=["later"]))
    notices = " ".join(notice.text for notice in of_kind(blocks, Notice))
    for words in ("‘later’ is awaited", "2 of 5 bootstrap resamples gave no model (separation)", "Too few rows."):
        assert words in notices
    assert "Calibration slope had no value (constant predictions)" in of_kind(blocks, Table)[0].notes[-1]


def test_a_cox_plan_with_no_horizon_says_what_is_left_out(studies):
    context = studies.context("cox")
    plan = studies.plan("cox", "validation: {}")
    found = apparent_performance(replace(context, plan=plan, analysis=plan.top_level))
    (table,) = of_kind(validation.section(report_of(plan, {"validation": {"apparent": found}})), Table)
    assert len(table.rows) == 3 and "no horizon" in table.notes[2] and "Brier score" in table.notes[2]


def test_turning_validation_off_is_said(studies):
    report = report_of(studies.plan("logistic", "validation: null"))
    assert "turns internal validation off" in validation.section(report)[0].text == validation.synopsis(report)[0]


@pytest.mark.parametrize(("prevalence", "verdict"), [(0.3, "is 134 rows short"), (0.05, "has enough")])
def test_the_sample_size_is_compared_with_the_rows(studies, prevalence, verdict):
    plan = studies.plan("logistic", f"sample_size: {{r2: 0.2, prevalence: {prevalence}}}")
    blocks = sample_size.section(report_of(plan, sample_size=required_sample_size(plan)))
    assert verdict in str([block.text for block in of_kind(blocks, Paragraph | Notice)])
