"""Diagnostics of the fitted models. They are in an appendix, unless an assumption fails."""

from collections.abc import Iterator

from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Column, Columns, Row, Rows, Section, Table
from prespec.report.context import Report
from prespec.report.sections.curves import curve_figure
from prespec.report.sections.data import check_rows
from prespec.report.sections.repeated import covariance_table
from prespec.report.sections.residuals import imputed_note, residual_figure, schoenfeld_figure
from prespec.report.words import joined
from prespec.results.diagnostics import AssumptionTests
from prespec.results.fit import SecondFit


def failed_assumptions(report: Report, analysis: AnalysisReport) -> list[Block]:
    """What stays beside a primary result."""
    return list(_assumptions(report, analysis, failed=True)) if analysis.spec.role == "primary" else []


def appendix(report: Report) -> list[Block]:
    """In full for the primary analyses, and one table for the rest."""
    full = [each for each in report.fitted if each.spec.role == "primary"]
    sections: list[Block] = [Section(f"diagnostics-{each.key}", each.title, _in_full(report, each)) for each in full]
    others = [each for each in report.fitted if each not in full]
    return [*sections, Section("diagnostics-others", "Other analyses", _compact(report, others))]


def _in_full(report: Report, analysis: AnalysisReport) -> list[Block]:
    fitted, model = analysis.fitted, analysis.spec.model
    rows = list(check_rows(analysis.checks, indent=False))
    if fitted.fit and fitted.fit.second_fit:
        rows.append(Row(["Second fit", "Passed", _second_fit(fitted.fit.second_fit)]))
    covariates = [name for name in model.shape if name != model.exposure and model.exposure in analysis.terms]
    return [
        *_table(report, analysis, "model-checks", "Checks", ["Check", "Outcome", "Finding"], rows, ""),
        *covariance_table(report, analysis),
        *residual_figure(report, analysis),
        *_assumptions(report, analysis, failed=False),
        *curve_figure(report, analysis, covariates, "covariate-curves"),
        *_signs(report, analysis),
        *_influence(report, analysis),
    ]


def _table(
    report: Report, analysis: AnalysisReport, key: str, title: str, columns: Columns, rows: Rows, note: str
) -> list[Block]:
    notes, provenance = [note, imputed_note(analysis)], report.note(analysis, intervals=False)
    table = Table(f"{key}-{analysis.key}", f"{title} ({analysis.name})", columns, rows, notes, provenance=provenance)
    return [table] if rows else []


def _second_fit(second: SecondFit) -> str:
    action = "Refitted by" if second.method == "refit" else "The maximum was confirmed with"
    gap = second.differences["estimates"] or 0
    bound = "less than a millionth" if gap < 1e-6 else numbers.number(gap, 1)
    return f"{action} {second.program}: estimates differ by {bound} of a standard error."


def _assumptions(report: Report, analysis: AnalysisReport, failed: bool) -> Iterator[Block]:
    found, raised = analysis.diagnostics, {check.check for check in analysis.cautions}
    if found.proportional_hazards and ("Proportional hazards" in raised) == failed:
        alternative = "changes with time, on the Kaplan–Meier scale, as R’s cox.zph"
        yield from _tests(report, analysis, "proportional hazards", alternative, found.proportional_hazards)
        yield from schoenfeld_figure(report, analysis)
    if found.proportional_odds and ("Proportional odds" in raised) == failed:
        alternative = "differs between the outcome’s cut-points"
        yield from _tests(report, analysis, "proportional odds", alternative, found.proportional_odds)


def _tests(
    report: Report, analysis: AnalysisReport, name: str, alternative: str, found: AssumptionTests
) -> list[Block]:
    tests = [*((report.term(term), test) for term, test in found.terms.items()), ("All terms", found.overall)]
    by_cluster = any(test.df_residual is not None for _, test in tests)
    basis = "are Hotelling’s tests of the clusters’ totals" if by_cluster else f"take {report.noun} as independent"
    rows = [
        Row([term, numbers.fixed(test.statistic), numbers.count(test.df), numbers.p_value(test.p)])
        for term, test in tests
    ]
    columns: Columns = ["Term", Column("F" if by_cluster else "χ²", "number"), Column("df", "count"), Column("p", "p")]
    note = f"Score tests that an effect {alternative}. They {basis}."
    return _table(report, analysis, name.replace(" ", "-"), f"Tests of {name}", columns, rows, note)


def _signs(report: Report, analysis: AnalysisReport) -> list[Block]:
    verdicts = {True: "As expected", False: "Not as expected", None: "Not in the model"}
    found, rows = analysis.fitted.coefficients, []
    for name, sign in (analysis.diagnostics.signs or {}).items():
        estimate = numbers.number(found[name].estimate if name in found else None)
        rows.append([report.coefficient(name, analysis), sign.expected.capitalize(), estimate, verdicts[sign.agrees]])
    columns: Columns = ["Coefficient", "Expected", Column("Estimate", "number"), "Finding"]
    note = f"Each estimate is a {analysis.scale.link}."
    return _table(report, analysis, "signs", "Expected signs", columns, rows, note)


def _influence(report: Report, analysis: AnalysisReport) -> list[Block]:
    found, rows = analysis.diagnostics.influence, []
    for name, each in found.dfbeta.items() if found else ():
        changes = map(numbers.number, (each.fall and -each.fall, each.rise))
        rows.append([report.coefficient(name, analysis), *changes, numbers.fixed(each.in_se)])
    columns: Columns = ["Coefficient", *(Column(f"Largest{end}", "number") for end in (" fall", " rise", ", in SEs"))]
    note = f"One-step changes in the {analysis.scale.link} (dfbeta), rounded up so that they describe no one."
    title = f"Changes on leaving out one {report.presentation.participants[0]}"
    return _table(report, analysis, "dfbeta", title, columns, rows, note)


def _compact(report: Report, analyses: list[AnalysisReport]) -> list[Block]:
    rows, said = [], {check.message: each for each in report.with_role("primary") for check in each.cautions}
    for analysis in analyses:
        cautions = []
        for check in analysis.cautions:
            first = said.setdefault(check.message, analysis)
            cautions.append(f"{check.check}: {check.message if first is analysis else f'as in the {first.name}.'}")
        agreed = "Agrees" if analysis.fitted.fit and analysis.fitted.fit.second_fit else numbers.DASH
        rows.append([analysis.label, agreed, joined(cautions) or "None"])
    columns, notes = ["Analysis", "Second fit", "Cautions"], [report.say("note.other_checks")]
    return [Table("other-diagnostics", "Checks of the other analyses", columns, rows, notes)] if rows else []
