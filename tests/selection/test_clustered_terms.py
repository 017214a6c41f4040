"""A search by a criterion, among candidates that vary between clusters."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from model_cases import estimated
from prespec.data.analysis_data import AnalysisData
from prespec.plan.migrations import changed_defaults, stored_analysis
from prespec.sampling.draws import resample
from prespec.selection.design_effects import design_effects
from prespec.selection.evaluator import Evaluator
from selection.studies import context_of, selection_of

SITE, OF_SITES = np.repeat(np.arange(30), 20), ["a", "b", "c", "d"]
MODEL = {"family": "linear", "outcome": "y", "terms": [*OF_SITES, "x", "z"], "cluster": "site"}


def sites(seed):
    """Only x matters."""
    rng = np.random.default_rng(seed)
    columns = {name: rng.normal(size=30)[SITE] for name in OF_SITES} | {name: rng.normal(size=600) for name in "xz"}
    y = 0.3 * columns["x"] + rng.normal(scale=0.6, size=30)[SITE] + rng.normal(size=600)
    return AnalysisData.of(columns | {"y": y, "site": SITE})


@pytest.mark.parametrize("method", ["backward", "best_subsets"])
def test_aic_keeps_as_little_noise_from_clusters_as_from_rows(method):
    def kept(rows, **options):
        return context_of(rows, MODEL, selection={"method": method, **options}).fit().regression.design.terms

    studies = [sites(seed) for seed in range(40)]
    robust, ordinary = (
        np.mean([np.isin([*OF_SITES, "x"], kept(rows, **options)) for rows in studies], axis=0)
        for options in ({}, {"clustered_terms": "ordinary"})
    )
    assert robust[:4].mean() == approx(stats.chi2.sf(2, 1), abs=0.07)
    assert ordinary[:4].mean() > 0.45 and robust[4] == ordinary[4] == 1


@pytest.mark.parametrize("method", ["stepwise", "best_subsets"])
def test_the_log_shows_the_ordinary_search_and_then_each_robust_test(method):
    rows = sites(1)
    robust, ordinary = (
        selection_of(context_of(rows, MODEL, selection={"method": method, "clustered_terms": each}))
        for each in ("robust", "ordinary")
    )
    searched = len(ordinary["decisions"]) - 1
    assert robust["decisions"][:searched] == ordinary["decisions"][:searched]
    term = robust["decisions"][searched]["details"]["leader"]
    verdict = robust["verdicts"][term]
    p = estimated(rows, **MODEL | {"terms": ordinary["selected"]}, cluster_errors="cr2").test([term]).p
    assert verdict["reason"] == "dropped" and term not in robust["selected"]
    assert verdict["moved"]["statistic"] == approx(stats.chi2.isf(p, 1)) and stats.chi2.isf(p, 1) < 2


def test_a_design_effect_is_moultons_and_counts_a_resampled_cluster_once():
    rows = sites(2)
    rows = rows.replace({"y": rows["a"] + rows["b"]})  # constant within sites, so its correlation is 1
    analysis = context_of(rows, MODEL).analysis
    design = context_of(rows, MODEL).fit().regression.design
    for drawn in (rows, resample(rows, (SITE % 3).astype(float))):
        found = design_effects(Evaluator(analysis.model, design, drawn))
        assert found["a"] == approx(20) and found["x"] < 2


def test_a_plan_registered_with_the_ordinary_criterion_keeps_it():
    today = context_of(sites(0), MODEL, selection={"method": "backward"}).analysis
    stored = today.model_dump(mode="json", by_alias=True)
    assert stored_analysis(stored) == today
    del stored["selection"]["clustered_terms"]
    assert changed_defaults(stored_analysis(stored), today) == [("selection", "clustered_terms", "ordinary", "robust")]
