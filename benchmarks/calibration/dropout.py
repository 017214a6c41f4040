"""Imputation across visits, in trials where those who leave do follow the planned assumption."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from calibration.measure import Interval, Replicate, Verdict
from calibration.pipeline import checked_plan, table_of
from calibration.repeated import CONTRAST, CORRELATIONS, EFFECTS, SDS, VISITS
from prespec.analysis.fit import fit_analysis
from prespec.data.analysis_data import Floats
from prespec.data.population import analysis_rows
from prespec.plan.schema.missing import ASSUMPTIONS, Assumption
from prespec.plan.schema.plan import Plan
from prespec.strategy.context import Context

COVARIANCE = CORRELATIONS["unstructured"] * np.outer(SDS, SDS)
VISITS_ATTENDED = {1: 0.1, 2: 0.1, 3: 0.1, 4: 0.7}
PER_ARM = 35


@dataclass(frozen=True)
class DropoutSetting:
    """Under mar, leaving depends on the last outcome. Otherwise it is by chance, so that the truth has a formula."""

    method: str
    assumption: Assumption = "mar"
    subgroups: bool = False

    bias_limit = 0.15

    @property
    def may_cover_more(self) -> bool:
        """Rubin's rules overstate the variance of an estimate that borrows from another arm or visit."""
        return self.method == "impute" and self.assumption != "mar"

    @property
    def groups(self) -> tuple[str, ...]:
        return (f"dropout, {self.method}",)

    @property
    def name(self) -> str:
        return "; ".join((*self.groups, self.assumption)) + ("; subgroups" if self.subgroups else "")

    @cached_property
    def plan(self) -> Plan | None:
        variables = {name: {"type": "continuous"} for name in ("y", "x")}
        variables |= {name: {"type": "binary"} for name in ("arm", "group")}
        model = {"family": "linear", "outcome": "y", "exposure": "arm", "terms": ["x", "visit", "arm:visit"]}
        missing = {"method": self.method, "assumption": self.assumption, "reference": "0"}
        return checked_plan(
            {
                "data": {"study": {"path": "study.csv", "id": "id"}},
                "variables": variables | {"visit": {"type": "categorical", "levels": list(range(VISITS))}},
                "model": model | {"repeated": {"visit": "visit"}},
                "missing": missing | ({"imputations": 20} if self.method == "impute" else {}),
                "effects": {"subgroups": ["group"] if self.subgroups else []},
            }
        )

    def replicate(self, rng: np.random.Generator) -> Replicate:
        columns, plan = self._trial(rng), self.plan.model_copy(update={"seed": int(rng.integers(2**32))})
        table = replace(table_of(plan, columns), participant=columns["id"])
        effects = fit_analysis(Context.of(plan, plan.top_level, analysis_rows(table, plan, plan.top_level))).effects
        truth = sum(share * self._last_effect(count) for count, share in VISITS_ATTENDED.items())
        found, tests = {"last visit": effects.contrasts[CONTRAST]}, {}
        if subgroup := effects.subgroups.get("group"):
            found["in a subgroup"] = subgroup.levels["1"].contrasts[CONTRAST]
            tests["interaction"] = subgroup.interaction[CONTRAST].p
        intervals = {
            name: Interval(each.estimate, each.ci_low, each.ci_high, truth)
            for name, each in found.items()
            if each.estimate is not None
        }
        return intervals | {name: Verdict(p <= 0.05, 0.05) for name, p in tests.items() if p is not None}

    def _last_effect(self, attended: int) -> float:
        """Among the treated who attend this many visits. The control arm's mean is the same at every visit."""
        if attended == VISITS:
            return EFFECTS[-1]
        slopes = np.linalg.solve(COVARIANCE[:attended, :attended], COVARIANCE[:attended, -1])
        return {
            "mar": EFFECTS[-1],
            "jump_to_reference": 0,
            "copy_reference": slopes @ EFFECTS[:attended],
            "copy_increments": EFFECTS[attended - 1],
            "last_mean": EFFECTS[attended - 1],
        }[self.assumption]

    def _trial(self, rng: np.random.Generator) -> dict[str, Floats]:
        arm = np.repeat([0, 1], PER_ARM * (1 + self.subgroups))
        n = len(arm)
        x, group = rng.normal(size=n), rng.integers(2, size=n)
        y = 0.5 * x[:, None] + arm[:, None] * EFFECTS + rng.normal(size=(n, VISITS)) @ np.linalg.cholesky(COVARIANCE).T
        if self.assumption == "mar":
            leaves = rng.random(y.shape) < expit(-2.2 - 0.6 * y)
            seen = leaves.cumsum(axis=1) == leaves
        else:
            seen = np.arange(VISITS) < rng.choice([*VISITS_ATTENDED], n, p=[*VISITS_ATTENDED.values()])[:, None]
        who, visit = np.nonzero(seen)
        return {"id": who, "visit": visit, "y": y[seen], "x": x[who], "arm": arm[who], "group": group[who]}


def dropout_settings() -> Iterator[DropoutSetting]:
    yield from (DropoutSetting("conditional_mean", assumption) for assumption in ASSUMPTIONS)
    yield from (DropoutSetting("impute", assumption) for assumption in ("mar", "jump_to_reference"))
    yield from (DropoutSetting(method, subgroups=True) for method in ("conditional_mean", "impute"))
