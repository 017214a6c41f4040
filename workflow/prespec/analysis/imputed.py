"""What only an imputed analysis reports: the complete cases beside it, and the Monte Carlo check."""

import math
from dataclasses import replace

from prespec.effects.analyse import estimate_main
from prespec.effects.intervals import with_intervals
from prespec.errors import FitFailure
from prespec.estimation.bind import bind_family
from prespec.estimation.checks import check, some_of
from prespec.estimation.estimators import estimate_model
from prespec.files import Record, plain
from prespec.plan.imputation import modelled_variables
from prespec.plan.schema.missing import Missing
from prespec.plan.traits import has_inference
from prespec.prediction.components import with_scores
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel

MONTE_CARLO_SHARE = 0.1  # of the standard error (White, Royston and Wood 2011)


def complete_cases(context: Context, fitted: FittedModel) -> Record:
    """The final model's terms and knots in the complete rows; or where it is shrunken, the whole method."""
    analysis = context.analysis.model_copy(update={"missing": Missing()})
    rows = context.rows.take(context.rows.complete(modelled_variables(analysis)))
    record: Record = {"n": len(rows)}
    try:
        if not len(rows):
            raise FitFailure("no rows", "No row is complete.")
        events = bind_family(analysis.model, rows).events
        record["events"] = None if events is None else round(events)
        if not has_inference(analysis):
            regression = replace(context, analysis=analysis, rows=rows).fit().regression
            found = regression.coefficients if regression else {}
            return record | {"coefficients": {name: {"estimate": value} for name, value in found.items()}}
        assert fitted.regression
        estimate = estimate_model(analysis, fitted.regression.design, with_scores(rows, fitted.components))
        record["coefficients"] = estimate.coefficient_table
        if analysis.effects:
            record["contrasts"] = plain(with_intervals(analysis, estimate_main(analysis, estimate)).contrasts)
    except FitFailure as failure:
        record["failure"] = failure.record()
    return record


def monte_carlo_checks(fit: Record) -> list[Record]:
    """Whether another seed could move a pooled estimate by much."""
    estimates = fit["coefficients"] | fit.get("effects", {}).get("contrasts", {})
    shares = {
        name: each["monte_carlo_se"] / each["se"]
        for name, each in estimates.items()
        if name != "intercept" and each.get("monte_carlo_se") and each["se"]
    }
    if not shares:
        return []
    limit = f"{MONTE_CARLO_SHARE:.0%} of the standard error"
    if high := [name for name, share in shares.items() if share > MONTE_CARLO_SHARE]:
        enough = math.ceil(fit["imputation"]["imputations"] * (max(shares.values()) / MONTE_CARLO_SHARE) ** 2 / 10) * 10
        message = f"It is above {limit} for {some_of(high)}. About {enough} imputations would bring it below that."
        return [check("Monte Carlo error", True, message)]
    return [check("Monte Carlo error", False, f"It is at most {limit} for every estimate.")]
