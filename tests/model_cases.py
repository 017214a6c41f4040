"""The models of tests/reference/fits.R, and generated ones."""

import numpy as np
import pandas as pd

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.design import Design
from prespec.estimation.estimators import estimate_model
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable
from support import data_file

LABELS = {"group": ("0", "1", "2"), "grade": ("1", "2", "3"), "band": ("a", "b", "c", "d"), "smoke": ("No", "Yes")}
VARIABLES = {name: Variable(type="categorical", levels=list(LABELS[name])) for name in ("group", "grade")}


def _rows(frame):
    return AnalysisData.of(dict(frame.select_dtypes("number").items()), LABELS)


_births, _gbsg = pd.read_csv(data_file("birthwt")), pd.read_csv(data_file("gbsg"))
BIRTHS = _rows(_births.assign(group=np.minimum(_births.ftv, 2), band=np.digitize(_births.bwt, [2500, 3000, 3500])))
GBSG = _rows(_gbsg.assign(months=np.ceil(_gbsg.rfstime / 30), grade=_gbsg.grade - 1))

_TERMS = ["smoke", "lwt", "group"]
_COX = {
    "family": "cox",
    "outcome": "status",
    "time": "months",
    "terms": ["hormon", "nodes", "grade"],
    "strata": ["meno"],
}
CASES = {
    "linear": (BIRTHS, {"family": "linear", "outcome": "bwt", "terms": _TERMS}),
    "logistic": (BIRTHS, {"family": "logistic", "outcome": "low", "terms": _TERMS}),
    "poisson": (BIRTHS, {"family": "poisson", "outcome": "ptl", "terms": _TERMS}),
    "efron": (GBSG, _COX | {"ties": "efron"}),
    "breslow": (GBSG, _COX | {"ties": "breslow"}),
    "negative_binomial": (
        GBSG,
        {"family": "negative_binomial", "outcome": "nodes", "terms": ["hormon", "age", "grade"]},
    ),
    "ordinal": (BIRTHS, {"family": "ordinal", "outcome": "band", "terms": ["smoke", "age", "group"]}),
}
# With made-up times of entry and competing events. tests/reference/cohorts.R has the answers for real ones.
_COHORT = GBSG.replace({"entry": GBSG["months"] // 4, "other": (GBSG["age"] > 55) * (1 - GBSG["status"])})
EVERY_CASE = CASES | {
    "entry": (_COHORT, _COX | {"entry": "entry", "ties": "breslow"}),
    "fine_gray": (_COHORT, _COX | {"family": "fine_gray", "competing": "other", "ties": "breslow"}),
}


def prepared(rows, **model):
    analysis = Analysis(id="primary", role="primary", model=model)
    return analysis, Design.of(analysis.model.all_terms, VARIABLES, analysis.model.shape).placed(rows), rows


def estimated(rows, **model):
    return estimate_model(*prepared(rows, **model))


def case(name, **changes):
    rows, model = EVERY_CASE[name]
    return estimated(rows, **model | changes)


def numbers(result):
    return {key: value for key, value in result if value is not None}
