from dataclasses import replace

from pytest import approx

from families import probit
from imputation.incomplete import context_of, generated, with_gaps
from prespec.families import FAMILIES


def probit_fit(study, **sections):
    context = context_of(study, "logistic", ["x", "z", "noise"], **sections)
    model = context.analysis.model.model_copy(update={"family": "probit"})
    return replace(context, analysis=context.analysis.model_copy(update={"model": model})).fit([])


def test_a_family_that_no_strategy_knows_is_imputed_for_and_selected(monkeypatch):
    monkeypatch.setitem(FAMILIES, "probit", probit.MODEL_TYPE)
    whole, selection = generated("logistic", 3000), {"method": "backward", "criterion": "bic"}
    fitted = probit_fit(with_gaps(whole, "x", cause="y"), selection=selection)
    assert fitted.terms == ("x", "z")
    # The data's log odds ratios are 0.6, and a probit's slopes are about 1 / 1.65 of those.
    assert fitted.regression.slopes == approx([0.6 / 1.65] * 2, abs=0.06)
