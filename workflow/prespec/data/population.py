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
    at = np.flatnonzero(analysed(table, plan, analysis))
    held, variables = row_variables(plan, analysis, table.name), plan.variables_of(table.name)
    values = np.empty((len(held), len(at)))
    labels = {name: table.labels[name] for name in held if name in table.labels}
    for name, column in zip(held, values, strict=True):
        column[:] = usable_values(table, plan, analysis, name)[at]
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
    kept = population(table, plan, analysis)
    for name in required_variables(plan, analysis, table.name):
        kept &= ~np.isnan(usable_values(table, plan, analysis, name))
    return kept


def usable_values(table: Table, plan: Plan, analysis: Analysis, name: str) -> Floats:
    """A column, in which a composite counts as missing wherever a part is, if it is unknown in any row.

    Of the rows that lack `infarct`, `died or infarct` is known only in those who died, so to keep them raises the risk.
    """
    parts, values = _parts_needed(table, plan, analysis, name), table.columns[name]
    if not parts or _uneven_part(table, plan, analysis, name):
        return values
    return np.where(np.isnan([table.columns[part] for part in parts]).any(axis=0), np.nan, values)


def _parts_needed(table: Table, plan: Plan, analysis: Analysis, name: str) -> tuple[str, ...]:
    """To select complete cases on a covariate's value does not bias a regression, so there only the outcome counts."""
    variables = plan.variables_of(table.name)
    if not (parts := composite_parts(name, variables)):
        return ()
    if name != analysis.model.outcome:
        held = imputation_variables(analysis, variables) if imputes(plan, analysis, table.name) else ()
        if name not in held or imputable_parts(name, variables):
            return ()
    return parts if np.isnan(table.columns[name][population(table, plan, analysis)]).any() else ()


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
    variables, eligible = plan.variables_of(table.name), population(table, plan, analysis)
    imputing = imputes(plan, analysis, table.name)
    if imputing:
        yield from _filters_on_imputed(table, plan, analysis)
    for name in row_variables(plan, analysis, table.name):
        imputed = imputing and name not in required_variables(plan, analysis, table.name)
        if (imputed and imputable_parts(name, variables)) or not _parts_needed(table, plan, analysis, name):
            continue
        unknown = np.count_nonzero(np.isnan(table.columns[name][eligible]))
        # Fewer cannot move a risk by much of its standard error.
        if unknown > np.sqrt(eligible.sum()) / 2 and (part := _uneven_part(table, plan, analysis, name)):
            remedy = "Say in its `from` what such rows get, with missing()"
            if imputed:
                remedy = "Declare each of its conditions as a binary variable, which can be imputed"
            elif analysis.model.family != "cox" and table.name == plan.development:
                remedy = "State `missing: {method: impute}`, which imputes its parts"
            yield (
                f"{name} is unknown in {counted(unknown, 'row')} of the analysis {analysis.id}, and whether {part} is "
                f"missing depends on its other parts, so the rows that have {name} would give a biased result. "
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
    variables, eligible = plan.variables_of(table.name), population(table, plan, analysis)
    required = required_variables(plan, analysis, table.name)
    for name in row_variables(plan, analysis, table.name):
        if name not in required and imputes(plan, analysis, table.name) and imputable_parts(name, variables):
            continue
        unused = np.isnan(usable_values(table, plan, analysis, name)) & ~np.isnan(table.columns[name])
        if count := np.count_nonzero(unused & eligible):
            yield (
                f"{name} counts as missing in {counted(count, 'more row')} where a part of it is missing. The other "
                "parts decide it there, but to keep only such rows would bias the result."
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
