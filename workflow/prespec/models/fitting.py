"""The maximum-likelihood fit of a design to rows."""

import numpy as np

from prespec.data.rows import Floats, Rows
from prespec.decisions import Log
from prespec.errors import FitFailure
from prespec.models.basis import find_basis
from prespec.models.design import Design
from prespec.models.families.bind import bind_family
from prespec.models.newton import maximise
from prespec.models.regression import Regression
from prespec.plan.schema.model import Model


def fit_regression(model: Model, design: Design, rows: Rows, log: Log = None) -> Regression:
    family, basis = bind_family(model, rows), find_basis(design, rows)
    maximum = maximise(family, basis.columns)
    if maximum.diverging is not None:
        raise separation(model, design, rows, basis.to_slopes(maximum.diverging))
    slopes = basis.to_slopes(maximum.slopes)
    own = maximum.own - np.multiply(family.own_shift, basis.centre @ slopes)
    return Regression.of(model, design, rows, family, own, slopes)


def separation(model: Model, design: Design, rows: Rows, direction: Floats) -> FitFailure:
    reach = np.abs(direction) * np.ptp(design.matrix(rows), axis=0)
    names = [name for name, far in zip(design.names, reach > 0.01 * reach.max(), strict=True) if far]
    return FitFailure(
        "separation",
        f"Separation: the outcome {model.outcome} is predicted perfectly in some rows by {', '.join(names)}, so the "
        "estimate is infinite. Merge sparse levels, remove the term, or plan a penalised fit.",
    )
