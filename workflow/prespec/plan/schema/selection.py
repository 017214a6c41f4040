"""Variable selection and its stability."""

from typing import Literal

from prespec.plan.schema.base import Resamples, Section, Share


class Selection(Section):
    method: Literal["forward", "backward", "stepwise", "two_round", "purposeful", "change_in_estimate", "best_subsets"]
    criterion: Literal["aic", "bic", "p", "cp", "adj_r2", "predicted_r2"] | None = None
    test: Literal["lr", "wald", "score_wald"] | None = None
    enter: Share | None = None
    stay: Share | None = None
    force: tuple[str, ...] = ()
    start: Literal["empty", "full"] | None = None
    screen: Share | None = None
    change: float | None = None
    exposure: Literal["forced", "after"] | None = None
    probes: int | None = None
    holdout: Share | None = None
    best: int | None = None


class Stability(Section):
    resamples: Resamples = 200
