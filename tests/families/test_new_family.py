"""One file in families/ is enough for a whole report, with effects and validation."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import statsmodels.api as sm
from pytest import approx
from sklearn.metrics import roc_auc_score

import prespec
from prespec.files import read_json
from support import data_file

PLAN = """\
prespec: 1
id: probit
title: Low birth weight
intent: prediction
data:
  study: {path: birthwt.csv}
variables:
  low: {type: binary}
  smoke: {type: binary}
  lwt: {type: continuous}
model: {family: probit, outcome: low, exposure: smoke, terms: [lwt]}
effects: {method: standardised}
validation: {bootstrap: 20, thresholds: [0.3]}
"""


def test_a_probit_family_in_one_file_gets_a_whole_report(tmp_path):
    package = shutil.copytree(Path(prespec.__file__).parent, tmp_path / "source" / "prespec")
    shutil.copy(Path(__file__).with_name("probit.py"), package / "families")
    births = pd.read_csv(shutil.copy(data_file("birthwt"), tmp_path))
    (tmp_path / "plan.yaml").write_text(PLAN, encoding="utf-8")
    command = [sys.executable, "-m", "prespec", "run", "plan.yaml", "--out", "out", "--cores", "1"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(package.parent)}, check=True)

    found = read_json(tmp_path / "out" / "results.json")["analyses"]["primary"]
    X = sm.add_constant(births[["smoke", "lwt"]])
    expected = sm.GLM(births.low, X, sm.families.Binomial(sm.families.links.Probit())).fit(tol=1e-12)
    assert [each["estimate"] for each in found["coefficients"].values()] == approx(list(expected.params), rel=1e-4)
    assert [each["se"] for each in found["coefficients"].values()] == approx(list(expected.bse), rel=1e-4)
    difference = (expected.predict(X.assign(smoke=1)) - expected.predict(X.assign(smoke=0))).mean()
    assert found["effects"]["contrasts"]["1 - 0"]["estimate"] == approx(difference, rel=1e-4)
    validated = found["validation"]["bootstrap"]["c_index"]
    assert validated["apparent"] == approx(roc_auc_score(births.low, expected.fittedvalues), abs=1e-3)
    assert 0.5 < validated["corrected"] < validated["apparent"]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "probit regression" in page and "Φ(LP)" in page
    assert (tmp_path / "out" / "report.pdf").stat().st_size > 10_000
