"""The table of estimates misses no number, and gives each on the scale that it names."""

import csv
import io
import math

import pytest

from prespec.report.spreadsheets import estimates_csv
from prespec.results.base import Result
from prespec.results.estimates import IntervalEstimate
from prespec.results.tidy import LEFT_OUT, tidy_rows
from real_studies import declared, plan_of, report_of

MODEL = "model: {family: logistic, outcome: low, exposure: smoke, terms: [age, race], shape: {age: {spline: 3}}}\n"
RACE = {"type": "categorical", "levels": ["white", "=1+1", "other"]}


def estimate(value):
    return {"estimate": value, "ci_low": value - 0.5, "ci_high": value + 0.5, "se": 0.25, "p": 0.04}


@pytest.fixture(scope="module")
def results():
    further = "effects: {method: standardised, subgroups: [ht]}\nanalyses: [{id: lost, role: secondary, reason: X}]\n"
    plan = plan_of(declared("birthwt", race=RACE) + MODEL + further)
    level = {"n": 12, "arms": {}, "contrasts": {"1 - 0": estimate(0.2)}}
    primary = {
        "coefficients": dict.fromkeys(("intercept", "smoke", "age", "age'", "race[=1+1]"), estimate(1.0)),
        "effects": {
            "method": "standardised",
            "measure": "risk_difference",
            "arms": {"1": {"n": 74, "events": 30}},
            "contrasts": {"1 - 0": estimate(0.1)},
            "other_measures": {"risk_ratio": {"1 - 0": estimate(0.7)}},
            "subgroups": {"ht": {"levels": {"1": level}, "interaction": {"1 - 0": {"p": 0.3, "df": 1}}, "missing": 0}},
        },
    }
    lost = {"failure": {"cause": "separation", "message": "It separates."}}
    return report_of(plan, analyses={"primary": primary, "lost": lost}).results


def row_at(results, pointer):
    (row,) = (row for row in tidy_rows(results) if row["pointer"] == f"/analyses/{pointer}")
    return row


@pytest.mark.parametrize(
    ("pointer", "name", "value", "low"),
    [
        ("coefficients/smoke", "odds_ratio", math.e, math.exp(0.5)),
        ("coefficients/intercept", "coefficient", 1, 0.5),
        ("coefficients/age", "coefficient", 1, 0.5),
        ("effects/contrasts/1 - 0", "risk_difference", 0.1, -0.4),
        ("effects/other_measures/risk_ratio/1 - 0", "risk_ratio", math.exp(0.7), math.exp(0.2)),
    ],
)
def test_an_estimate_is_on_the_scale_that_it_names(results, pointer, name, value, low):
    row = row_at(results, f"primary/{pointer}")
    assert (row["stat_name"], row["std.error"], row["conf.level"], row["p.value"]) == (name, 0.25, 0.95, 0.04)
    assert (row["stat"], row["conf.low"]) == pytest.approx((value, low))


def test_groups_name_the_subgroup_and_the_arms(results):
    row = row_at(results, "primary/effects/subgroups/ht/levels/1/contrasts/1 - 0")
    assert [row[key] for key in ("group1", "group1_level", "group2", "group2_level")] == ["ht", "1", "smoke", "1 - 0"]


def test_a_failed_analysis_has_a_row(results):
    assert row_at(results, "lost/failure")["error"] == "It separates."


def pointers(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [each for key, item in items if key not in LEFT_OUT for each in pointers(item, f"{path}/{key}")]
    return [path] if type(value) in (int, float) else []


def test_every_number_has_a_row_or_is_part_of_one(results):
    rows = {row["pointer"] for row in tidy_rows(results)}
    assert [each for each in pointers(results.to_json()) if not {each, each.rpartition("/")[0]} & rows] == []


def test_a_new_kind_of_result_needs_no_new_code(results):
    class Landmarks(Result):
        survival: dict[str, IntervalEstimate]

    new = Landmarks(survival={"5": IntervalEstimate(estimate=0.8, ci_low=0.7, ci_high=0.9)})
    (row,) = (row for row in tidy_rows(results.model_copy(update={"diagram": new})) if row["stat"] == 0.8)
    assert (row["stat_name"], row["group1_level"], row["conf.high"]) == ("survival", "5", 0.9)


def test_the_file_keeps_numbers_exact_and_text_as_text(results):
    rows = list(csv.DictReader(io.StringIO(estimates_csv(results).decode("utf-8-sig"))))
    (row,) = (row for row in rows if row["variable"] == "race")
    assert (row["variable_level"], float(row["stat"])) == ("'=1+1", math.e)
