"""What a user stored opens in every later release. The files in format-1/ are never to be regenerated."""

import shutil
from pathlib import Path

from prespec.cli.verify import verify
from prespec.files import read_json
from prespec.plan.load import load_plan
from prespec.register.assessment import assess
from prespec.register.chain import read_entries
from prespec.report.context import Report
from prespec.report.write import write_html
from prespec.results.storage import load_results
from support import data_file

STORED = Path(__file__).with_name("format-1")


def test_a_registered_plan_keeps_its_hash_and_standing(tmp_path):
    for source in (STORED / "plan.yaml", STORED / "register.jsonl", data_file("birthwt")):
        shutil.copy(source, tmp_path)
    assessment = assess(load_plan(tmp_path / "plan.yaml"))
    assert assessment.plan_hash == read_json(STORED / "results.json")["plan"]["hash"]
    assert assessment.analysis_status == {"primary": "prespecified", "selected": "prespecified", "imputed": "post_hoc"}


def test_a_submitted_folder_still_verifies(capsys):
    verify(STORED)
    assert "amended" in capsys.readouterr().out


def test_stored_results_still_make_a_report(tmp_path):
    write_html(Report(load_results(STORED / "results.json"), read_entries(STORED / "register.jsonl")), tmp_path)
    assert "Asked for in review" in (tmp_path / "report.html").read_text("utf-8")
