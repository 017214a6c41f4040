"""`prespec predict` applies what was validated, flags what it should doubt, and gives away no participant."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from exported_models import COX, HORIZON, IMPUTED, KINDS, LOGISTIC, cohort, exported, predictions, scored
from prespec.data.analysis_data import AnalysisData
from prespec.data.load import load_table
from prespec.data.population import analysis_rows
from prespec.disclosure.groups import outer_limits
from prespec.disclosure.private import private_folder
from prespec.files import write_json
from prespec.imputation.equations import FittingImputer
from prespec.plan.schema.variables import Variable
from prespec.prediction.model_file import read_model
from prespec.resampling.metrics.cohort import Cohort
from prespec.strategy.export import export_model
from support import data_file, reference

ALBUMIN = "Albumin g/dl"


@pytest.fixture(scope="module")
def imputing(tmp_path_factory):
    exported(folder := tmp_path_factory.mktemp("imputing"), KINDS["logistic"] | IMPUTED)
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_predict_reproduces_external_validation(kind, tmp_path):
    imputes = "competing" not in KINDS[kind]["model"]  # with which imputation is refused
    context, fitted = exported(tmp_path, KINDS[kind] | (IMPUTED if imputes else {}))
    rows = analysis_rows(load_table(context.plan, "other", tmp_path), context.plan, context.analysis)
    shutil.rmtree(private_folder(tmp_path / "out"), ignore_errors=True)
    validation = Cohort(context, rows, "other")
    validated, scores = validation.assess(fitted).prediction, scored(tmp_path, cohort(60, 2))
    assert (scores.missing != "").sum() > 10 and (len(validation.at) == 60 or not imputes)
    scores = scores.dropna(subset="linear_predictor").iloc[validation.at]
    assert predictions(scores) == approx(validated.expected, rel=1e-11)
    linear = fitted.predict(validation.rows, validation.horizon).linear_predictor
    assert scores.linear_predictor.to_numpy() == approx(linear, abs=1e-11)


def test_a_cox_models_linear_predictor_gives_the_risk_of_a_row_with_gaps(tmp_path):
    exported(tmp_path, {"model": COX} | HORIZON | IMPUTED)
    scores = scored(tmp_path, cohort(60, 2)).dropna(subset="prediction")
    baseline = np.log(-np.log1p(-scores.prediction)) - scores.linear_predictor
    assert (scores.missing != "").sum() > 10 and baseline.round(9).nunique() == 1


def test_a_prediction_depends_on_neither_the_outcome_nor_the_other_rows(imputing):
    frame = cohort(60, 2)
    expected = predictions(scored(imputing, frame))
    assert predictions(scored(imputing, frame[::-1].drop(columns="event")))[::-1] == approx(expected, rel=1e-12)
    gaps = frame.drop(columns="noise").isna().sum(axis=1)
    for at in (gaps.idxmax(), (gaps == 1).idxmax()):
        assert predictions(scored(imputing, frame[at : at + 1])) == approx(expected[at], rel=1e-12)


def test_imputed_rows_are_right_on_average(tmp_path):
    exported(tmp_path, {"model": LOGISTIC} | IMPUTED, size=4000)
    whole = cohort(2000, 3, 0)
    complete, imputed = (predictions(scored(tmp_path, each)) for each in (whole, whole.assign(age=None, stage=None)))
    assert imputed.mean() == approx(complete.mean(), abs=0.02)
    assert np.polyfit(imputed, complete, 1)[0] == approx(1, abs=0.1)


def test_the_file_holds_no_participants_value(imputing):
    text = (imputing / "out" / "model.json").read_text()
    stored = json.loads(text)
    del stored["equations"]  # a knot is a quantile
    numbers = np.array(re.findall(r"\d+\.\d+(?:e-?\d+)?", json.dumps(stored | {"sha256": ""})), dtype=float)
    own = pd.concat([cohort(300, 1).age, cohort(300, 1)[ALBUMIN], np.log(cohort(300, 1)[ALBUMIN])]).to_numpy()
    assert "undeclared" not in stored and stored["imputation"]["equations"]
    assert not np.isclose(numbers[:, None], own, rtol=1e-8, atol=0).any()


def test_with_donors_nothing_is_exported_to_impute_from(tmp_path):
    exported(tmp_path, {"model": LOGISTIC, "missing": IMPUTED["missing"] | {"new_rows": "donors"}})
    scores = scored(tmp_path, cohort(60, 2))
    assert scores.prediction.isna().equals(scores.missing != "")


def test_a_doubtful_or_impossible_row_is_flagged_and_costs_no_other(imputing, capsys):
    frame = pd.DataFrame([{ALBUMIN: 3.5, "age": 55, "stage": "II", "nodes": 1, "male": 0}] * 5)
    frame.loc[1, ALBUMIN], frame.loc[2, ALBUMIN], frame.loc[3, "age"], frame.loc[4, "stage"] = 35, 0, 550, "IV"
    scores = scored(imputing, frame)
    assert scores.outside_range.tolist() == ["", ALBUMIN, ALBUMIN, "age", "stage"]
    assert scores.prediction.notna().tolist() == [True, True, False, False, False]
    assert scores.prediction[0] == approx(scored(imputing, frame[:1]).prediction[0], rel=1e-12)
    assert f"In 1 row (row 3), log_albumin (from '{ALBUMIN}') is outside" in capsys.readouterr().out


@pytest.mark.parametrize("kind", ["logistic", "cox", "cause-specific", "ordinal"])
def test_a_file_with_no_row_to_score_is_still_written(kind, tmp_path):
    exported(tmp_path, KINDS[kind])
    assert scored(tmp_path, cohort(60, 2)[:1].assign(age=550)).outside_range.tolist() == ["age"]


@given(st.lists(st.integers(-(10**4), 10**4), min_size=10, max_size=40, unique=True), st.sampled_from([1, 1000]))
def test_a_range_holds_all_but_the_few_most_extreme_and_ends_at_nobodys_extreme(numbers, divisor):
    values = np.sort(numbers) / divisor
    low, high = outer_limits(values)
    assert low <= values[4] and high >= values[-5] and low != values[0] and high != values[-1]


def test_a_skewed_amount_keeps_a_positive_lower_limit():
    assert outer_limits(np.exp(np.linspace(-1.5, 5, 200)))[0] == 0.2


def test_intervals_are_those_of_r(study, tmp_path):
    models = {
        "birthwt": {"model": {"family": "logistic", "outcome": "low", "terms": ["age", "lwt", "race"]}},
        "gbsg": {
            "model": {"family": "cox", "outcome": "status", "time": "rfstime", "terms": ["age", "nodes", "hormon"]}
            | {"strata": ["meno"], "ties": "breslow", "small_sample": "none"},
            "validation": {"horizon": 1500},
        },
    }
    for data, sections in models.items():
        context = study(data, **sections)
        write_json(
            tmp_path / "out" / "model.json",
            export_model(context.plan, context.analysis, context.fit()).replace(private=None),
        )
        scores = scored(tmp_path, pd.read_csv(data_file(data))[:5])
        assert scores[["ci_low", "ci_high"]].to_numpy() == approx(np.array(reference("risk_intervals")[data]), rel=1e-6)


@pytest.mark.parametrize(("kind", "reason"), [("selected", "chose the terms"), ("lasso", "on purpose")])
def test_there_is_no_interval_where_none_is_valid(kind, reason, tmp_path, capsys):
    exported(tmp_path, KINDS[kind])
    assert "ci_low" not in scored(tmp_path, cohort(60, 2)) and reason in capsys.readouterr().out


def test_a_row_with_imputed_values_has_no_interval(imputing):
    scores = scored(imputing, cohort(60, 2))
    assert scores.ci_low.isna().equals(scores.missing != "")


def test_a_curve_has_enough_rows_to_be_interpolated(tmp_path):
    _, fitted = exported(tmp_path, {"model": LOGISTIC | {"shape": {"age": {"spline": [48, 50, 52, 60]}}}})
    chart = read_model(tmp_path / "out" / "model.json").by_hand.chart
    ages, points = np.array([(row.values["age"], row.points) for row in chart.predictors[1]]).T
    fine = np.linspace(ages[0], ages[-1], 300)
    linear = fitted.predict(fitted.rows.take(np.zeros(300, int)).replace({"age": fine}), None).linear_predictor
    assert np.interp(fine, ages, points) == approx((linear - linear.min()) / np.ptp(linear) * points.max(), abs=2)


@pytest.mark.parametrize("kind", ["logistic", "poisson", "components", "cox"])
def test_the_points_chart_and_the_worked_example_agree_with_predict(kind, tmp_path):
    sections = {"model": COX} | HORIZON if kind == "cox" else KINDS[kind]
    if kind == "logistic":
        sections = {"model": LOGISTIC | {"terms": [*LOGISTIC["terms"], "age:male"], "shape": {"age": {"spline": 3}}}}
    exported(tmp_path, sections)
    model = read_model(tmp_path / "out" / "model.json")
    chart, example, rng = model.by_hand.chart, model.by_hand.example, np.random.default_rng(0)
    chosen = [[rows[rng.integers(len(rows))] for rows in chart.predictors] for _ in range(20)]
    frame = pd.DataFrame([example.values, *({k: v for row in rows for k, v in row.values.items()} for rows in chosen)])
    frame = frame.assign(stage=np.take(["I", "II", "III"], frame.stage.astype(int)), years=1)
    expected = predictions(scored(tmp_path, frame.assign(**{ALBUMIN: np.exp(frame.log_albumin)})))
    totals = [sum(example.points), *(sum(row.points for row in rows) for rows in chosen)]
    assert example.prediction[0] == approx(expected[0], rel=1e-10)
    assert np.interp(totals, chart.totals, chart.predictions[0]) == approx(expected, rel=0.01, abs=0.006)


@pytest.mark.parametrize("rare", [0, 2])
def test_the_imputation_equations_do_not_say_who_had_a_rare_level(rare):
    variables = {"age": Variable(type="continuous"), "group": Variable(type="categorical", levels=["a", "b", "c"])}

    def equation(holder):
        group = np.where(np.arange(100) % 3, 1.0, 2.0 - rare)
        group[holder] = rare
        rows = AnalysisData.of({"age": np.arange(100.0), "group": group}, {"group": ("a", "b", "c")})
        return FittingImputer(tuple(variables), variables, rows, rows).equation("age")

    assert equation(1) == equation(98)
