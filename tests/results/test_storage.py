import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from prespec.errors import Refusal
from prespec.files import read_json
from prespec.results.diagnostics import Smooth
from prespec.results.effects import ArmCount
from prespec.results.estimates import Coefficient, Contrast
from prespec.results.schema import results_schema
from prespec.results.storage import load_results, save_results
from support import data_file

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/stored"
SCHEMA = ROOT / "docs/results.schema.json"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for source in (STORED / "format-1/plan.yaml", STORED / "format-1/register.jsonl", data_file("birthwt")):
        shutil.copy(source, folder)
    arguments = ["run", str(folder / "plan.yaml"), "--results-only", "--cores", "1", "--out", str(folder / "out")]
    subprocess.run([sys.executable, "-m", "prespec", *arguments], check=True)
    return folder / "out/results.json"


def test_the_published_schema_is_current():
    assert read_json(SCHEMA) == results_schema(), "Run: python -m prespec.results.schema docs/results.schema.json"


def test_a_run_meets_the_schema_and_is_written_back_unchanged(written, tmp_path):
    jsonschema.validate(read_json(written), read_json(SCHEMA))
    save_results(tmp_path / "again.json", load_results(written))
    assert read_json(tmp_path / "again.json") == read_json(written)


def test_private_results_load_but_do_not_meet_the_schema(written):
    (private,) = written.parents[1].glob(".prespec/**/individuals.json")
    assert load_results(private).analyses["primary"].diagnostics.residuals.qq.private.of > 0
    assert not jsonschema.Draft202012Validator(read_json(SCHEMA)).is_valid(read_json(private))


@pytest.mark.parametrize("path", sorted(STORED.glob("*/results.json")), ids=lambda path: path.parent.name)
def test_results_of_0_2_open_with_their_points_made_private(path):
    stored, found = read_json(path)["analyses"]["primary"], load_results(path).analyses["primary"]
    assert found.to_json()["coefficients"] == stored["coefficients"]
    qq = found.diagnostics.residuals.qq
    assert (list(qq.private.y), qq.groups.y) == (stored["diagnostics"]["residuals"]["qq"]["y"], ())


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda stored: stored.update(prespec=2), "Upgrade prespec"),
        (lambda stored: stored.pop("prespec"), "does not hold"),
        (lambda stored: stored.pop("history"), "damaged.*history"),
        (lambda stored: stored["analyses"]["primary"]["fit"].update(extra=1), r"primary.*fit\.extra"),
    ],
)
def test_other_files_are_refused(edit, message, tmp_path):
    edit(stored := read_json(STORED / "format-1/results.json"))
    (tmp_path / "results.json").write_text(json.dumps(stored))
    with pytest.raises(Refusal, match=message):
        load_results(tmp_path / "results.json")


def test_numpy_values_become_json_and_those_not_finite_become_null():
    assert json.dumps(ArmCount(n=np.int64(3), events=None).model_dump()) == '{"n": 3}'
    smooth = Smooth(x=np.arange(2), y=np.array([np.inf, 1.5]))
    assert smooth.to_json() == {"x": [0, 1], "y": [None, 1.5]}
    plain = Coefficient(estimate=np.float32(1), se=math.nan, ci_low=-np.inf, ci_high=2, p=0.5, df=math.inf)
    expected = {"estimate": 1, "se": None, "ci_low": None, "ci_high": 2, "p": 0.5, "df": None, "rejected": False}
    assert Contrast.of_parts(plain, rejected=np.False_).to_json() == expected


def test_reading_results_needs_no_numpy():
    code = "import sys, prespec.results.storage; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
