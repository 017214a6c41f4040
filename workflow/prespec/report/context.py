"""All that a section may draw on, and the labels and notes that sections share."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property

from prespec.families.responses import COUNT
from prespec.files import Record
from prespec.plan.migrations import stored_analysis, stored_plan
from prespec.plan.schema.model import Shape, parts
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.variables import Variable
from prespec.plan.terms import column_names
from prespec.plan.traits import has_inference
from prespec.plan.wording import STATUSES
from prespec.register.entries import Entry
from prespec.report import numbers
from prespec.report.blocks import Paragraph
from prespec.report.rewording import beside_registered, relabelled
from prespec.report.words import RISK_RATIO, Scale, capitalised, listed
from prespec.results.analysis import AnalysisResult
from prespec.results.base import Failure
from prespec.results.migrations import migrated
from prespec.results.results import Results
from prespec.settings import Settings


@dataclass(frozen=True)
class AnalysisReport:
    """One analysis: what was planned and what came of it. In the plan document `results` is empty."""

    key: str  # in results.analyses; put it in the keys of this analysis's tables and figures
    spec: Analysis
    raw: Record
    binary_outcome: bool = False

    @cached_property
    def result(self) -> AnalysisResult | None:
        """None where the analysis failed, and in the plan document."""
        return AnalysisResult.model_validate(self.raw) if self.raw and not self.failure else None

    @property
    def fitted(self) -> AnalysisResult:
        assert self.result
        return self.result

    @property
    def failure(self) -> Failure | None:
        return Failure.model_validate(self.raw["failure"]) if "failure" in self.raw else None

    @property
    def is_original(self) -> bool:
        """Whether this is the registered form of an analysis that was amended after the lock."""
        return "original_of" in self.raw

    @property
    def name(self) -> str:
        """For the middle of a sentence or a title: "primary analysis", "sensitivity analysis ‘unadjusted’"."""
        name = f"{self.spec.role} analysis" + ("" if self.spec.role == "primary" else f" ‘{self.spec.id}’")
        return f"{name} as registered" if self.is_original else name

    @property
    def title(self) -> str:
        return capitalised(self.name)

    @property
    def status(self) -> str:
        """In words: "pre-specified", "post hoc", ..."""
        return STATUSES.get(self.raw.get("status", ""), "planned")

    @property
    def scale(self) -> Scale:
        model = self.spec.model
        if model.response is COUNT and self.binary_outcome and not model.time:
            return RISK_RATIO
        return Scale(model.type.words.effect, model.type.words.coefficient, model.type.estimates_ratios)

    @property
    def level(self) -> str:
        """The intervals' coverage: "95%"."""
        return numbers.level(self.spec.inference.level)

    @property
    def size(self) -> str:
        """Such as "n = 189, 59 events"."""
        events = self.raw.get("events")
        rows = f"n = {numbers.count(self.raw.get('n'))}"
        return rows if events is None else f"{rows}, {numbers.counted(events, 'event')}"

    @property
    def terms(self) -> tuple[str, ...]:
        """The final model's terms."""
        planned = self.raw.get("terms", self.spec.model.all_terms)
        fitted = [term for term in planned if term in self.raw.get("design", {}).get("terms", planned)]
        return tuple((self.raw.get("selection") or {}).get("selected", fitted))

    @property
    def is_imputed(self) -> bool:
        return self.spec.missing.method == "impute"

    @property
    def is_exploratory(self) -> bool:
        """Whether the rows that gave the estimates also chose the terms."""
        return bool(self.spec.selection and not self.spec.selection.holdout)

    @property
    def cautions(self) -> list[Record]:
        """The checks that raised one: of the rows, the fit and its validation."""
        validation = self.raw.get("validation") or {}
        holders = [self.raw, self.raw.get("diagnostics", {})]
        holders += [validation.get(scheme, {}) for scheme in ("apparent", "split")]
        holders += validation.get("external", {}).values()
        return [check for holder in holders for check in holder.get("checks", ()) if check["outcome"] == "caution"]

    @property
    def used_firth(self) -> bool:
        return bool((self.raw.get("fit") or {}).get("firth"))

    @property
    def regression(self) -> str:
        """Such as "penalised logistic regression"."""
        if self.spec.averaging:
            return f"weighted average of {numbers.counted(len(self.spec.averaging.candidates), 'model')}"
        kind = "Firth-penalised " if self.used_firth else "penalised " if self.spec.penalty else ""
        return ("shrunken " if self.spec.shrinkage else "") + kind + self.spec.model.type.words.regression

    @property
    def plain_intervals(self) -> str:
        model, coefficients = self.spec.model, self.raw.get("coefficients", {}).values()
        has_df = any(each.get("df") is not None for each in coefficients)
        uses_t = has_df or model.type.least_squares or model.cluster_errors == "cr2" or self.is_imputed
        return f"{self.level} {'t-based' if uses_t else 'Wald'} confidence intervals"

    @property
    def interval_method(self) -> str:
        """Of the coefficients: "95% Wald confidence intervals"."""
        model = self.spec.model
        if self.used_firth:
            return f"{self.level} profile penalised-likelihood confidence intervals"
        method = self.plain_intervals
        if model.is_robust or self.raw.get("fit", {}).get("standard_errors") == "robust":
            method += f" from {'cluster-robust' if model.cluster else 'robust'} standard errors"
        return f"{method}, pooled by Rubin’s rules" if self.is_imputed else method


@dataclass(frozen=True)
class Report:
    raw: Record
    entries: Sequence[Entry] = ()  # the register's
    conclusions: str | None = None
    settings: Settings = field(default_factory=Settings)

    @cached_property
    def results(self) -> Results:
        return Results.model_validate(migrated(deepcopy(self.raw)))

    @property
    def fitted(self) -> list[AnalysisReport]:
        """The analyses that gave an estimate."""
        return [analysis for analysis in self.analyses if analysis.result]

    @property
    def primaries(self) -> list[AnalysisReport]:
        return [each for each in self.analyses if each.spec.role == "primary" and not each.is_original]

    def base_of(self, analysis: AnalysisReport) -> AnalysisReport:
        """The main analysis of this one's endpoint."""
        return self.primary

    @property
    def noun(self) -> str:
        return "participants"

    def people(self, count: int) -> str:
        return numbers.counted(count, "participant")

    def statement(self, analysis: AnalysisReport) -> Paragraph:
        """The analysis's set, model and status, which stand once under its heading."""
        return Paragraph(self.note(analysis))

    @cached_property
    def plan(self) -> Plan:
        return stored_plan(self.raw["plan"]["resolved"])

    @cached_property
    def analyses(self) -> tuple[AnalysisReport, ...]:
        """The plan's analyses in order, then the registered forms of any amended after the lock."""
        found = self.raw.get("analyses") or {}
        planned = {spec.id: self._reported(spec.id, spec, found.get(spec.id, {})) for spec in self.plan.analyses}
        originals = (
            self._reported(key, stored_analysis(results["plan"]), results)
            for key, results in found.items()
            if key not in planned
        )
        return (*planned.values(), *originals)

    def _reported(self, key: str, spec: Analysis, results: Record) -> AnalysisReport:
        outcome = self.variable(spec.model.outcome or "")
        return AnalysisReport(key, spec, results, bool(outcome and outcome.type == "binary"))

    @property
    def primary(self) -> AnalysisReport:
        return self.analyses[0]

    def having(self, key: str) -> list[AnalysisReport]:
        """The analyses whose results hold this key, such as "selection"."""
        return [analysis for analysis in self.analyses if analysis.raw.get(key)]

    def with_role(self, *roles: str) -> list[AnalysisReport]:
        """The analyses that were run, failed ones included, in the order of these roles."""
        return [each for role in roles for each in self.analyses if each.raw and each.spec.role == role]

    @property
    def status(self) -> str:
        """As results.json spells it."""
        return str(self.raw["status"])

    def status_of(self, section: str) -> str:
        """In words, of a plan-wide section: multiplicity, sample_size, simulation or diagram."""
        if section in self.raw["history"].get("post_hoc_sections", ()):
            return STATUSES["post_hoc"]
        return STATUSES["prespecified" if self.status == "amended" else self.status]

    def variable(self, name: str) -> Variable | None:
        """None for component scores and noise probes."""
        return self.variables.get(name)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return self.plan.variables_of(self.plan.development) if self.plan.development else self.plan.variables

    def label(self, name: str, unit: bool = False) -> str:
        """Of a variable: "Age", or with its unit "Age (years)"."""
        variable = self.variable(name)
        label = (variable and variable.label) or name
        return f"{label} ({variable.unit})" if unit and variable and variable.unit else label

    def time(self, analysis: AnalysisReport, value: float | None) -> str:
        """In the unit of the analysis's follow-up: "5 years", or with none "time 5"."""
        follow_up, stated = self.variable(analysis.spec.model.time or ""), numbers.stated(value)
        if not follow_up or not follow_up.unit:
            return f"time {stated}"
        return f"{stated} {_one(follow_up.unit) if value == 1 else follow_up.unit}"

    def term(self, term: str) -> str:
        """Such as "Age × Smoking"."""
        return " × ".join(self.label(name) for name in parts(term))

    def terms(self, terms: Sequence[str], empty: str = "none") -> str:
        """Such as "Age, Race and Age × Smoking"."""
        return listed(map(self.term, terms)) or empty

    def coefficient(self, name: str, analysis: AnalysisReport | None = None) -> str:
        """Such as "Race: black vs white" or "Age, per year". The analysis tells which variables are curves."""
        if name == "intercept":
            return "Intercept"
        # A level's label may itself hold a colon.
        columns = re.findall(r"[^:\[]+(?:\[.*?\](?=:|$))?", name)
        return " × ".join(self._column(column, analysis or self.primary) for column in columns)

    def _column(self, column: str, analysis: AnalysisReport) -> str:
        name = re.split(r"[\['^]", column)[0]
        variable, label, suffix = self.variable(name), self.label(name), column[len(name) :]
        if suffix.startswith("["):
            empty = analysis.raw.get("empty_levels", {}).get(name, ())
            held = [level for level in (variable.labels if variable else ()) if level not in empty]
            return f"{label}: {suffix[1:-1]}" + (f" vs {held[0]}" if held else "")
        if suffix:
            return f"{label}, power {suffix[1:]}" if suffix[0] == "^" else f"{label}, spline term {len(suffix) + 1}"
        if variable and variable.type == "binary":
            return f"{label}: {variable.labels[1]} vs {variable.labels[0]}"
        if len(column_names(name, variable, analysis.spec.model.shape.get(name))) > 1:
            return f"{label}, linear term"
        return f"{label}, per {_one(variable.unit)}" if variable and variable.unit else f"{label}, per unit"

    def population(self, analysis: AnalysisReport) -> str:
        """Who is analysed, in the plan's words."""
        return "; ".join(beside_registered(self.raw, each) for each in analysis.spec.population) or "all rows"

    def model(self, analysis: AnalysisReport) -> str:
        """Such as "logistic regression of Low birth weight on Smoking, Age and Race"."""
        model, terms = analysis.spec.model, analysis.terms
        text = analysis.regression
        text += f" of {self.label(model.outcome, unit=True)}" if model.outcome else ""
        if terms:
            named = (self.term(term) + _shape_words(model.shape.get(term)) for term in terms)
            text += f" on {listed(named) if len(terms) <= 8 else numbers.counted(len(terms), 'term')}"
        return text + (f", stratified by {self.terms(model.strata)}" if model.strata else "")

    def note(self, analysis: AnalysisReport, intervals: str | bool = True, model: str | bool = True) -> str:
        """The note that lets a table or figure stand alone.

        `intervals` is True for the coefficients' method, False for none, or your own: "95% bootstrap intervals".
        `model` is likewise.
        """
        missing = "missing values imputed" if analysis.is_imputed else "complete cases"
        size = f"; {analysis.size}" if analysis.raw.get("n") is not None else ""
        notes = [f"{analysis.title}, {analysis.status}.", f"Population: {self.population(analysis)} ({missing}{size})."]
        if model:
            notes.append(f"Model: {self.model(analysis) if model is True else model}.")
        if intervals is True and not has_inference(analysis.spec):
            intervals = False
        if intervals:
            notes.append(f"{capitalised(analysis.interval_method if intervals is True else intervals)}.")
        if model and analysis.is_exploratory:
            ignored = ", which intervals and p-values do not allow for" if intervals else ""
            notes.append(f"Exploratory: these rows also chose the terms{ignored}.")
        return " ".join([*notes, relabelled(self.raw, analysis.spec.variables_used())]).strip()


def _shape_words(shape: Shape | None) -> str:
    return "" if not shape else " (spline)" if shape.spline else f" (polynomial of degree {shape.degree})"


def _one(unit: str) -> str:
    """What follows "per": units of time and the like are declared in the plural."""
    plurals = ("years", "months", "weeks", "days", "hours", "minutes", "grams", "pounds", "points", "visits", "nodes")
    return unit[:-1] if unit in plurals else unit
