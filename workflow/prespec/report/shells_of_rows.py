"""The shells of the participant flow, baseline and outcome tables: the real tables, made from stand-in numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from prespec.files import Record
from prespec.report.blocks import Row, Table
from prespec.report.context import Report
from prespec.report.sections.participants import baseline_table, flow_table, outcome_table

MAX_VARIABLES = 20
_COUNT = 111
_SUMMARY = dict.fromkeys(("mean", "sd", "median", "q1", "q3"), 11.1)


def participant_shells(report: Report) -> list[Table]:
    rows = {"flow": _flow(report), "baseline": _baseline(report)}
    filled = Report(report.raw | {"analyses": {"primary": {"rows": rows}}})
    tables = [
        flow_table(filled, [[filled.primary]], "flow"),
        *baseline_table(filled, filled.primary),
        *outcome_table(filled, filled.primary),
    ]
    return [_blanked(table) for table in tables if isinstance(table, Table)]


def _flow(report: Report) -> Record:
    counts = {"removed": _COUNT, "missing": 0, "remaining": _COUNT}
    filters = [rule.model_dump() | counts for rule in report.primary.spec.population]
    return defaultdict(lambda: _COUNT, filters=filters)


def _baseline(report: Report) -> Record:
    spec = report.primary.spec
    model = spec.model
    subgroups = [name for part in (spec.effects, spec.validation) if part for name in part.subgroups]
    strata = [name for name in model.strata if report.variables[name].levels]
    exposure = report.variable(model.exposure or "")
    arms = exposure.labels if exposure else ()

    def described(names: Iterable[str | None]) -> Iterator[Record]:
        for name in dict.fromkeys(names):
            if (
                (variable := report.variable(name or ""))
                and variable.type != "text"
                and not (arms and name == model.exposure)
            ):
                levels = [{"level": label, "n": _COUNT, "share": 0.111} for label in variable.labels]
                summary = {"missing": 0, **({"levels": levels} if levels else _SUMMARY)}
                yield {"variable": name, "summaries": [summary] * (len(arms) + 1)}

    return {
        "by": model.exposure if arms else None,
        "groups": [{"level": level, "n": _COUNT} for level in (*arms, None)],
        "variables": list(described((*model.predictors, *strata, *subgroups)))[:MAX_VARIABLES],
        "outcomes": list(described((model.outcome, model.time))),
    }


def _blanked(table: Table) -> Table:
    rows = [
        replace(row, cells=[row.cells[0], *(re.sub(r"\d", "x", cell) for cell in row.cells[1:])])
        for row in table.rows
        if isinstance(row, Row)
    ]
    columns = [re.sub(rf"{_COUNT}$", "xxx", heading) for heading in table.headings]
    return Table(f"shell-{table.key}", table.title, columns, rows, table.notes, "l".ljust(len(columns), "r"))
