"""The main contrasts of an analysis that is repeated, whole, on other rows or with other terms."""

import numpy as np

from prespec.data.analysis_data import Mask
from prespec.effects.estimate import main_quantities
from prespec.effects.pooled import pooled_effects
from prespec.errors import FitFailure
from prespec.estimation.estimators import estimate_model
from prespec.files import Record
from prespec.imputation.stack import in_each
from prespec.strategy.context import Context


def main_effects(context: Context) -> Record:
    """The analysis has `effects`. Any imputation, components, knots and selection are learnt afresh."""
    if not len(context.rows):
        raise FitFailure("no rows", "No row is left.")
    analysis, fitted = context.analysis, context.fit()
    assert fitted.regression
    design = fitted.regression.design
    each = in_each(fitted.rows, lambda rows: main_quantities(analysis, estimate_model(analysis, design, rows)))
    return pooled_effects(analysis, list(each)) | ({"selected": list(fitted.terms)} if analysis.selection else {})


def refit(context: Context) -> Record:
    """{n, events, contrasts, selected}, or with a failure in place of the last two."""
    model, rows = context.analysis.model, context.rows
    size = {"n": len(rows), "events": round(np.nansum(rows[str(model.outcome)])) if model.has_events else None}
    try:
        effects = main_effects(context)
    except FitFailure as failure:
        return size | {"failure": failure.record()}
    return size | {key: effects[key] for key in ("contrasts", "selected") if key in effects}


def within(context: Context, kept: Mask) -> Context:
    """A covariate's level goes with its rows, and so does a term that has only one left."""
    return Context.of(context.plan, context.analysis, context.rows.take(kept))


def without_centre(context: Context, name: str, centre: float) -> Context:
    return within(context, context.rows[name] != centre)


def ranges(refits: list[Record]) -> Record:
    """For each contrast, over the refits that estimate it."""
    found: dict[str, list[Record]] = {}
    for name, contrast in (pair for each in refits for pair in each.get("contrasts", {}).items()):
        if contrast["estimate"] is not None:
            found.setdefault(name, []).append(contrast)
    return {name: _range(contrasts) for name, contrasts in found.items()}


def _range(contrasts: list[Record]) -> Record:
    """`rejected` counts the plan's own test, which is against the margin where there is one."""
    least, median, greatest = np.quantile([each["estimate"] for each in contrasts], [0, 0.5, 1]).tolist()
    rejected = sum(each.get("non_inferiority", each)["rejected"] for each in contrasts)
    return {"count": len(contrasts), "least": least, "median": median, "greatest": greatest, "rejected": rejected}
