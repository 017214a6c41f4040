"""The resolved plan: every analysis whole, with every default filled in."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from prespec.plan.schema.base import Identifier, Section
from prespec.plan.schema.data import DataSet
from prespec.plan.schema.diagram import Diagram
from prespec.plan.schema.effects import Effects, Estimand, Inference, Multiplicity
from prespec.plan.schema.missing import Missing
from prespec.plan.schema.model import Model
from prespec.plan.schema.prediction import Averaging, Components, Penalty, Shrinkage
from prespec.plan.schema.selection import Selection, Stability
from prespec.plan.schema.sensitivity import Sensitivity
from prespec.plan.schema.simulation import NullBenchmark, Simulation
from prespec.plan.schema.validation import SampleSize, Validation
from prespec.plan.schema.variables import Filter, Variable


class Method(Section):
    """Everything that decides an analysis's numbers. The top level of a plan states the primary analysis's."""

    population: tuple[Filter, ...] = ()
    """Filters, applied in order."""
    model: Model
    missing: Missing = Field(default_factory=Missing)
    selection: Selection | None = None
    penalty: Penalty | None = None
    shrinkage: Shrinkage | None = None
    components: dict[str, Components] = Field(default_factory=dict)
    averaging: Averaging | None = None
    effects: Effects | None = None
    inference: Inference = Field(default_factory=Inference)
    stability: Stability | None = None
    validation: Validation | None = None
    sensitivity: Sensitivity | None = None
    null_benchmark: NullBenchmark | None = None

    def sections(self) -> Iterator[Section]:
        stated = (*(getattr(self, key) for key in Method.model_fields), *self.components.values())
        return (section for section in stated if isinstance(section, Section))

    @property
    def scores(self) -> tuple[str, ...]:
        """The component scores that terms may name."""
        return tuple(score for name, components in self.components.items() for score in components.scores(name))

    def variables_used(self) -> tuple[str, ...]:
        """The declared variables that the analysis rows hold; those that only filter or derive are not among them."""
        named = (name for section in self.sections() for name in section.variables_used())
        return tuple(name for name in dict.fromkeys(named) if name not in self.scores)


class Analysis(Method):
    id: Identifier
    role: Literal["primary", "secondary", "sensitivity", "supplementary", "exploratory"]
    reason: str | None = None


class Study(Section):
    """What a plan states once, for all of its analyses."""

    prespec: int
    """The format version."""
    id: Identifier
    title: str
    intent: Literal["explanation", "prediction", "exploration"]
    seed: int = Field(1, ge=0, lt=2**53)
    authors: tuple[str, ...] = ()
    background: str | None = None
    objectives: str | None = None
    design: str | None = None
    prior_access: str | None = None
    """What the authors had seen of the data before registering."""
    estimand: Estimand | None = None
    data: dict[str, DataSet] = Field(default_factory=dict)
    variables: dict[str, Variable] = Field(default_factory=dict)
    diagram: Diagram | None = None
    multiplicity: Multiplicity | None = None
    sample_size: SampleSize | None = None
    simulation: Simulation | None = None


class Plan(Study):
    analyses: tuple[Analysis, ...]
    """The primary analysis, then its variations."""

    @property
    def primary(self) -> Analysis:
        return self.analyses[0]

    @property
    def development(self) -> str | None:
        """The name of the data set that models are fitted to; a plan that only simulates has none."""
        return next((name for name, data in self.data.items() if data.role == "development"), None)

    @property
    def external(self) -> tuple[str, ...]:
        return tuple(name for name, data in self.data.items() if data.role == "external")

    def analysis(self, id: str) -> Analysis:
        return next(analysis for analysis in self.analyses if analysis.id == id)

    def variables_of(self, data_set: str) -> dict[str, Variable]:
        return self.variables | self.data[data_set].variables
