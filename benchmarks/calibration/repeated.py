"""Mixed models for repeated measures, in small and unbalanced trials whose dropout depends on the last outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np
from scipy.linalg import toeplitz
from scipy.special import expit

from calibration.measure import Interval, Replicate, Verdict
from calibration.pipeline import checked_plan, table_of
from prespec.data.analysis_data import Floats
from prespec.data.population import analysis_rows
from prespec.effects.analyse import estimate_effects
from prespec.effects.pooled import effects_result
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.repeated import StructureName
from prespec.strategy.context import Context

VISITS = 4
EFFECTS = np.array([0.2, 0.4, 0.6, 0.8])
SDS = np.array([1.0, 1.2, 1.5, 1.8])
CORRELATIONS = {
    "unstructured": np.array([[1, 0.7, 0.4, 0.3], [0.7, 1, 0.5, 0.5], [0.4, 0.5, 1, 0.8], [0.3, 0.5, 0.8, 1]]),
    "toeplitz": toeplitz([1, 0.6, 0.5, 0.2]),
    "ar1": toeplitz(0.6 ** np.arange(VISITS)),
    "compound_symmetry": toeplitz([1, 0.5, 0.5, 0.5]),
}
ARMS = {"24 and 12": (24, 12), "100 and 50": (100, 50)}
CONTRAST = "1 - 0"


@dataclass(frozen=True)
class RepeatedSetting:
    """The planned structure is the true one. About a quarter drop out, and one visit in twenty is missed by chance."""

    structure: StructureName = "unstructured"
    arms: str = "24 and 12"
    df: str = "kenward_roger"
    by_arm: bool = False  # the smaller arm then has twice the standard deviation
    subgroups: bool = False

    bias_limit = 0.15
    may_cover_more = False

    @property
    def groups(self) -> tuple[str, ...]:
        return (f"repeated measures, {self.df}",)

    @property
    def name(self) -> str:
        options = [option for option in ("by_arm", "subgroups") if getattr(self, option)]
        return "; ".join((*self.groups, self.structure, self.arms, *options))

    @cached_property
    def plan(self) -> Plan | None:
        variables = {name: {"type": "continuous"} for name in ("y", "x")}
        variables |= {name: {"type": "binary"} for name in ("arm", "group")}
        return checked_plan(
            {
                "data": {"study": {"path": "study.csv", "id": "id"}},
                "variables": variables | {"visit": {"type": "categorical", "levels": list(range(VISITS))}},
                "model": {
                    "family": "linear",
                    "outcome": "y",
                    "exposure": "arm",
                    "terms": ["x", "visit", "arm:visit"],
                    "repeated": {"visit": "visit", "covariance": self.structure, "df": self.df, "by_arm": self.by_arm},
                },
                "effects": {"subgroups": ["group"] if self.subgroups else []},
            }
        )

    def replicate(self, rng: np.random.Generator) -> Replicate:
        columns, plan = self._trial(rng), self.plan
        table = replace(table_of(plan, columns), participant=columns["id"])
        context = Context.of(plan, plan.top_level, analysis_rows(table, plan, plan.top_level))
        fitted = context.fit().estimate
        effects = effects_result(plan.top_level, [estimate_effects(plan.top_level, fitted.design, fitted.rows, fitted)])
        found = {
            "last visit": (effects.contrasts[CONTRAST], EFFECTS[-1]),
            "first visit": (effects.visits["0"].contrasts[CONTRAST], EFFECTS[0]),
            "average": (effects.average.contrasts[CONTRAST], EFFECTS.mean()),
            "mean of the exposed": (effects.means["1"], EFFECTS[-1] + 0.5 * fitted.rows["x"].mean()),
        }
        tests = {"F test of the visits": fitted.test(["visit"]).p}
        if subgroup := effects.subgroups.get("group"):
            found["in a subgroup"] = (subgroup.levels["1"].contrasts[CONTRAST], EFFECTS[-1])
            tests["interaction"] = subgroup.interaction[CONTRAST].p
        intervals = {
            name: Interval(each.estimate, each.ci_low, each.ci_high, truth)
            for name, (each, truth) in found.items()
            if each.estimate is not None
        }
        return intervals | {name: Verdict(p <= 0.05, 0.05) for name, p in tests.items() if p is not None}

    def _trial(self, rng: np.random.Generator) -> dict[str, Floats]:
        arm = np.repeat([0, 1], ARMS[self.arms])
        n, kind = len(arm), self.structure.removesuffix("_heterogeneous")
        errors = rng.normal(size=(n, VISITS)) @ np.linalg.cholesky(CORRELATIONS[kind]).T
        errors *= SDS if kind != self.structure or kind == "unstructured" else 1
        errors *= 1 + self.by_arm * arm[:, None]
        x, group = rng.normal(size=n), rng.integers(2, size=n)
        y = 0.5 * x[:, None] + arm[:, None] * EFFECTS + errors
        # Nobody leaves on account of a visit that they missed, or the dropout would not be at random.
        attends = rng.random(y.shape) > 0.05
        leaves = attends & (rng.random(y.shape) < expit(-2.2 - 0.6 * y))
        seen = attends & (leaves.cumsum(axis=1) == leaves)
        who, visit = np.nonzero(seen)
        return {"id": who, "visit": visit, "y": y[seen], "x": x[who], "arm": arm[who], "group": group[who]}


def repeated_settings() -> Iterator[RepeatedSetting]:
    yield from map(RepeatedSetting, get_args(StructureName))
    yield RepeatedSetting(df="satterthwaite")
    yield RepeatedSetting("ar1_heterogeneous", by_arm=True)
    yield RepeatedSetting(arms="100 and 50", by_arm=True)
    yield RepeatedSetting(arms="100 and 50", df="satterthwaite")
    yield RepeatedSetting(arms="100 and 50", subgroups=True)
