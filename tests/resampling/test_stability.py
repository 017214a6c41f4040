"""Stability's summaries, beside the same resamples worked by hand."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from prespec.resampling.stability import StabilityScheme
from prespec.sampling.draws import bootstrap_counts
from schemes import run_scheme
from selection.studies import context_of, generated

BACKWARD = {"selection": {"method": "backward"}}


def stability_of(context, blocks=1):
    return run_scheme(StabilityScheme(context), blocks)


def simple(family="linear", n=100, resamples=40, method=BACKWARD, **changes):
    rows, model = generated(family, seed=4, n=n)
    model |= {"terms": ["a", "b", "c"], "shape": {}} | changes
    return context_of(rows, model, stability={"resamples": resamples}, **method)


def test_the_measures_are_heinze_s():
    context = simple()
    rows, found = context.rows, stability_of(context)
    X = np.column_stack([np.ones(100), rows["a"], rows["b"], rows["c"]])
    full, rss = np.linalg.lstsq(X, rows["y"])[:2]
    se = np.sqrt(np.diag(np.linalg.inv(X.T @ X)) * rss / 96)
    draws = np.zeros((40, 4))
    for index in range(40):
        counts = bootstrap_counts(rows, None, context.generator("stability", index))
        copies = np.repeat(np.arange(100), counts.astype(int))
        kept = [0, *(1 + "abc".index(term) for term in context.strategy(rows.take(copies), None, None).terms)]
        draws[index, kept] = np.linalg.lstsq(X[copies][:, kept], rows["y"][copies])[0]
    included = draws != 0
    assert list(found["inclusion"].values()) == approx(included.mean(axis=0)[1:])
    for at, summary in enumerate(found["coefficients"].values()):
        values, chosen = draws[:, at], draws[included[:, at], at]
        assert summary["rmsd_ratio"] == approx(np.sqrt(np.mean((values - full[at]) ** 2)) / se[at])
        assert summary["conditional_bias"] == approx(chosen.mean() / full[at] - 1)
        assert [summary["ci_low"], summary["ci_high"]] == approx(np.quantile(values, [0.025, 0.975]))
        assert summary["sign_changes"] == approx(np.mean(np.sign(chosen) != np.sign(summary["estimate"] or full[at])))
    models, counts = np.unique(included, axis=0, return_counts=True)
    assert found["distinct_models"] == len(models)
    assert [model["share"] for model in found["models"]] == approx(np.sort(counts)[::-1] / 40)
    assert found["pairs"]
    for pair in found["pairs"]:
        both = included[:, [1 + "abc".index(term) for term in pair["terms"]]]
        assert (pair["share"], pair["expected"]) == approx((both.all(axis=1).mean(), both.mean(axis=0).prod()))


@pytest.mark.parametrize("family", ["linear", "cox"])
def test_the_division_into_blocks_changes_no_number(family):
    context = simple(family, resamples=12)
    assert stability_of(context, blocks=5) == stability_of(context)


def test_failures_are_counted_by_cause_and_by_kind():
    context = simple("logistic", n=40, terms=["a", "rare"])
    rare = np.zeros(40)
    rare[[*np.flatnonzero(context.rows["y"])[:2], context.rows["y"].argmin()]] = 1
    found = stability_of(replace(context, rows=context.rows.replace({"rare": rare})))
    for counts in (found["replicates"], found["half_samples"]["replicates"]):
        assert set(counts["failures"]) == {"separation", "absent level"} and not counts["reliable"]
        assert counts["used"] + sum(counts["failures"].values()) == counts["planned"] == 40
    assert found["replicates"] != found["half_samples"]["replicates"]


def test_a_spline_whose_knots_move_has_an_inclusion_but_no_coefficients():
    found = stability_of(simple(resamples=5, shape={"b": {"spline": 4}}))
    assert list(found["inclusion"]) == ["a", "b", "c"]
    assert (list(found["coefficients"]), found["not_comparable"]) == (["a", "c"], ["b"])


def test_a_lasso_has_a_stability_too():
    found = stability_of(simple(resamples=10, method={"penalty": {"lambda": 0.15}}))
    for term, share in found["inclusion"].items():
        assert share == approx(found["coefficients"][term]["positive"] + found["coefficients"][term]["negative"])
    assert min(found["inclusion"].values()) < 1
