"""The imputation model that an analysis implies: it must hold at least all that the analysis will look for."""

from collections.abc import Mapping, Sequence

import numpy as np

from prespec.data.analysis_data import AnalysisData, Index
from prespec.data.evaluate import Series, evaluate
from prespec.families import negative_binomial, usual_family
from prespec.families.responses import BINARY, CONTINUOUS, COUNT
from prespec.imputation.conditional import Limits
from prespec.imputation.departures import Departures
from prespec.imputation.events import cumulative_hazards, event_models
from prespec.imputation.layout import ImputationLayout
from prespec.imputation.modifiers import (
    implied_periods,
    implied_products,
    implied_strata,
    products_of_counts,
    products_of_parts,
)
from prespec.plan.imputation import analysed_variables, imputation_variables, imputed_sources, modelled_variables
from prespec.plan.schema.model import Model, parts
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Level, Variable

COUNT_FAMILY = negative_binomial.MODEL_TYPE.name  # by which counts are imputed, however they are analysed
MAX_LEVELS = 10
MAX_STRATA = 100  # beyond this, as with matched sets, an indicator of each would only add noise


class Specification:
    """The joint model is a product: the predictors, the outcome given them, then each auxiliary variable in turn.

    Where the outcome is derived from variables that are held, such as a score that is then cut, they stand for it.
    """

    def __init__(self, analysis: Analysis, variables: Mapping[str, Variable], rows: AnalysisData) -> None:
        model, complete = analysis.model, {name for name in rows.position if not np.isnan(rows[name]).any()}
        held = imputation_variables(analysis, variables, complete)
        self.analysis, self.original = analysis, rows
        self.cluster = rows.groups([model.grouping]) if model.grouping else None
        self.outcome_model = _outcome_model(model, rows)
        # Counts grow as a product of their predictors and person-time, which a linear regression would flatten.
        self.has_counts = model.response is COUNT and model.outcome not in rows.labels
        self.incomplete = np.flatnonzero(~rows.complete(analysed_variables(analysis)))
        codes = {name: rows.groups([name]) for name in model.strata if name not in held}
        self.strata_left_out = [name for name, code in codes.items() if code.max() >= MAX_STRATA]
        strata = {f"(stratum {name})": code for name, code in codes.items() if 0 < code.max() < MAX_STRATA}
        adds_terms = analysis.missing.predictors != "matching" and len(self.incomplete)
        self.baselines = implied_strata(analysis, rows) if adds_terms else {}
        self.periods = implied_periods(analysis, rows, self.baselines)
        stratified = [name for name, is_held in self.baselines.items() if is_held]
        by_period, followed = event_models(analysis, rows, stratified, self.periods)
        # Cause-specific hazards would flatten Fine and Gray's slopes, so they weigh only what lacks its baselines.
        usual, columns = event_models(analysis, rows, stratified, {} if model.type.subdistribution else self.periods)
        self._events, followed = usual | by_period, followed | columns
        run, at_entry = cumulative_hazards(model, rows)
        logged = {f"(log {name})": np.log(values + 1 / len(rows)) for name, values in run.items()}
        hazard, self._log_hazards = run | logged, list(logged)
        self._hazards = list(hazard)

        sources = {name: imputed_sources(name, held, variables) for name in held}
        lacking = {source for name in self.baselines.keys() - stratified for source in sources.get(name, ())}
        self._events_for = {name: list(by_period if name in lacking else usual) for name in held}
        events = (model.outcome, model.competing)
        of_outcome = {source for name in (*events, model.time) if name in held for source in sources[name]}
        explanatory = [name for name in analysed_variables(analysis) if name not in events]
        given = {*strata, *at_entry, *(source for name in explanatory for source in sources[name])}
        others = [name for name in held if name in sources[name] and name not in given]
        self.outcomes = [name for name in others if name in of_outcome]
        self.auxiliaries = [name for name in others if name not in of_outcome and _is_modelled(name, rows)]
        given.update(name for name in others if name not in (*self.outcomes, *self.auxiliaries))
        self._given = given

        # The likelihood of counts takes person-time as given, so what it says of a predictor has to enter as a term.
        offsets = {model.time: 0.0} if model.time in modelled_variables(analysis) else {}
        offsets |= _log_offsets(others if self.has_counts else self.auxiliaries, variables, rows)
        # An auxiliary variable may follow a skewed predictor's logarithm, though the outcome's model does not.
        weighed = [name for name in held if name in given - complete and self.auxiliaries]
        skewed = _log_offsets(weighed, variables, rows) if analysis.missing.predictors != "matching" else {}
        self._for_auxiliaries = [term for term in _logarithms(skewed) if term not in _logarithms(offsets)]
        formulas = _logarithms(skewed | offsets)
        scope = {name: Series(rows[name]) for name in skewed | offsets}
        transformed = {name: evaluate(formula, scope, len(rows)).values for name, formula in formulas.items()}
        self.rows = rows.replace(strata | at_entry | hazard | followed | transformed)
        added = {name: _factor(code.max() + 1) for name, code in strata.items()}
        added |= _computed(formulas)
        stated = [*explanatory, *products(analysis)]
        self.implied = implied_products(analysis, variables, rows, stated) if adds_terms else {}
        self._products = [*products(analysis), *(term for term, is_held in self.implied.items() if is_held)]
        self.layout = ImputationLayout(
            [*held, *strata, *at_entry, *hazard, *formulas], self._products, {**variables, **added}, model.shape
        )
        self.derived = [name for name in self.layout.derived if name in held]  # by the plan
        self._in_baseline = [*strata, *at_entry]
        # In an exponent, a term that has a logarithm to stand for it would extrapolate wildly.
        self._not_terms = set(offsets).difference(model.all_terms)
        self.departures: dict[str, list[str]] = {}  # by variable, the further terms of its own model
        if adds_terms:
            self._add_departures(held)

    def _add_departures(self, held: Sequence[str]) -> None:
        layout, gaps = self.layout, [name for name in self.layout.direct if np.isnan(self.rows[name]).any()]
        # Without auxiliary variables, the outcome's model is the plan's own.
        used = {name: self.other_columns(name) for name in gaps if self.auxiliaries or name not in self.outcomes}
        weighed = [name for name in gaps if self.responses(name)]
        used |= {name: self.prior_columns(name) for name in weighed}
        used |= {name: self.response_columns(name) for name in self.auxiliaries if weighed}
        # A count's logarithmic link would always look like a curve.
        used = {name: columns for name, columns in used.items() if name in self._given or not self.is_count(name)}
        search = Departures(self.analysis.model, layout.design, self.rows, held)
        found = {name: search.needed(name, columns[1:] - 1) for name, columns in used.items()}
        if (outcome := str(self.outcome_model.outcome)) in found:
            found[outcome] += search.by_arm(
                outcome, layout.design.positions(self._terms(self._given)), self.auxiliaries
            )
        for name, terms in self._products_within_outcome().items():
            found[name] = [*found.get(name, ()), *terms]
        self.departures = {name: list(dict.fromkeys(terms)) for name, terms in found.items() if terms}
        if further := self._further_terms:
            formulas = {term: search.formulas[term] for term in further if term in search.formulas}
            self.rows = self.rows.replace({term: search.square(term) for term in formulas})
            self.layout = ImputationLayout(
                [*layout.sources, *formulas],
                [*self._products, *(term for term in further if term not in formulas)],
                {**layout.variables, **_computed(formulas)},
                self.analysis.model.shape,
            )

    def _products_within_outcome(self) -> dict[str, list[str]]:
        model, outcome, rows = self.analysis.model, str(self.outcome_model.outcome), self.rows
        design = self.layout.design.subset(self._terms(self._given))
        if model.response.is_censored or not design.names:
            return {}
        if outcome in rows.labels:
            return products_of_parts(self.outcomes, design, rows)
        if self.has_counts and np.isnan(rows[outcome]).any() and not self.count_responses(outcome):
            counts = _log_offsets([*filter(self.is_count, self.auxiliaries)], self.layout.variables, rows)
            return {outcome: products_of_counts(outcome, list(_logarithms(counts)), design, rows)}
        return {}

    @property
    def _further_terms(self) -> list[str]:
        return list(dict.fromkeys(term for terms in self.departures.values() for term in terms))

    def is_bent(self, name: str) -> bool:
        """Whether the variable enters the model through a product, a curve or a function of it."""
        terms = set(self.layout.dependents(name).design.terms).intersection(self._terms(self._given))
        return any(term != name or term in self.analysis.model.shape for term in terms)

    def responses(self, name: str) -> list[str]:
        """The variables whose likelihoods weigh this one's candidates; none where a regression on them will do."""
        is_asked = self.analysis.missing.predictors != "matching"
        if not (name in self._given and self.outcomes and (is_asked or self.has_counts or self.is_bent(name))):
            return []
        return [*(self._events_for.get(name) or self.outcomes), *self.auxiliaries]

    def count_responses(self, name: str) -> list[str]:
        """The same for a count outcome. Counts and levels serve well as its predictors; measurements do not."""
        has_measurement = any(self.layout.variables[each].type == "continuous" for each in self.auxiliaries)
        return self.auxiliaries if has_measurement and name == self.outcome_model.outcome else []

    def limits(self, name: str) -> Limits | None:
        """How far a measurement may pass its observed extremes. What is derived from it may have no value there."""
        variable = self.layout.variables[name]
        if variable.type != "continuous" or set(self.layout.dependents(name).derived).intersection(self.derived):
            return None
        return variable.range or (-np.inf, np.inf)

    def prior_columns(self, name: str) -> Index:
        """Those that predict a variable's candidates, before they are weighed."""
        terms = [*self._terms(self._given), *self.departures.get(name, ())]
        return np.intersect1d(self._columns(terms), self.layout.dependents(name).others)

    def response_model(self, name: str) -> Model | None:
        """The kind of regression of an outcome or an auxiliary variable. None stands for the multinomial."""
        if name in self._events:
            return self._events[name]
        if name == self.outcome_model.outcome:
            return self.outcome_model
        if name in self.rows.labels:
            return None
        return Model(family=COUNT_FAMILY if self.is_count(name) else usual_family(CONTINUOUS), outcome=name)

    def is_count(self, name: str) -> bool:
        """Whether an outcome or an auxiliary variable is modelled as a count."""
        return self.has_counts and (name == self.outcome_model.outcome or self.layout.variables[name].type == "count")

    def response_columns(self, name: str) -> Index:
        """The terms of the predictors and of the responses before this one."""
        if name in (self.outcome_model.outcome, *self._events):
            return self._columns(self._terms(self._given.difference(self._in_baseline)))
        order = [*self.outcomes, *self._hazards, *self.auxiliaries]
        known = self._given.union(order[: order.index(name)])
        model = self.response_model(name)
        raw = sorted(self._not_terms & known) if model and model.response is CONTINUOUS else []
        logarithms = self._for_auxiliaries if name in self.auxiliaries else []
        return self._columns(
            [*self._terms(known), *raw, *logarithms, *self._decided(self.departures.get(name, ()), known)]
        )

    def other_columns(self, name: str) -> Index:
        """Those from which a variable is imputed by a plain regression. They have the hazard as mice has it."""
        unused = [term for term in self._further_terms if term not in self.departures.get(name, ())]
        return np.setdiff1d(self.layout.dependents(name).others, self.layout.columns([*unused, *self._log_hazards]))

    def count_columns(self, name: str) -> Index:
        """Those from which a missing count is drawn."""
        return self._columns([*self._terms(set(self.layout.direct) - {name}), *self.departures.get(name, ())])

    def _terms(self, known: set[str]) -> list[str]:
        """Those that these directly imputed variables decide."""
        unused = {*self._not_terms, *self._for_auxiliaries, *self._further_terms}
        return self._decided([term for term in self.layout.design.terms if term not in unused], known)

    def _decided(self, terms: Sequence[str], known: set[str]) -> list[str]:
        return [term for term in terms if all(self.layout.sources[part] <= known for part in parts(term))]

    def _columns(self, terms: list[str]) -> Index:
        return np.append(0, self.layout.columns(terms))


def _is_modelled(auxiliary: str, rows: AnalysisData) -> bool:
    """One that is constant, or has as many levels as a site has, is taken as given, like a predictor."""
    seen = rows[auxiliary][~np.isnan(rows[auxiliary])]
    return len(rows.labels.get(auxiliary, ())) <= MAX_LEVELS and bool((seen != seen[:1]).any())


def _log_offsets(names: list[str], variables: Mapping[str, Variable], rows: AnalysisData) -> dict[str, float]:
    """A count or a skewed measurement seldom acts in a straight line, so log(that + offset) is a term."""
    offsets = {}
    for name in names:
        seen = rows[name][~np.isnan(rows[name])]
        if name in rows.labels or len(np.unique(seen)) < 3 or seen.min() < 0:
            continue
        if variables[name].type == "count":
            offsets[name] = 1.0
        elif np.mean((seen - seen.mean()) ** 3) > seen.std() ** 3:
            offsets[name] = float(seen.mean() / 4)
    return offsets


def _logarithms(offsets: Mapping[str, float]) -> dict[str, str]:
    """Terms and their formulas. The inverse bends a logarithm near zero, and leaves it straight far from it."""
    logs = {f"(log {name})": f"log({name} + {offset})" for name, offset in offsets.items()}
    return logs | {f"(inverse {name})": f"1 / ({name} + {offset})" for name, offset in offsets.items() if offset}


def products(analysis: Analysis) -> list[str]:
    """The model's, and those of the exposure with each subgroup variable, which its tests of interaction add."""
    subgroups = analysis.effects.subgroups if analysis.effects else ()
    terms = [*analysis.model.terms, *(f"{analysis.model.exposure}:{name}" for name in subgroups)]
    return list({frozenset(parts(term)): term for term in reversed(terms) if ":" in term}.values())[::-1]


def _outcome_model(model: Model, rows: AnalysisData) -> Model:
    """A Poisson model may serve, with robust errors, for outcomes whose own spread an imputation has to get right."""
    if model.response is not COUNT:
        return model
    of_binary = usual_family(COUNT if model.time else BINARY)
    return model.replace(family=of_binary if model.outcome in rows.labels else COUNT_FAMILY)


def _computed(formulas: Mapping[str, str]) -> dict[str, Variable]:
    return {name: Variable.model_validate({"type": "continuous", "from": text}) for name, text in formulas.items()}


def _factor(count: int) -> Variable:
    return Variable(type="categorical", levels=tuple(Level(value=str(at), label=str(at)) for at in range(count)))
