"""The search beside R's step, stepAIC, add1 and leaps."""

import numpy as np
import pytest
from pytest import approx

from prespec.selection.significance import log_p_chi_squared, log_p_f
from selection.studies import context_of, real, selection_of
from support import reference

R = reference("selection")
BIRTHWT = real("birthwt")
RISKS = ["age", "lwt", "race", "smoke", "ptl", "ht", "ui", "ftv", "age:ftv", "smoke:ui"]
NUMERIC = ["age", "lwt", "smoke", "ptl", "ht", "ui", "ftv"]
ABSENCE = ["Eth", "Sex", "Age", "Lrn", "Eth:Sex", "Eth:Age", "Eth:Lrn", "Sex:Age", "Sex:Lrn"]
TUMOUR = ["age", "meno", "size", "grade", "nodes", "pgr", "er", "hormon"]
SEARCHES = {
    "linear": (BIRTHWT, {"outcome": "bwt", "terms": RISKS}, "stepwise", "bic"),
    "logistic": (BIRTHWT, {"outcome": "low", "terms": RISKS}, "stepwise", "aic"),
    "poisson": (BIRTHWT, {"outcome": "ftv", "terms": RISKS[:7]}, "backward", "aic"),
    "negative_binomial": (
        real("quine"),
        {"outcome": "Days", "terms": ABSENCE},
        "backward",
        "bic",
    ),
    "ordinal": (
        real("housing", Sat=("Low", "Medium", "High")),
        {"outcome": "Sat", "terms": ["Infl", "Type", "Cont", "Infl:Type", "Infl:Cont", "Type:Cont"]},
        "stepwise",
        "aic",
    ),
    "cox": (
        real("gbsg", factors=["grade"]),
        {"outcome": "status", "time": "rfstime", "terms": TUMOUR},
        "backward",
        "bic",
    ),
}


@pytest.mark.parametrize("family", SEARCHES)
def test_the_path_is_that_of_step(family):
    rows, model, method, criterion = SEARCHES[family]
    context = context_of(rows, model | {"family": family}, selection={"method": method, "criterion": criterion})
    found, expected = selection_of(context), R["paths"][family]
    assert [sorted(move[1:].split(":")) for move in found["moves"]] == [
        sorted(move[1:].split(":")) for move in expected["moves"]
    ]
    values = [step["details"][criterion] for step in found["decisions"][: len(found["moves"]) + 1]]
    assert np.diff(values) == approx(expected["changes"], abs=1e-3)  # polr stops early
    assert list(context.fit().terms) == found["selected"]


@pytest.mark.parametrize("test", ["f", "lr", "score_wald"])
def test_the_log_holds_every_candidate_s_test(test):
    model = {"family": "linear", "outcome": "bwt"} if test == "f" else {"family": "logistic", "outcome": "low"}
    selection = {"method": "forward", "enter": 0.05, "test": "lr" if test == "f" else test}
    context = context_of(BIRTHWT, model | {"exposure": "smoke", "terms": ["age", "race", "ht"]}, selection=selection)
    step, expected = selection_of(context)["decisions"][1], R["first_steps"][test]
    assert (step["threshold"], step["choice"]) == (0.05, "+race")
    assert [found["term"] for found in step["candidates"]] == expected["terms"]
    for key in ("statistic", "p"):
        assert [found[key] for found in step["candidates"]] == approx(expected[key], rel=1e-5)


@pytest.mark.parametrize("criterion", R["best"])
def test_best_subsets_are_those_of_leaps(criterion):
    selection = {"method": "best_subsets", "criterion": criterion}
    context = context_of(BIRTHWT, {"family": "linear", "outcome": "bwt", "terms": NUMERIC}, selection=selection)
    found = selection_of(context)
    assert found["selected"] == list(context.fit().terms) == R["best"][criterion]
    for key, expected in R["subsets"].items():
        assert [subset[key] for subset in found["subsets"]] == (expected if key == "terms" else approx(expected))


@pytest.mark.parametrize("tail", R["far_tails"], ids=lambda tail: str(tail["statistic"]))
def test_log_p_stays_exact_where_p_underflows(tail):
    statistic, df, df_residual = (np.array([float(tail[key])]) for key in ("statistic", "df", "df_residual"))
    assert log_p_chi_squared(statistic, df)[0] == approx(tail["chi_squared"], rel=1e-10)
    assert log_p_f(statistic, df, df_residual)[0] == approx(tail["f"], rel=1e-10)
