"""Terms that a model's strata leave no room to estimate."""

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.plan.schema.model import Model
from prespec.plan.wording import listed


def require_variation_within_strata(model: Model, rows: AnalysisData) -> None:
    """Judged before fitting: such a term's information is only rounding, which a fit could take for anything."""
    if not model.strata:
        return
    stratum = rows.groups(model.strata)
    for name in (term for term in model.all_terms if term in rows.position):
        highest, lowest = np.full((2, stratum.max() + 1), np.nan)
        np.fmax.at(highest, stratum, rows[name])
        np.fmin.at(lowest, stratum, rows[name])
        if not (highest > lowest).any():
            raise FitFailure(
                "singular design",
                f"{name} never varies within a stratum of {listed(model.strata)}, so the strata already adjust for it "
                "and its effect cannot be estimated. Remove it from the model, or use other strata.",
            )
