"""The compiled search of subsets, beside the code that it stands in for."""

import numpy as np
import pytest
from pytest import approx

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.selection import branch_and_bound
from selection.studies import context_of, generated, selection_of


@pytest.mark.parametrize("force", [[], ["group", "b"]])
@pytest.mark.parametrize(("seed", "criterion"), list(enumerate(["aic", "bic", "cp", "adj_r2", "predicted_r2"])))
def test_compiling_changes_no_subset(seed, criterion, force, monkeypatch):
    rows, model = generated("linear", seed, n=80, strength=1.5)
    model |= {"terms": [*model["terms"], "a:c", "b:c", "a:b:c"]}
    selection = {"method": "best_subsets", "criterion": criterion, "force": force, "best": 3}
    context = context_of(rows, model, selection=selection)
    plain = selection_of(context)
    monkeypatch.setattr(branch_and_bound, "WORTH_COMPILING", 1)
    compiled = selection_of(context)
    assert compiled["selected"] == plain["selected"]
    for key in ("terms", "cp"):
        expected = [subset[key] for subset in plain["subsets"]]
        assert [subset[key] for subset in compiled["subsets"]] == (expected if key == "terms" else approx(expected))


@pytest.mark.parametrize("worth_compiling", [1, 99])
def test_a_search_that_cannot_finish_says_so(worth_compiling, monkeypatch):
    X = np.random.default_rng(1).normal(size=(13, 300))
    terms = [f"x{number}" for number in range(12)]
    rows = AnalysisData.of(dict(zip(terms, X[1:], strict=True)) | {"y": X.sum(axis=0)})
    context = context_of(
        rows, {"family": "linear", "outcome": "y", "terms": terms}, selection={"method": "best_subsets"}
    )
    monkeypatch.setattr(branch_and_bound, "WORTH_COMPILING", worth_compiling)
    whole = selection_of(context)
    for budget in ("BUDGET", "COMPILED_BUDGET"):
        monkeypatch.setattr(branch_and_bound, budget, 40)
    near = selection_of(context)
    assert whole["every_size"] and not near["every_size"]
    assert [each["terms"] for each in near["subsets"]] == [each["terms"] for each in whole["subsets"][-5:]]
    for budget in ("BUDGET", "COMPILED_BUDGET"):
        monkeypatch.setattr(branch_and_bound, budget, 0)
    with pytest.raises(FitFailure, match="cannot finish"):
        context.fit()
