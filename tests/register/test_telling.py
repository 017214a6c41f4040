"""What `status` and the report's plan history say."""

import pytest

from prespec.cli.register import lock
from prespec.cli.status import status
from prespec.errors import Refusal
from prespec.report.blocks import Table, walk
from prespec.report.context import Report
from prespec.report.sections import history
from prespec.results.storage import load_results


def report_of(study):
    results = load_results(study.publish().folder / "results.json")
    return Report(results.replace(analyses={}), study.entries)


def test_status_lists_every_plan_with_its_next_step(study, monkeypatch, capsys):
    study.another("waiting").edit("births.csv", "later.csv").register()
    study.another("draft")
    study.another("faulty").edit("logistic", "logit")
    study.register().lock().edit("[age, kg]", "[age]")
    monkeypatch.chdir(study.folder.parent)
    status()
    printed = capsys.readouterr().out
    assert "Status: unregistered. Registering it now makes it post hoc." in printed
    assert "faulty.yaml is not a valid plan" in printed
    assert "a run would be refused" in printed
    assert "Next: prespec lock analysis_plans/waiting.yaml" in printed
    assert "Locked births.csv" in printed


def test_status_without_a_plan_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Refusal, match="prespec init"):
        status()


def test_status_warns_of_an_earlier_look_before_the_lock(study, monkeypatch, capsys):
    monkeypatch.chdir(study.look().register().folder)
    status()
    assert "If the same data are locked, every analysis will be post hoc" in capsys.readouterr().out


def test_status_warns_an_unregistered_plan_of_another_plans_run(study, capsys):
    study.another("peek").look()
    status(study.path)
    assert "Registering it now makes it post hoc" in capsys.readouterr().out


def test_lock_says_what_is_awaited(study, capsys):
    study.edit("explanation", "prediction").edit("variables:", "  later: {path: later.csv, role: external}\nvariables:")
    lock(study.register().path)
    assert "Still awaited: later.csv" in capsys.readouterr().out


def test_the_report_tells_the_whole_course(study):
    study.edit("intent:", "prior_access: Pooled event counts only\nintent:").another("rival").register()
    report = report_of(study.register().lock().unblind().edit("[age, kg]", "[age]").amend("Weight is a mediator"))
    blocks = list(walk([*history.section(report), *history.appendix(report)]))
    tables = {block.key: block for block in blocks if isinstance(block, Table)}
    assert [row[3].split()[0] for row in tables["register-entries"].rows] == [
        "Registered",
        "Locked",
        "Unblinded",
        "Amended",
        "Ran",
    ]
    assert tables["amendment-2"].rows == [("model.terms", "Loses kg (now age)")]
    for words in ("Pooled event counts only", "plan rival", "Level reached: local hash chain."):
        assert words in repr(blocks)
    assert "after the data were locked and unblinded. Reason: Weight is a mediator." in history.synopsis(report)[0]
    assert [row[4] for row in history.version_history(report)[0].rows] == ["First registration", "Weight is a mediator"]


def test_the_report_names_the_look_that_made_a_plan_post_hoc(study):
    study.another("peek").look()
    assert "unregistered, under plan peek" in repr(history.appendix(report_of(study.register().lock())))


def test_the_synopsis_says_when_there_was_no_deviation(locked):
    assert history.synopsis(report_of(locked)) == ["The register shows no deviation from the plan."]
