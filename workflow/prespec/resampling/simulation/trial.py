"""An analysis, carried over to a scenario's predictors."""

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.estimators import estimate_model
from prespec.files import Record
from prespec.plan.schema.missing import Missing
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.prediction import Candidate
from prespec.plan.traits import has_inference, stand_in_predictors
from prespec.resampling.simulation.scores import fitted_scores, scores_in
from prespec.resampling.simulation.world import OUTCOMES, TIME, World
from prespec.strategy.build import build_strategy


class Trial:
    def __init__(self, analysis: Analysis, world: World) -> None:
        self.world, self.analysis = world, _carried_over(analysis, world)
        self.strategy = build_strategy(self.analysis, {})
        self.position = {name: at for at, name in enumerate(world.names)}

    def run(self, rows: AnalysisData, new_rows: AnalysisData, rng: Generator) -> Record:
        analysis, fitted = self.analysis, self.strategy(rows, rng, None)
        linear = analysis.model.family == "linear"
        tested = ("rmse",) if linear else ("c_index", "brier") if analysis.model.family == "logistic" else ("c_index",)
        selected = [self.position[term] for term in fitted.terms]
        record: Record = {
            "selected": selected,
            "apparent": fitted_scores(analysis, fitted, rows, ("r2",) if linear else ("r2", "c_index")),
            "test": scores_in(analysis.model, fitted, new_rows, (*tested, "calibration_slope")),
        }
        if fitted.regression is None:
            return record
        slopes = fitted.regression.coefficients
        record["slopes"] = [slopes[term] for term in fitted.terms]
        if has_inference(analysis):
            reported = estimate_model(analysis, fitted.regression.design, fitted.rows).coefficient_table
            low, high = (
                np.array([getattr(reported[term], end) for term in fitted.terms], float)
                for end in ("ci_low", "ci_high")
            )
            truth = self.world.slopes[selected]
            record["covered"] = ((low <= truth) & (truth <= high)).tolist()
            record["significant"] = ((low > 0) | (high < 0)).tolist()
        return record


def _carried_over(analysis: Analysis, world: World) -> Analysis:
    """Keeps the rule for choosing and fitting a model, and drops all that names the plan's own variables."""
    model, stand_ins = analysis.model, stand_in_predictors(world.scenario, analysis)
    simulated: Record = {
        "outcome": OUTCOMES[model.family],
        "time": TIME if model.family == "cox" else None,
        "exposure": stand_ins.get(str(model.exposure)),
        "terms": world.names,
        "shape": {},
        "strata": (),
        "cluster": None,
    }
    update: Record = {"model": model.model_copy(update=simulated), "missing": Missing(), "components": {}}
    if averaging := analysis.averaging:
        candidates = (each.model_copy(update={"terms": None} | _forcing(each, {})) for each in averaging.candidates)
        update["averaging"] = averaging.model_copy(update={"candidates": tuple(candidates)})
    return analysis.model_copy(update=update | _forcing(analysis, stand_ins))


def _forcing(holder: Analysis | Candidate, stand_ins: dict[str, str]) -> Record:
    changed = {}
    for key in ("selection", "penalty"):
        if section := getattr(holder, key):
            update: Record = {"force": tuple(stand_ins[term] for term in section.force if term in stand_ins)}
            changed[key] = section.model_copy(update=update | ({"folds": 10} if section.variables_used() else {}))
    return changed
