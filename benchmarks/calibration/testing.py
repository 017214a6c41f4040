"""Testing strategies, equivalence and interim looks: the chance of any false claim. And sample sizes: their power."""

from dataclasses import dataclass
from functools import cached_property
from unittest.mock import patch

import numpy as np

from calibration.measure import Interval, Replicate, Verdict
from calibration.pipeline import checked_plan, context_of
from prespec.analysis.fit import fit_analysis
from prespec.analysis.sample_size import planned_size
from prespec.arrays import Floats
from prespec.effects.multiplicity.adjust import adjust
from prespec.files import Record
from prespec.plan.schema.multiplicity import PROCEDURES
from prespec.plan.schema.plan import Plan
from prespec.results.analysis import AnalysisResult
from prespec.results.diagnostics import Diagnostics
from prespec.results.history import TakenLook

NUMBER, BINARY = {"type": "continuous"}, {"type": "binary"}
DOSES = ("1", "2", "3")
TAKEN = (0.4, 0.7, 1.15)  # not as planned, and over-running
PLANNED_SIZE = 160


def _analysed(plan: Plan, columns: dict[str, Floats], looks: tuple[TakenLook, ...] = ()) -> AnalysisResult:
    with (
        patch("prespec.estimation.estimate.confirm", lambda fit: None),
        patch("prespec.analysis.fit.diagnose", lambda *_: Diagnostics(checks=())),
    ):
        fit = fit_analysis(context_of(plan, columns, 0).at_look(looks))
    return AnalysisResult.model_construct(**dict(fit), plan=plan.top_level)  # with no description of its rows


@dataclass(frozen=True)
class StrategySetting:
    """Three doses against a control. Only the first may work, which frees its alpha for the others."""

    method: str | None
    first_works: bool = False
    spending: str | None = None

    may_cover_more = False
    bias_limit = 0.3

    @property
    def name(self) -> str:
        truth = "one dose works" if self.first_works else "no dose works"
        return "; ".join(filter(None, ("testing", self.method, self.spending, truth)))

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(each for each in (self.method and "a testing strategy", self.spending and "interim looks") if each)

    @cached_property
    def plan(self) -> Plan | None:
        hypotheses: list[Record] = [{"id": dose, "contrast": [dose, "0"]} for dose in DOSES]
        if self.method and PROCEDURES[self.method].is_graph:
            hypotheses[0] |= {"weight": 0.6, "passes": {"2": 0.3, "3": 0.7}}
            hypotheses[1] |= {"weight": 0.4, "passes": {"1": 0.5, "3": 0.5}}
            hypotheses[2] |= {"passes": {"2": 1}}
        looks = self.spending and {"information": [1 / 3, 2 / 3, 1], "spending": self.spending}
        return checked_plan(
            {
                "variables": {"y": NUMBER, "x": NUMBER, "arm": {"type": "categorical", "levels": ["0", *DOSES]}},
                "model": {"family": "linear", "outcome": "y", "exposure": "arm", "terms": ["x"]},
                "effects": {},
                "inference": {"interim": looks},
                "multiplicity": self.method and {"method": self.method, "hypotheses": hypotheses},
            }
        )

    def replicate(self, rng: np.random.Generator) -> Replicate:
        shares, truths = (
            TAKEN if self.spending else (0.3,),
            dict(zip(DOSES, (2.0 * self.first_works, 0, 0), strict=True)),
        )
        size = round(PLANNED_SIZE * shares[-1])
        arm, x = np.resize([0, 0, 1, 2, 3], size), rng.normal(size=size)
        columns = {"arm": arm, "x": x, "y": x + truths["1"] * (arm == 1) + rng.normal(size=size)}
        wrong, covered, looks = False, [], ()
        for share in shares:
            looks += (TakenLook(information=share),)
            so_far = {name: column[: round(PLANNED_SIZE * share)] for name, column in columns.items()}
            result = _analysed(self.plan, so_far, looks)
            if self.plan.multiplicity:
                found = adjust(self.plan.multiplicity, {"primary": result}, "unregistered").hypotheses
                wrong |= any(found[dose].rejected for dose in DOSES if not truths[dose])
                covered += [(found[dose].simultaneous, truths[dose]) for dose in DOSES if found[dose].simultaneous]
            else:
                wrong |= result.effects.contrasts["3 - 0"].rejected
                covered.append((result.effects.contrasts["3 - 0"].repeated, 0))
        replicate: Replicate = {"any false rejection": Verdict(wrong, 0.05)}
        if covered:
            # They all cover the truth if their errors have 0 in common.
            low = max(each.ci_low - truth for each, truth in covered)
            high = min(each.ci_high - truth for each, truth in covered)
            replicate["all intervals together"] = Interval((low + high) / 2, low, high, 0.0)
        return replicate


@dataclass(frozen=True)
class TwoArmSetting:
    """A trial of the size that its plan finds. The share that succeed is judged as a coverage, so the power is 95%."""

    kind: str
    on_margin: bool = False
    """Whether the truth is moved to the upper margin, where every success is a false claim."""

    may_cover_more = False
    bias_limit = 0.3

    @property
    def name(self) -> str:
        return f"testing; {self.kind}; {self.groups[0]}"

    @property
    def groups(self) -> tuple[str, ...]:
        return ("equivalence",) if self.on_margin else ("a size for 95% power",)

    @cached_property
    def plan(self) -> Plan | None:
        family, size, inference = TRIALS[self.kind]
        model = {"family": family, "outcome": "y", "exposure": "arm", "terms": []}
        outcome = {"linear": NUMBER, "negative_binomial": {"type": "count"}}.get(family, BINARY)
        return checked_plan(
            {
                "variables": {"y": outcome, "arm": BINARY, "time": NUMBER},
                "model": model | ({"time": "time"} if family == "cox" else {}),
                "effects": {"method": "standardised"} if family == "logistic" else {},
                "inference": inference,
                "sample_size": size | {"power": 0.95},
            }
        )

    @cached_property
    def arm(self) -> Floats:
        size = planned_size(self.plan)
        return np.repeat([1, 0], [size.treated, size.per_arm])

    def replicate(self, rng: np.random.Generator) -> Replicate:
        columns = {"arm": self.arm, "time": np.ones(len(self.arm))} | self._outcomes(rng)
        contrast = _analysed(self.plan, columns).effects.contrasts["1 - 0"]
        succeeds = (contrast.against_margin or contrast).rejected
        if self.on_margin:
            return {"equivalence": Verdict(succeeds, 0.05)}
        return {"power": Interval(0.0, 0.0, 0.0, 0.0) if succeeds else Interval(0.0, 1.0, 1.0, 0.0)}

    def _outcomes(self, rng: np.random.Generator) -> dict[str, Floats]:
        stated, arm = self.plan.sample_size, self.arm
        moved = self.plan.top_level.inference.equivalence.margins[1] if self.on_margin else None
        if stated.sd:
            return {"y": rng.normal((moved or stated.difference) * arm, stated.sd)}
        if stated.risks:
            treated, control = stated.risks
            return {"y": rng.random(len(arm)) < np.where(arm, control + moved if moved else treated, control)}
        if stated.rates:
            frailty = rng.gamma(1 / stated.dispersion, stated.dispersion, len(arm))
            return {"y": rng.poisson(np.where(arm, *stated.rates) * stated.follow_up * frailty)}
        time = rng.exponential(stated.control_median / np.log(2) / stated.hazard_ratio**arm)
        end = stated.follow_up + rng.uniform(0, stated.accrual, len(arm))
        return {"y": time < end, "time": np.minimum(time, end)}


def _equivalence(measure: str, margin: float) -> Record:
    return {"equivalence": {"margins": [-margin, margin], "measure": measure, "contrast": ["1", "0"]}}


_MARGIN = {"value": 0.15, "measure": "risk_difference", "contrast": ["1", "0"]}
TRIALS: dict[str, tuple[str, Record, Record]] = {
    "means": ("linear", {"difference": 1, "sd": 1, "ratio": 2}, {}),
    "equivalent means": ("linear", {"difference": 0.2, "sd": 1}, _equivalence("mean_difference", 1)),
    "risks": ("logistic", {"risks": [0.2, 0.4]}, {}),
    "non-inferior risks": ("logistic", {"risks": [0.3, 0.3], "ratio": 2}, {"sides": "less", "margin": _MARGIN}),
    "equivalent risks": ("logistic", {"risks": [0.3, 0.3]}, _equivalence("risk_difference", 0.15)),
    "rates": ("negative_binomial", {"rates": [0.8, 1.2], "follow_up": 2, "dispersion": 0.5}, {}),
    "hazards": ("cox", {"hazard_ratio": 0.65, "control_median": 12, "accrual": 18, "follow_up": 12}, {}),
}


def strategy_settings() -> list[StrategySetting | TwoArmSetting]:
    return [
        *(StrategySetting(method, first_works) for method in PROCEDURES for first_works in (False, True)),
        *(StrategySetting(None, spending=spending) for spending in ("obrien_fleming", "pocock")),
        StrategySetting("graphical", True, "obrien_fleming"),
        StrategySetting("holm", False, "pocock"),
        *map(TwoArmSetting, TRIALS),
        *(
            TwoArmSetting(kind, on_margin=True)
            for kind, (*_, inference) in TRIALS.items()
            if "equivalence" in inference
        ),
    ]
