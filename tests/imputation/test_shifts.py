"""Delta shifts, tipping points, and what a plan may ask of imputation."""

import numpy as np
import pytest
from scipy.special import logit

from imputation.incomplete import context_of, generated, plan_of, with_gaps
from prespec.analysis.fit import fit_analysis
from prespec.errors import Refusal
from prespec.imputation.stack import SUBJECT
from prespec.sensitivity.tipping_point import tipping_point

TRIAL = {"model": {"exposure": "arm"}, "effects": {}}
CONTRAST = "active - control"


def trial(family="linear", n=200):
    return with_gaps(generated(family, n, lambda study: study["arm"] + 0.5 * study["z"]), "y")


def tipped(study, family="linear", **shifts):
    context = context_of(study, family, sensitivity={"tipping_point": shifts}, **TRIAL)
    return tipping_point(context, context.analysis.sensitivity.tipping_point).to_json()


def contrast(study, family="linear", **shift):
    missing = {"shift": shift} if shift else {}
    return fit_analysis(context_of(study, family, missing=missing, **TRIAL)).to_json()["effects"]["contrasts"][CONTRAST]


def test_a_shift_moves_only_the_imputed_values_of_its_arm():
    study = trial()
    plain, shifted = (
        context_of(study, missing=missing, **TRIAL).fit().rows
        for missing in ({}, {"shift": {"by": -2, "arm": "active"}})
    )
    moved = (np.isnan(study["y"]) & (study["arm"] == 1))[plain[SUBJECT].astype(int)]
    assert shifted["y"] - plain["y"] == pytest.approx(-2 * moved)


def test_a_binary_shift_moves_the_log_odds():
    study = with_gaps(generated("logistic", 4000, lambda study: 0 * study["z"]), "y", share=0.5)
    plain, shifted = (context_of(study, "logistic", missing={"shift": {"by": by}}).fit().rows for by in (0, 1))
    imputed = plain.weights < 1
    assert (shifted["y"] >= plain["y"]).all()
    assert logit(shifted["y"][imputed].mean()) - logit(plain["y"][imputed].mean()) == pytest.approx(1, abs=0.08)


def test_shifting_a_source_moves_the_outcome_that_is_derived_from_it():
    study = with_gaps(generated(), "x")
    study["y"] = study["x"] - study["z"]
    options = {"terms": ["z"], "variables": {"y": {"type": "continuous", "from": "x - z"}}}
    plain, shifted = (
        context_of(study, missing={"auxiliary": ["x"], "shift": {"variable": "x", "by": by}}, **options).fit().rows
        for by in (0, 3)
    )
    assert shifted["y"] - plain["y"] == pytest.approx(3 * (plain.weights < 1))


@pytest.mark.parametrize("family", ["linear", "logistic"])
def test_the_tipping_point_is_where_a_fixed_shift_changes_the_verdict(family):
    study = trial(family, 400)
    found = tipped(study, family, arm="active", to=-8, steps=4)
    assert found["grid"][0]["contrasts"][CONTRAST] == pytest.approx(contrast(study, family))
    shift = found["contrasts"][CONTRAST]["shift"]
    before, at = (contrast(study, family, by=by, arm="active")["p"] for by in (shift + 2 / 128, shift))
    assert before <= 0.05 < at


def test_a_step_that_leaps_from_benefit_to_harm_still_tips():
    assert -5 < tipped(trial(), arm="active", to=-100, steps=2)["contrasts"][CONTRAST]["shift"] < 0


def test_a_verdict_that_holds_has_no_tipping_point():
    assert tipped(trial(), arm="active", to=1, steps=2)["contrasts"][CONTRAST] == {
        "rejected": True,
        "searched": 1,
        "shift": None,
    }


def test_variations_inherit_imputation_but_not_the_tipping_point():
    variations = [
        {"id": "shifted", "role": "sensitivity", "missing": {"shift": {"by": 1}}},
        {"id": "cases", "role": "sensitivity", "missing": {"method": "complete_case"}},
    ]
    plan = plan_of(
        missing={"auxiliary": ["noise"]}, sensitivity={"tipping_point": {"to": 2}}, analyses=variations, **TRIAL
    )
    shifted, cases = plan.analyses[1:]
    assert (shifted.missing.shift.variable, shifted.missing.auxiliary, shifted.sensitivity) == ("y", ("noise",), None)
    assert (cases.missing.imputations, cases.missing.auxiliary) == (None, ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "logistic", "model": {"on_separation": "firth"}}, "cannot pool profile intervals"),
        ({"selection": {"method": "best_subsets"}}, "Select by stepwise"),
        ({"selection": {"method": "forward", "probes": 3}}, "Remove probes"),
        ({"selection": {"method": "forward", "holdout": 0.3}}, "held-out outcomes"),
        ({"missing": {"method": "complete_case"}}, "applies only to imputation"),
        ({"missing": {"imputations": 1}}, "imputations"),
        ({"missing": {"auxiliary": ["note"]}, "variables": {"note": {"type": "text"}}}, "Declare it categorical"),
        ({"missing": {"shift": {"by": 1, "variable": "noise"}}}, "does not use noise"),
        ({"missing": {"shift": {"by": 1, "arm": "activ"}}, **TRIAL}, "not a level of arm"),
        ({"missing": {"shift": {"by": 1, "arm": "active"}}}, "Name a model.exposure"),
        ({"missing": {"shift": {"by": 1}}, "family": "cox"}, "never imputed"),
        ({"missing": {"shift": {"by": 1}}, "family": "poisson"}, "count variable, which cannot be shifted"),
        ({"missing": {"shift": {"by": 1}}, "intent": "prediction"}, "cannot be validated"),
        ({"sensitivity": {"tipping_point": {"to": 0}}, **TRIAL}, "cannot be 0"),
    ],
)
def test_what_cannot_be_done_right_is_refused(options, message):
    with pytest.raises(Refusal, match=message):
        plan_of(**options)
