"""Empty tables, which show the plan's signatories what the report will hold. Their headings are the real tables'."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from prespec.plan.schema.model import parts
from prespec.plan.terms import coefficient_names
from prespec.plan.traits import effect_measures, has_inference
from prespec.report.blocks import Block, Paragraph, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import comparison, declared_scale, effect_note, effects_of, measure_scale
from prespec.report.sections import prediction, selection, validation, variations
from prespec.report.sections.contrasts import contrast_columns
from prespec.report.sections.e_values import e_value_columns
from prespec.report.sections.multiplicity import HYPOTHESIS_COLUMNS
from prespec.report.sections.results import effect_columns
from prespec.report.sections.subgroups import subgroup_columns, subgroup_title
from prespec.report.shells_of_rows import participant_shells
from prespec.report.words import capitalised

MAX_ROWS = 40

# What a cell holds, by the first pattern that its heading matches.
_CELLS = {
    r"^[\d.% or]+ CI$": "x.xx to x.xx",
    r"(CI|interval)\)$": "x.xx (x.xx to x.xx)",
    r"\bp(-value)?$": "x.xxx",
    r"events/n$": "xxx/xxx",
    r"\bn$": "xxx",
    r"^(Status|Decision|In the model)$": "…",
    r"^(Bootstrap|Half-samples)$": "xx.x%",
    r"": "x.xx",
}


def shells(report: Report) -> list[Block]:
    if not report.plan.data:
        return []
    featured = [each for each in report.analyses if each.spec.role in ("primary", "secondary")]
    tables = [
        *participant_shells(report),
        *(table for each in featured for part in (_estimates, _effects) for table in part(report, each)),
        *_across_analyses(report),
        *(table for part in (validation, prediction, selection) for table in part.shells(report)),
    ]
    opening = Paragraph("The main tables of the report have these contents. Each x stands for a digit.")
    return [opening, *(table for table in tables if table.rows)]


def _cells(columns: Sequence[str]) -> list[str]:
    return [next(cell for pattern, cell in _CELLS.items() if re.search(pattern, name)) for name in columns[1:]]


def _shell(key: str, title: str, columns: Sequence[str], labels: Iterable[str | Row], *notes: str) -> Table:
    """A label that is a Row is taken as it is, and heads any plain labels that follow."""
    cells, labels = _cells(columns), list(labels)
    indent = any(isinstance(label, Row) for label in labels)
    rows = [label if isinstance(label, Row) else Row([label, *cells], indent) for label in labels]
    cut = [f"The first {MAX_ROWS} of {len(rows):,} rows are shown."] * (len(rows) > MAX_ROWS)
    return Table(f"shell-{key}", title, columns, rows[:MAX_ROWS], [*notes, *cut], "l".ljust(len(columns), "r"))


def _grouped(groups: Mapping[str, Iterable[str]]) -> Iterator[str | Row]:
    for heading, labels in groups.items():
        yield Row([heading])
        yield from labels


def _coefficients(report: Report, analysis: AnalysisReport, terms: Iterable[str]) -> list[str]:
    names = (name for term in terms for name in coefficient_names(term, report.variables, analysis.spec.model.shape))
    return [report.coefficient(name, analysis) for name in names]


def _comparisons(report: Report, analysis: AnalysisReport) -> list[str]:
    """Of the exposure; where there is none, every coefficient."""
    model = analysis.spec.model
    if not (exposure := model.exposure):
        return _coefficients(report, analysis, model.terms)
    if analysis.spec.effects:
        return [f"{report.label(exposure)}: {comparison(pair)}" for pair in analysis.spec.effects.contrasts]
    if exposure in model.shape:
        return [f"{report.label(exposure, unit=True)}: x.x vs x.x"]
    return _coefficients(report, analysis, [exposure])


def _estimates(report: Report, analysis: AnalysisReport) -> Iterator[Table]:
    spec, model = analysis.spec, analysis.spec.model
    key, every = f"estimates-{analysis.key}", _coefficients(report, analysis, model.all_terms)
    notes = [report.note(analysis, has_inference(spec)), *["Only the selected terms appear."] * bool(spec.selection)]
    if has_inference(spec) and not model.exposure:
        columns = ["Term", *effect_columns(report, analysis), "Term p"]
        yield _shell(key, f"All terms of the {analysis.name}", columns, every, *notes)
    elif has_inference(spec) and model.exposure and not spec.effects:
        products = [term for term in model.terms if model.exposure in parts(term) and term != model.exposure]
        notes[1:] = ["Each is given at several values of what multiplies the exposure."] * bool(products)
        title = f"{capitalised(analysis.scale.name)} for {report.label(model.exposure)}: {analysis.name}"
        yield _shell(
            key, title, ["Comparison", *effect_columns(report, analysis)], _comparisons(report, analysis), *notes
        )


def _effects(report: Report, analysis: AnalysisReport) -> Iterator[Table]:
    if not (effects := analysis.spec.effects):
        return
    name, note = capitalised(declared_scale(report, analysis).name), effect_note(report, analysis)
    measures, pairs = effect_measures(effects, report.plan, analysis.spec), list(map(comparison, effects.contrasts))
    labels: list[str | Row] = []
    for measure in sorted(measures, key=lambda measure: measure != effects.measure):
        labels += [*[Row([capitalised(measure_scale(measure).name)])] * (len(measures) > 1), *pairs]
    yield _shell(
        f"contrasts-{analysis.key}", f"{name}: {analysis.name}", contrast_columns(report, analysis), labels, note
    )
    if effects.subgroups:
        yield _subgroups(report, analysis, note)


def _subgroups(report: Report, analysis: AnalysisReport, note: str) -> Table:
    effects = effects_of(analysis)
    first, *others = effects.contrasts
    columns = subgroup_columns(report, analysis, first)
    *cells, test = _cells(columns)
    rows = [Row(["All", *cells], strong=True)]
    for name in effects.subgroups:
        rows.append(Row([report.label(name), *[""] * len(cells), test], strong=True))
        rows += [Row([level, *cells], indent=True) for level in report.variables[name].labels]
    title, more = subgroup_title(report, analysis, first), ["Each contrast has such a table."] * bool(others)
    return _shell(f"subgroups-{analysis.key}", title, columns, rows, note, *more)


def _across_analyses(report: Report) -> Iterator[Table]:
    primary = report.primary
    if family := report.plan.multiplicity:
        yield _shell(
            "hypotheses", "Hypotheses tested together", HYPOTHESIS_COLUMNS, (each.id for each in family.hypotheses)
        )
    if others := [each for each in report.analyses if each.spec.role == "sensitivity"]:
        names = ["Primary", *(each.key for each in others)]
        labels = _grouped(dict.fromkeys(_comparisons(report, primary), names))
        yield _shell("sensitivity", variations.TITLE, variations.columns([primary, *others]), labels)
    if primary.spec.sensitivity and primary.spec.sensitivity.e_value:
        yield _shell(
            "e-values", f"E-values of the {primary.name}", e_value_columns(primary), _comparisons(report, primary)
        )
