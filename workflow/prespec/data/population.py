"""Which rows an analysis uses."""

from collections.abc import Iterator

import numpy as np

from prespec.data.column import Column
from prespec.data.derive import derive
from prespec.data.evaluate import Series, evaluate
from prespec.data.rows import Floats, Mask, Rows
from prespec.data.table import Table
from prespec.data.wording import counted
from prespec.plan.expressions import names
from prespec.plan.needs import filters, imputes, row_variables, with_sources
from prespec.plan.passive import composite_parts, imputable_parts
from prespec.plan.schema.missing import bearing_variables, imputation_variables
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.variables import Filter
from prespec.plan.wording import quoted

ROUNDING = np.finfo(float).eps ** 0.5  # the tolerance of coxph's timefix
UNEVEN = 12.0  # a chi-squared statistic on 1 degree of freedom, which chance passes once in 2,000


def analysis_rows(table: Table, plan: Plan, analysis: Analysis) -> Rows:
    at, usable = np.flatnonzero(analysed(table, plan, analysis)), usable_columns(table, plan, analysis)
    held, variables = row_variables(plan, analysis, table.name), plan.variables_of(table.name)
    values = np.empty((len(held), len(at)))
    labels = {name: table.labels[name] for name in held if name in table.labels}
    for name, column in zip(held, values, strict=True):
        column[:] = usable[name][at]
        if variables[name].type == "text":
            present = ~np.isnan(column)
            seen, column[present] = np.unique(column[present], return_inverse=True)
            labels[name] = tuple(labels[name][int(code)] for code in seen)
        elif name == analysis.model.time and analysis.model.family == "cox":
            column[:] = _merge_near_ties(column, analysis)
    return Rows(values, {name: position for position, name in enumerate(held)}, labels, np.ones(len(at)))


def _merge_near_ties(time: Floats, analysis: Analysis) -> Floats:
    """A derived time, such as end - start, can differ in its last bits from an equal one, or from a horizon."""
    if not len(time):
        return time
    distinct, which = np.unique(time, return_inverse=True)
    tolerance = ROUNDING * distinct.mean()
    for section in (analysis.validation, analysis.effects):
        if section and section.horizon:
            distinct[np.abs(distinct - section.horizon) <= tolerance] = section.horizon
    apart = np.diff(distinct, prepend=-np.inf) > tolerance
    return distinct[apart][apart.cumsum() - 1][which]


def analysed(table: Table, plan: Plan, analysis: Analysis) -> Mask:
    """The table's rows that `analysis_rows` holds."""
    kept, usable = population(table, plan, analysis), usable_columns(table, plan, analysis)
    for name in required_variables(plan, analysis, table.name):
        kept &= ~np.isnan(usable[name])
    return kept


def usable_columns(table: Table, plan: Plan, analysis: Analysis) -> dict[str, Floats]:
    """The table's, but a composite that is unknown in any row counts as missing wherever one of its parts is.

    Of the rows that lack `infarct`, `died or infarct` is known only in those who died, so to keep them raises the risk.
    """
    columns = dict(table.columns)
    for name, parts in _incomplete_composites(table, plan, analysis).items():
        if not _uneven_part(table, plan, analysis, name):
            lacking = np.isnan([table.columns[part] for part in parts]).any(axis=0)
            columns[name] = np.where(lacking, np.nan, columns[name])
    return columns


def _incomplete_composites(table: Table, plan: Plan, analysis: Analysis) -> dict[str, tuple[str, ...]]:
    """The outcome, and any that are imputed whole, with their parts. A regression bears selection on a covariate."""
    variables = plan.variables_of(table.name)
    held = imputation_variables(analysis, variables) if imputes(plan, analysis, table.name) else ()
    whole = [name for name in held if not imputable_parts(name, variables)]
    return {
        name: parts
        for name in (str(analysis.model.outcome), *whole)
        if (parts := composite_parts(name, variables))
        and (_unsettled(table, name, parts) & population(table, plan, analysis)).any()
    }


def _unsettled(table: Table, name: str, parts: tuple[str, ...]) -> Mask:
    """Where a composite is unknown though some part is known. Rows that lack every part select nobody by its value."""
    return np.isnan(table.columns[name]) & ~np.isnan([table.columns[part] for part in parts]).all(axis=0)


def _is_recomputed(table: Table, plan: Plan, analysis: Analysis, name: str) -> bool:
    """Whether a composite's gaps are filled from its imputed parts."""
    if not imputes(plan, analysis, table.name) or name in required_variables(plan, analysis, table.name):
        return False
    return bool(imputable_parts(name, plan.variables_of(table.name)))


def _uneven_part(table: Table, plan: Plan, analysis: Analysis, name: str) -> str | None:
    """A part whose absence depends on whether the others settle the composite, as where the dead have no score."""
    variables, eligible = plan.variables_of(table.name), population(table, plan, analysis)
    absent = {part: np.isnan(table.columns[part][eligible]) for part in composite_parts(name, variables)}
    read = variables | {part: variables[part].model_copy(update={"expression": None}) for part in absent}
    steps = with_sources([name], read)
    for part, gaps in absent.items():
        columns = {key: Column(table.columns[key][eligible], table.labels.get(key)) for key in steps}
        columns[part].values[:] = np.nan
        settled = ~np.isnan(derive(steps, columns, len(gaps))[0][name].values)
        alone = np.sum(list(absent.values()), axis=0) == gaps  # no other part is missing
        if (settled.any() and gaps[settled].all()) or _associated(gaps[alone], settled[alone]):
            return part
    return None


def _associated(first: Mask, second: Mask) -> bool:
    if any(each.all() or not each.any() for each in (first, second)):
        return False
    return bool(len(first) * np.corrcoef(first, second)[0, 1] ** 2 > UNEVEN)


def selection_biases(table: Table, plan: Plan, analysis: Analysis) -> Iterator[str]:
    """Each way in which the rows that are left out would bias the analysis, with what to do. These stop the run."""
    eligible, imputing = population(table, plan, analysis), imputes(plan, analysis, table.name)
    if imputing:
        yield from _filters_on_imputed(table, plan, analysis)
    for name, parts in _incomplete_composites(table, plan, analysis).items():
        if _is_recomputed(table, plan, analysis, name):
            continue
        unknown = np.count_nonzero(_unsettled(table, name, parts) & eligible)
        # Fewer cannot move a risk by much of its standard error.
        if unknown > np.sqrt(eligible.sum()) / 2 and (part := _uneven_part(table, plan, analysis, name)):
            remedy = "Say in its `from` what such rows get, with missing()"
            if imputing and name not in required_variables(plan, analysis, table.name):
                remedy = "Declare each of its conditions as a binary variable, which can be imputed"
            elif analysis.model.family != "cox" and table.name == plan.development:
                remedy = "State `missing: {method: impute}`, which imputes its parts"
            yield (
                f"In the analysis {analysis.id}, {counted(unknown, 'row')} have too few parts of {name}, and whether "
                f"{part} is missing depends on the others, so the rows that have {name} would give a biased result. "
                f"{remedy}; or to use those rows alone, add under population: keep: not missing({name})."
            )


def _filters_on_imputed(table: Table, plan: Plan, analysis: Analysis) -> Iterator[str]:
    """A filter acts before imputation, and would leave only the complete cases of a variable that it tests."""
    variables = plan.variables_of(table.name)
    required = with_sources(required_variables(plan, analysis, table.name), variables)
    imputed = with_sources(bearing_variables(analysis, variables), variables).keys() - required.keys()
    found = list(conditions(table, plan, analysis))
    undecided = ~np.any([condition == 0 for _, condition in found], axis=0)
    for rule, condition in found:
        for name in with_sources(names(rule.keep), variables):
            lost = np.count_nonzero(undecided & np.isnan(condition) & np.isnan(table.columns[name]))
            if name in imputed and name != analysis.model.exposure and lost > np.sqrt(undecided.sum()) / 2:
                yield (
                    f"The filter {quoted(rule.keep)} would drop {counted(lost, 'row')} for lack of {name}, before the "
                    f"analysis {analysis.id} could impute it. To keep them, write `missing({name}) or ...`; to leave "
                    f"them out, `not missing({name}) and ...`. For the effect in part of the population, list that "
                    "part under effects.subgroups, which uses the imputed values."
                )
                break


def composite_notes(table: Table, plan: Plan, analysis: Analysis) -> Iterator[str]:
    """Where known values of a composite are not used."""
    usable, eligible = usable_columns(table, plan, analysis), population(table, plan, analysis)
    for name in _incomplete_composites(table, plan, analysis):
        count = np.count_nonzero(np.isnan(usable[name]) & ~np.isnan(table.columns[name]) & eligible)
        if count and not _is_recomputed(table, plan, analysis, name):
            yield (
                f"In the analysis {analysis.id}, {name} counts as missing in {counted(count, 'more row')}, where a "
                "part is missing. The other parts decide it there, but to keep only such rows would bias the result."
            )


def population(table: Table, plan: Plan, analysis: Analysis) -> Mask:
    kept = np.ones(len(table), dtype=bool)
    for _, condition in conditions(table, plan, analysis):
        kept &= condition == 1
    return kept


def conditions(table: Table, plan: Plan, analysis: Analysis) -> Iterator[tuple[Filter, Floats]]:
    """Each filter, with 1, 0 or NaN for every row."""
    variables = plan.variables_of(table.name)
    scope = {
        name: Series(values, table.labels.get(name), binary=variables[name].type == "binary")
        for name, values in table.columns.items()
        if name in variables
    }
    for rule in filters(plan, analysis, table.name):
        yield rule, evaluate(rule.keep, scope, len(table)).numbers()


def required_variables(plan: Plan, analysis: Analysis, data_set: str) -> tuple[str, ...]:
    """Those without which a row is dropped. Subgroups and sensitivity settings never change the main result."""
    model, held = analysis.model, row_variables(plan, analysis, data_set)
    needed = {*model.strata, model.cluster, *resampling_groups(analysis)}
    modelled = {name for part in (model, *analysis.components.values()) for name in part.variables_used()}
    if analysis.missing.method == "complete_case":
        needed |= modelled
    else:
        variables = plan.variables_of(data_set)
        needed.update(name for name in held if name in modelled and variables[name].type == "text")
        needed.update((model.time, model.outcome) if model.family == "cox" else ())
    return tuple(name for name in held if name in needed)


def resampling_groups(analysis: Analysis) -> tuple[str, ...]:
    """The variables that assign rows to folds, or to the centres that validation leaves out in turn."""
    folds = analysis.penalty.variables_used() if analysis.penalty else ()
    centre = analysis.validation.leave_out if analysis.validation else None
    return (*folds, centre) if centre else folds
