"""The examples, with marked identifiers: no output holds one, or anyone's fitted value, residual or time."""

import csv
import json
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from prespec.cli.predict import predict
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.disclosure import SMALLEST_GROUP
from prespec.errors import Refusal
from prespec.estimation.diagnostics import residuals
from prespec.estimation.estimators import estimate_model
from prespec.plan.load import parse_plan
from prespec.plan.traits import is_direct
from prespec.report.context import Report
from prespec.results.storage import load_results
from prespec.strategy.context import Context
from support import EXAMPLES
from table_shells import assert_shells_correspond

MARK = "PATIENT"
# The examples have no text variable, so this plan puts one wherever it could be printed.
MARKED_TEXT = """
prespec: 1
id: marked-text
title: Patient numbers as text
intent: explanation
data: {study: {path: data/gbsg.csv, id: pid}}
variables:
  status: {type: binary}
  rfstime: {type: continuous}
  years: {type: continuous, from: rfstime / 365.25}
  hormon: {type: binary}
  nodes: {type: count}
  household: {type: text}
model: {family: cox, outcome: status, time: years, exposure: hormon, terms: [nodes], strata: [household]}
sensitivity: {leave_out: household}
analyses:
  - {id: beyond, role: supplementary, reason: Fails, effects: {method: standardised, horizon: 7}}
  - {id: by-household, role: supplementary, reason: Validates, model: {strata: []}, sensitivity: null,
     validation: {horizon: 3.3, leave_out: household}}
  - {id: ridge, role: supplementary, reason: Exports, sensitivity: null, penalty: {mix: 0, lambda: 0.01},
     validation: {horizon: 3.3}}
"""
PLANS = {path.stem: path.read_text() for path in sorted(EXAMPLES.glob("*.yaml"))} | {"marked-text": MARKED_TEXT}
# A simulation has no participants.
PLANS = {name: text for name, text in PLANS.items() if "\ndata:" in text}
# A median (follow-up is one), quartiles and extremes may be someone's own. The worked example comes from the model
# alone, though a participant may happen to have its round values.
ALLOWED = re.compile(r"\.((median|quartiles\.\d+)(\.\w+)?|follow_up|q1|q3|by_hand\.example\.\w+)$")


@dataclass
class Run:
    plan: Path
    out: Path

    @property
    def private(self):
        return self.out.with_name(f"{self.out.name}-private")


def mark(source, target):
    with source.open() as file:
        rows = list(csv.DictReader(file))
    for number, row in enumerate(rows):
        row.update({name: f"{MARK}{row[name]}" for name in ("subject", "id", "pid", "USUBJID") if name in row})
        row["household"] = f"{MARK}-home-{number % 4 if number > 1 else 9}"
    with target.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):

    study = tmp_path_factory.mktemp("study")
    plans = study / "analysis_plans"
    (plans / "data").mkdir(parents=True)
    for source in (EXAMPLES / "data").glob("*.csv"):
        mark(source, plans / "data" / source.name)
    for name, text in PLANS.items():
        (plans / f"{name}.yaml").write_text(re.sub(r"\b(resamples|permutations|bootstrap): \d+", r"\1: 20", text))
    (study / "config").mkdir()
    (study / "config" / "config.yaml").write_text("formats: [html]\n")
    found = {name: Run(plans / f"{name}.yaml", study / "reports" / name) for name in PLANS}
    for name, run in found.items():
        if name == "marked-text":
            (study / "config" / "config.yaml").unlink()
        subprocess.run([sys.executable, "-m", "prespec", "run", run.plan, "--cores", "1"], cwd=study, check=True)
    return found


def test_each_table_of_results_has_its_shell_in_the_plan_document(runs):
    for run in runs.values():
        assert_shells_correspond(Report(load_results(run.out / "results.json")))


def text_of(path):
    if path.suffix == ".pdf":
        return subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout
    if path.suffix == ".docx":
        with zipfile.ZipFile(path) as archive:
            return "".join(archive.read(name).decode() for name in archive.namelist() if name.endswith(".xml"))
    return re.sub(r"base64,[\w+/=]+", "", path.read_text())


def files_of(folder):
    return [path for path in sorted(folder.rglob("*")) if path.is_file()]


def leaves(value, path=""):
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in leaves(item, f"{path}.{key}")]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, path)]
    return [(path, value)]


def numbers_in(path):
    """Each with its place. In a document, only those with enough digits to single out a participant."""
    if path.suffix == ".json":
        found = leaves(json.loads(path.read_text()))
        return [(place, value) for place, value in found if isinstance(value, float) and not ALLOWED.search(place)]
    if path.name == "estimates.csv":
        with path.open(encoding="utf-8-sig") as file:
            rows = [(row["pointer"].replace("/", "."), " ".join(row.values())) for row in csv.DictReader(file)]
        held = [(place, text) for place, text in rows if not ALLOWED.search(place)]
        return [(place, float(each)) for place, text in held for each in re.findall(r"-?\d+\.\d{8,}(?:e-\d+)?", text)]
    return [("", float(text.replace("−", "-"))) for text in re.findall(r"[-−]?\d+\.\d{8,}", text_of(path))]


def contexts_of(run):
    plan = parse_plan(run.plan.read_text(), run.plan).plan
    table = load_table(plan, plan.development, run.plan.parent)
    return {each.id: Context.of(plan, each, analysis_rows(table, plan, each)) for each in plan.analyses}


def own_values(run):
    """Those that only a few participants have, and that are not round."""
    columns, means = [], [0.0]
    for context in contexts_of(run).values():
        if is_direct(context.analysis) or context.analysis.imputes_visits:
            continue
        analysis, rows, fitted = context.analysis, context.rows, context.fit()
        model, horizon = analysis.model, analysis.validation and analysis.validation.horizon
        predicted = fitted.predict(rows, horizon)
        columns += [predicted.linear_predictor, predicted.expected, rows[model.time] if model.time else None]
        if model.time:
            means.append(rows[model.time].mean())  # of whole days, so by chance it can be someone's
        if model.repeated:
            columns.append(rows[model.outcome] - predicted.expected)
        if analysis.penalty or model.repeated:
            continue
        estimate = estimate_model(analysis, fitted.regression.design, fitted.rows)
        fit = estimate.fit
        columns += [fit.eta, estimate.influence.cooks_distance(), estimate.influence.leverage]
        if model.family == "linear":
            columns += [rows[model.outcome] - predicted.expected, estimate.standardised_residuals()]
        else:
            columns.append(residuals.quantile_residuals(fit))
        if model.family == "cox":
            columns += estimate.residuals().values()
    counted = (np.unique(column, return_counts=True) for column in columns if column is not None)
    own = np.unique(np.concatenate([values[counts < SMALLEST_GROUP] for values, counts in counted]))
    own = own[~np.isclose(own[:, None], means, rtol=1e-10).any(axis=1)]
    return own[(np.abs(own - own.round(5)) > 1e-8) & (np.abs(own) > 1e-3)]


def disclosed(folder, own):
    """The places that hold someone's value. Among thousands of numbers a near match can be chance, but not twice."""
    matches = []
    for path in files_of(folder):
        for place, value in numbers_in(path):
            at = np.searchsorted(own, value)
            gap = np.abs(own[max(at - 1, 0) : at + 1] - value).min()
            if gap < 1e-8 * abs(value):
                matches.append((f"{path.name}{place}", gap < 1e-12 * abs(value)))
    places = [place for place, _ in matches]
    return sorted({place for place, exact in matches if exact or places.count(place) > 1})


@pytest.mark.parametrize("name", PLANS)
def test_no_output_holds_an_identifier(runs, name):
    assert [path.name for path in files_of(runs[name].out) if MARK in text_of(path)] == []
    if "repeated:" not in PLANS[name]:  # a mixed model lists no influential participants
        assert MARK in text_of(runs[name].private / "individuals.html")


@pytest.mark.parametrize("name", PLANS)
def test_no_output_holds_a_participants_own_value(runs, name):
    own = own_values(runs[name])
    assert disclosed(runs[name].out, own) == []
    assert disclosed(runs[name].private, own), "the search must find the values where they are"


def test_the_files_that_are_searched_include_those_in_every_format(runs):
    assert {"report.pdf", "report.docx", "estimates.csv"} <= {path.name for path in files_of(runs["marked-text"].out)}
    assert "calculator.html" in {path.name for path in files_of(runs["rotterdam-prognosis"].out)}


def test_the_manifest_and_the_register_cover_the_calculator(runs, tmp_path):
    out = shutil.copytree(runs["rotterdam-prognosis"].out, tmp_path / "out")
    assert "calculator.html" in (out / "register.jsonl").read_text()
    (out / "calculator.html").write_text("edited")
    verified = subprocess.run([sys.executable, "-m", "prespec", "verify", out], capture_output=True, text=True)
    assert verified.returncode and "calculator.html" in verified.stdout + verified.stderr


@pytest.mark.parametrize("name", PLANS)
def test_no_figure_has_a_point_for_each_participant(runs, name):
    def most_dots(path):
        return max(drawn.count("M") for drawn in re.findall(r' d="([^"]*)"', text_of(path)))

    assert max(map(most_dots, (runs[name].out / "figures").iterdir())) < 100
    assert most_dots(runs[name].private / "individuals.html") > 100


@pytest.mark.parametrize("name", PLANS)
def test_every_list_is_declared_and_the_private_folder_ignores_itself(runs, name):
    assert "undeclared" not in json.loads((runs[name].out / "results.json").read_text())
    assert "*" in (runs[name].private / ".gitignore").read_text().splitlines()


def test_the_analyst_can_look_up_the_most_influential_row(runs):
    run = runs["smoking-birthweight"]
    found = json.loads((run.private / "individuals.json").read_text())["analyses"]["grams"]["diagnostics"]
    with (run.plan.parent / "data" / "birthwt.csv").open() as file:
        rows = list(csv.DictReader(file))
    listed = found["influence"]["(private)"]
    assert [rows[at]["subject"] for at in listed["rows"]] == listed["ids"]
    assert rows[listed["rows"][0]]["bwt"] == "4990"  # R's which.max(cooks.distance(fit))


def risks(model, data, out, **options):
    predict(model, data, out=out, **options)
    with out.open(encoding="utf-8-sig") as file:
        return [float(row["prediction"]) for row in csv.DictReader(file)]


def test_a_model_with_unnamed_strata_predicts_by_the_key_or_beside_its_private_folder(runs, tmp_path):
    run = runs["marked-text"]
    context, data = contexts_of(run)["ridge"], run.plan.parent / "data" / "gbsg.csv"
    expected = context.fit().predict(context.rows, 3.3).expected
    header, *lines = data.read_text().splitlines()
    (tmp_path / "named.csv").write_text(text := "\n".join([header, *lines[2:]]))
    model = run.out / "models" / "ridge.json"
    assert risks(model, tmp_path / "named.csv", tmp_path / "a.csv") == approx(expected[2:], rel=1e-12)

    alone = Path(shutil.copy(model, tmp_path))
    with pytest.raises(Refusal, match=r"by their household.*private folder"):
        risks(alone, tmp_path / "named.csv", tmp_path / "b.csv")
    with (run.private / "names.csv").open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            text = text.replace(row["value"], row["published as"])
    (tmp_path / "unnamed.csv").write_text(text)
    assert risks(alone, tmp_path / "unnamed.csv", tmp_path / "c.csv") == approx(expected[2:], rel=1e-12)
    assert len(json.loads(alone.read_text())["baselines"]) == 4  # not the household of two
