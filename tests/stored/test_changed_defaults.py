"""A plan that 0.2.0 registered keeps its methods. The files in defaults-0.2.0/ are never to be regenerated."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from prespec.files import read_json
from prespec.plan.load import load_plan
from prespec.register.actions import amend_plan
from prespec.register.assessment import assess
from prespec.register.chain import read_entries
from prespec.report.context import Report
from prespec.report.write import write_html
from prespec.results.storage import load_results
from support import data_file

STORED = Path(__file__).with_name("defaults-0.2.0")
SIGNED = read_json(STORED / "results.json")["analyses"]
LIMITS = ("estimate", "se", "ci_low", "ci_high")


def study(folder):
    for source in (STORED / "plan.yaml", STORED / "register.jsonl", data_file("colon")):
        shutil.copy(source, folder)
    return folder / "plan.yaml"


@pytest.fixture(scope="module")
def rerun(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    arguments = ["run", str(study(folder)), "--results-only", "--cores", "1", "--out", str(folder / "out")]
    subprocess.run([sys.executable, "-m", "prespec", *arguments], check=True)
    return folder / "out"


@pytest.mark.parametrize(
    "place",
    [
        ("primary", "effects", "contrasts", "Lev+5FU - Obs"),
        ("primary", "effects", "subgroups", "sex", "levels", "1", "contrasts", "Lev - Obs"),
        ("unadjusted", "effects", "contrasts", "Lev - Obs"),
        ("clustered", "coefficients", "node4"),
        ("risk-ratio", "coefficients", "node4"),
    ],
    ids=lambda place: place[0],
)
def test_the_signed_method_gives_the_signed_numbers_and_the_new_default_stands_beside_it(rerun, place):
    results = read_json(rerun / "results.json")
    signed, registered, current = SIGNED, results["analyses"], results["current_defaults"]
    for key in place:
        signed, registered, current = signed[key], registered[key], current[key]
    assert [registered[key] for key in LIMITS] == pytest.approx([signed[key] for key in LIMITS], rel=1e-8)
    assert current["ci_low"] != pytest.approx(signed["ci_low"], rel=1e-5)


def test_the_report_shows_only_the_defaults_that_changed(rerun, tmp_path):
    results = read_json(rerun / "results.json")
    assert results["status"] == "prespecified"
    assert set(results["current_defaults"]) == set(SIGNED) - {"plain"}
    write_html(Report(load_results(rerun / "results.json"), read_entries(rerun / "register.jsonl")), tmp_path)
    assert "model.cluster_errors is ‘sandwich’ as registered" in (tmp_path / "report.html").read_text("utf-8")


def amended(folder, old, new):
    path = study(folder)
    path.write_text(path.read_text().replace(old, new))
    amend_plan(load_plan(path), "Asked for in review")
    return assess(load_plan(path))


def test_an_amendment_of_the_title_keeps_every_method(tmp_path):
    assessment = amended(tmp_path, "A study that", "A trial that")
    assert set(assessment.analysis_status.values()) == {"prespecified"}
    assert assessment.plan.analysis("clustered").model.cluster_errors == "sandwich"


def test_an_amendment_can_adopt_the_new_default(tmp_path):
    assessment = amended(tmp_path, "{cluster: age}", "{cluster: age, cluster_errors: cr2}")
    assert [id for id, status in assessment.analysis_status.items() if status == "post_hoc"] == ["clustered"]
    assert assessment.plan.analysis("clustered").model.cluster_errors == "cr2"
