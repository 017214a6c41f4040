"""The fast search makes the very moves of one that refits everything."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prespec.errors import FitFailure
from prespec.estimation.design import Design
from prespec.sampling.draws import bootstrap
from prespec.selection.evaluator import Evaluator
from prespec.selection.pool import TermPool
from prespec.selection.select import run_search
from selection.refitting import Refitting
from selection.studies import FAMILIES, context_of, generated

SELECTIONS = [
    {"method": "backward", "criterion": "aic"},
    {"method": "forward", "criterion": "bic", "force": ["c"]},
    {"method": "stepwise", "criterion": "aic"},
    {"method": "stepwise", "criterion": "bic", "start": "full"},
    {"method": "stepwise", "enter": 0.3, "stay": 0.2},
    {"method": "stepwise", "enter": 0.2, "stay": 0.1, "start": "full"},
    {"method": "stepwise", "test": "score_wald", "enter": 0.3, "stay": 0.35},
    {"method": "forward", "test": "wald", "enter": 0.4},
    {"method": "backward", "test": "wald", "stay": 0.1},
    {"method": "two_round", "stay": 0.2},
    {"method": "purposeful"},
    {"method": "change_in_estimate"},
]
seeds, sizes, strengths = st.integers(0, 10**6), st.sampled_from([30, 60, 400]), st.sampled_from([0.3, 1, 4])


def outcome(work):
    try:
        return work()
    except FitFailure as failure:
        return failure.cause


def compare(family, selection, seed, n, strength, **changes):
    rows, model = generated(family, seed, n, strength)
    model |= changes
    exposure = {"exposure": "a", "terms": model["terms"][1:]} if selection["method"] == "change_in_estimate" else {}
    context, rng = context_of(rows, model | exposure, selection=selection), np.random.default_rng(seed)
    rows = bootstrap(rows, None, rng) if seed % 2 and n > 30 else rows
    expected = outcome(lambda: Refitting(context, rows).run())
    design = Design.of(context.analysis.model.all_terms, context.variables, context.analysis.model.shape)
    fast, logged = (
        outcome(lambda logged=logged: run_search(context.analysis, design, rows, rng, logged).moves)
        for logged in (False, True)
    )
    assert fast == logged
    # The reference stops at a candidate that cannot be estimated, where the search passes it over.
    assert fast == expected or expected in ("absent level", "singular design")


@pytest.mark.parametrize("selection", SELECTIONS, ids=lambda selection: "-".join(map(str, selection.values())))
@pytest.mark.parametrize("family", FAMILIES)
def test_every_method_in_every_family(family, selection):
    compare(family, selection, seed=SELECTIONS.index(selection), n=120, strength=1)


@settings(max_examples=20)
@given(st.sampled_from(["logistic", "cox", "poisson", "ordinal"]), st.sampled_from(SELECTIONS), seeds, sizes, strengths)
def test_small_and_nearly_separated_cases(family, selection, seed, n, strength):
    compare(family, selection, seed, n, strength)


@given(st.sampled_from([each for each in SELECTIONS if each["method"] in ("forward", "backward")]), seeds, sizes)
def test_a_one_way_linear_search_of_single_columns(selection, seed, n):
    compare("linear", selection, seed, n, strength=1, terms=["a", "b", "c", "rare", "curve"], shape={})


@settings(max_examples=40)
@given(st.sampled_from(["logistic", "cox", "poisson", "ordinal"]), seeds, sizes, strengths)
def test_the_bounds_hold_every_exact_statistic(family, seed, n, strength):
    rows, model = generated(family, seed, n, strength)
    context = context_of(rows, model)
    design = Design.of(model["terms"], context.variables, context.analysis.model.shape)
    evaluator, pool = Evaluator(context.analysis.model, design, rows), TermPool(design.terms, ())
    terms = frozenset(term for bit, term in enumerate(design.terms[:6]) if seed >> bit & 1)
    moves = pool.droppable(terms) + pool.addable(terms)
    low, high = evaluator.submodel(terms).limits(moves) or (0, np.inf)
    exact = np.array(evaluator.submodel(terms).statistics(moves, "lr"))
    assert (low <= exact + 1e-8).all() and (exact <= np.add(high, 1e-8)).all()


@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize("family", FAMILIES)
def test_best_subsets_are_the_best_of_all(family, criterion):
    rows, model = generated(family, seed=len(criterion + family), n=90)
    force = ["b"] if criterion == "bic" else ["group", "curve"]
    context = context_of(rows, model, selection={"method": "best_subsets", "criterion": criterion, "force": force})
    reference, found = Refitting(context, rows), context.fit([]).details.selection.to_json()
    ranked = sorted(reference.subsets(), key=reference.criterion)
    best_two = [terms for size in range(1, 9) for terms in [each for each in ranked if len(each) == size][:2]]
    assert [set(subset["terms"]) for subset in found["subsets"]] == best_two
    assert set(found["selected"]) == set(context.fit().terms) == ranked[0]
