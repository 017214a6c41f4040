"""The participant flow, the missing values and the baseline table of an analysis."""

from collections.abc import Iterable

import numpy as np

from prespec.data.analysis_data import Floats, Mask
from prespec.data.population import analysed, conditions, population, required_variables, resampling_groups
from prespec.data.table import DataTable
from prespec.files import Record
from prespec.plan.imputation import composite_parts
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.used_variables import row_variables


def describe_rows(table: DataTable, plan: Plan, analysis: Analysis) -> Record:
    eligible, kept = population(table, plan, analysis), analysed(table, plan, analysis)
    return {
        "flow": _flow(table, plan, analysis, kept),
        "missing": _missing(table, plan, analysis, eligible),
        "baseline": _baseline(table, plan, analysis, kept),
    }


def _count(rows: Mask) -> int:
    return int(np.count_nonzero(rows))


def _flow(table: DataTable, plan: Plan, analysis: Analysis, kept: Mask) -> Record:
    remaining = np.ones(len(table), dtype=bool)
    steps = []
    for rule, condition in conditions(table, plan, analysis):
        failed, unknown = _count(remaining & (condition == 0)), _count(remaining & np.isnan(condition))
        remaining &= condition == 1
        steps.append(rule.model_dump() | {"removed": failed, "missing": unknown, "remaining": _count(remaining)})
    return {
        "read": len(table),
        "filters": steps,
        "population": _count(remaining),
        "incomplete": _count(remaining & ~kept),
        "analysed": _count(kept),
    }


def _missing(table: DataTable, plan: Plan, analysis: Analysis, eligible: Mask) -> list[Record]:
    """Among the population, before incomplete rows are dropped."""
    required = set(required_variables(plan, analysis, table.name))
    counts = {
        name: _count(np.isnan(table.columns[name]) & eligible) for name in row_variables(plan, analysis, table.name)
    }
    return [
        {"variable": name, "missing": count, "share": count / max(_count(eligible), 1), "drops_row": name in required}
        for name, count in counts.items()
    ]


def _baseline(table: DataTable, plan: Plan, analysis: Analysis, kept: Mask) -> Record:
    """Of the rows analysed, as observed: by exposure where that has levels, and then all together."""
    model, variables = analysis.model, plan.variables_of(table.name)
    by = model.exposure if model.exposure in variables and variables[model.exposure].levels else None
    groups: list[tuple[str | None, Mask]] = [(None, kept)]
    if by:
        groups[:0] = [(label, kept & (table.columns[by] == at)) for at, label in enumerate(table.labels[by])]
    apart = {by, model.outcome, model.time, model.cluster, *resampling_groups(analysis)}
    # A stratum's number is a name, perhaps a person's, and its quartiles would show some.
    apart.update(name for name in model.strata if not variables[name].levels)
    apart.update(composite_parts(str(model.outcome), variables))

    def described(names: Iterable[str | None]) -> list[Record]:
        return [
            {
                "variable": name,
                "summaries": [_summary(table.columns[name][rows], table.labels.get(name)) for _, rows in groups],
            }
            for name in names
            if name and variables[name].type not in ("text", "date")
        ]

    return {
        "by": by,
        "groups": [{"level": label, "n": _count(rows)} for label, rows in groups],
        "variables": described(name for name in row_variables(plan, analysis, table.name) if name not in apart),
        "outcomes": described((model.outcome, model.time)),
    }


def _summary(values: Floats, labels: tuple[str, ...] | None) -> Record:
    seen = values[~np.isnan(values)]
    summary: Record = {"n": len(seen), "missing": len(values) - len(seen)}
    if labels is not None:
        counts = np.bincount(seen.astype(np.intp), minlength=len(labels)).tolist()
        shares = [count / len(seen) if len(seen) else None for count in counts]
        return summary | {
            "levels": [{"level": a, "n": b, "share": c} for a, b, c in zip(labels, counts, shares, strict=True)]
        }
    if len(seen) < 2:  # the summary of one value is a patient's own
        return summary | dict.fromkeys(("mean", "sd", "q1", "median", "q3"))
    q1, median, q3 = np.quantile(seen, [0.25, 0.5, 0.75], method="averaged_inverted_cdf").tolist()
    return summary | {"mean": float(seen.mean()), "sd": float(seen.std(ddof=1)), "q1": q1, "median": median, "q3": q3}
