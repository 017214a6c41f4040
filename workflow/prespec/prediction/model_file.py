"""The format of model.json: a model as plain data. A file of any earlier version must stay readable."""

import json
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from prespec.disclosure.private import private_folder
from prespec.errors import Refusal
from prespec.families import FAMILIES
from prespec.families.responses import ResponseType
from prespec.files import Record, content_hash
from prespec.plan.schema.base import PlanSection
from prespec.plan.schema.model import FamilyName, Shape
from prespec.plan.schema.variables import Filter, Variable

FORMAT = 2
MAX_BYTES = 200_000_000


class Equation(PlanSection):
    candidate: str | None  # its name in an average
    weight: float
    terms: tuple[str, ...]
    shape: dict[str, Shape]  # with the knots themselves
    intercept: float  # for a Cox model, minus the mean of the other terms in the development rows
    cut_points: dict[str, float]
    coefficients: dict[str, float]


class ScoreDefinition(PlanSection):
    """A score is the sum, over its variables, of weight * (value - mean) / sd."""

    variables: tuple[str, ...]
    means: tuple[float, ...]
    sds: tuple[float, ...]
    weights: dict[str, tuple[float, ...]]


class Survival(PlanSection):
    time: float
    survival: float


class StratumBaseline(PlanSection):
    """For a row whose linear predictor is 0."""

    stratum: dict[str, str]
    times: tuple[float, ...]
    cumulative_hazard: tuple[float, ...]
    follow_up: float  # the latest time for which risk can be given
    survival: tuple[Survival, ...]  # at the horizon and a few round times, for people to read


class ModelFile(PlanSection):
    prespec_model: int = FORMAT
    exportable: Literal[True] = True
    plan: str
    analysis: str
    family: FamilyName
    outcome: str
    outcome_levels: tuple[str, ...]
    time: str | None
    strata: tuple[str, ...]
    horizon: float | None
    population: tuple[Filter, ...]  # for whom the model was developed
    id: str | None  # the heading of the column that identifies a subject
    missing: tuple[str, ...]
    variables: dict[str, Variable]  # the inputs, and any that they are derived from
    unseen_levels: dict[str, tuple[str, ...]]  # declared, but held by no development row
    components: tuple[ScoreDefinition, ...]
    equations: tuple[Equation, ...] = Field(min_length=1)
    baselines: tuple[StratumBaseline, ...]
    on_grid: bool = False  # the baselines are at round times, not at each event, and small strata have none

    @property
    def response(self) -> ResponseType:
        return FAMILIES[self.family].response

    @property
    def other_inputs(self) -> tuple[str, ...]:
        """What a prediction needs besides the predictors: the strata, and any person-time."""
        return (*self.strata, self.time) if self.time and not self.response.is_censored else self.strata

    def record(self) -> Record:
        content = self.model_dump(mode="json")
        return content | {"sha256": content_hash(content)}


def read_model(path: Path) -> ModelFile:
    """A published Cox model is completed from the private folder of its run, if that is still beside it."""
    published, path = _read_model(path), path.resolve()
    out = path.parent.parent if path.parent.name == "models" else path.parent
    if published.on_grid and out.name and (private := private_folder(out) / path.relative_to(out)).is_file():
        whole = _read_model(private)
        if whole.model_copy(update={"baselines": published.baselines, "on_grid": True}) == published:
            return whole
    return published


def _read_model(path: Path) -> ModelFile:
    content = _read_json(path)
    if not isinstance(content, dict) or type(content.get("prespec_model")) is not int:
        raise Refusal(f"{path} is not a prespec model. Give the model.json from a run's output folder.")
    if content["prespec_model"] > FORMAT:
        found = f"{path} is in model format {content['prespec_model']}"
        raise Refusal(f"{found}, and this prespec reads formats up to {FORMAT}. Upgrade prespec.")
    if content.get("exportable") is False:
        raise Refusal(f"{path} holds no model. {content.get('reason', '')}")
    advice = "Take a fresh copy from the run's output folder."
    try:
        if content.pop("sha256", None) != content_hash(content):
            raise Refusal(f"{path} has been edited or damaged: it no longer matches its checksum. {advice}")
        return ModelFile.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}. {advice}") from None
    except (ValueError, RecursionError):
        raise Refusal(f"{path} is damaged: it holds a value that no model has. {advice}") from None


def _read_json(path: Path) -> object:
    if not path.is_file():
        raise Refusal(f"There is no file {path}. Give the model.json from a run's output folder.")
    if path.stat().st_size > MAX_BYTES:
        raise Refusal(f"{path} is over {MAX_BYTES // 10**6} MB, so it is not a model. The model comes before the data.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise Refusal(
            f"{path} is not whole JSON, so it is damaged or not a model. Give a run's model.json, and then the data."
        ) from None
