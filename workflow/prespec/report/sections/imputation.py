"""Multiple imputation: what was imputed, what that cost, and the complete cases beside it."""

from prespec.files import Record
from prespec.plan.schema.effects import contrast_name
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Row, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import comparison, declared_contrasts, declared_scale, effects_of
from prespec.report.sections import imputation_figures
from prespec.report.words import Scale, capitalised, sentence

_METHODS = {
    "matching": "Predictive mean matching",
    "residuals": "Prediction plus a residual",
    "logistic": "Logistic regression",
    "multinomial": "Multinomial regression",
    "compatible": "Compatible with the model",
    "recomputed": "Recomputed from its sources",
}


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    """Under this analysis's heading in the results."""
    if not (found := analysis.raw.get("imputation")):
        return []
    blocks = _blocks(report, analysis, found, figures=analysis.spec.role == "primary")
    return [Section(f"imputation-{analysis.key}", "Multiple imputation", blocks)]


def appendix(report: Report) -> list[Block]:
    """Sensitivity analyses have no place in the results. One that only shifts the primary's values adds nothing."""
    primary = report.primary.spec.missing
    return [
        Section(
            f"imputation-{each.key}",
            f"Multiple imputation in the {each.name}",
            _blocks(report, each, each.raw["imputation"], figures=not each.spec.missing.shift),
        )
        for each in report.having("imputation")
        if each.spec.role == "sensitivity"
        and (primary.method != "impute" or each.spec.missing.auxiliary != primary.auxiliary)
    ]


def synopsis(report: Report) -> list[str]:
    found = report.primary.raw.get("imputation")
    return [_extent(report.primary, found)] if found and found["incomplete"] else []


def _extent(analysis: AnalysisReport, found: Record) -> str:
    rows, incomplete = analysis.raw["n"], found["incomplete"]
    return (
        f"Missing values in {numbers.count(incomplete)} of {numbers.counted(rows, 'row')} "
        f"({numbers.percent(incomplete / rows)}) were imputed {numbers.count(found['imputations'])} times."
    )


def _blocks(report: Report, analysis: AnalysisReport, found: Record, figures: bool) -> list[Block]:
    if not found["incomplete"]:
        return [Paragraph("No row lacks a value that the model needs, so nothing was imputed.")]
    text, cases = _extent(analysis, found), found["complete_cases"]
    if analysis.raw["events"] is not None and analysis.spec.model.outcome in found["variables"]:
        text += " The number of events is the mean over the completed data sets."
    blocks: list[Block] = [Paragraph(text), _variables(report, analysis, found)]
    if failure := cases.get("failure"):
        blocks.append(Notice(f"The complete cases gave no estimate. {sentence(failure['message'])}", "note"))
    blocks += _beside_complete_cases(report, analysis, cases)
    return blocks + (imputation_figures.figures(report, analysis, found["variables"]) if figures else [])


def _variables(report: Report, analysis: AnalysisReport, found: Record) -> Table:
    rows = []
    for name, each in found["variables"].items():
        cells = [
            report.label(name, unit=True),
            numbers.count_percent(each["missing"], each["share"]),
            _METHODS[each["method"]],
        ]
        sides = [each[side] for side in ("observed", "imputed") if side in each]
        if not sides:
            rows.append(Row([*cells, numbers.DASH, numbers.DASH]))
        elif "shares" in sides[0]:
            levels = zip(report.variables[name].labels, *(side["shares"] for side in sides), strict=True)
            rows += [
                Row(cells),
                *(Row([level, "", "", *map(numbers.percent, shares)], True) for level, *shares in levels),
            ]
        else:
            rows.append(Row([*cells, *(numbers.mean_and_sd(side, like=sides[0]) for side in sides)]))
    shifted = " and before the shift" if analysis.spec.missing.shift else ""
    notes = [
        report.note(analysis, intervals=False, model=False),
        f"Mean (SD) or share; imputed values are of all imputations together{shifted}. They should differ from the "
        "observed where incomplete rows differ in other ways. Fewer than 5 values are not summarised.",
    ]
    columns = ("Variable", "Missing, n (%)", "Method", "Observed", "Imputed")
    return Table(f"imputed-{analysis.key}", f"Imputed variables: {analysis.name}", columns, rows, notes, "lrlrr")


def _beside_complete_cases(report: Report, analysis: AnalysisReport, cases: Record) -> list[Block]:
    coefficients = {name: each for name, each in analysis.raw["coefficients"].items() if name != "intercept"}
    if not coefficients:
        return []
    rows, pooled = [], all("fmi" in each for each in coefficients.values())
    if contrasts := declared_contrasts(analysis):
        scale = declared_scale(report, analysis)
        rows.append(Row([capitalised(scale.name)], strong=True))
        for pair in effects_of(analysis).contrasts:
            beside = cases.get("contrasts", {}).get(contrast_name(pair), {})
            rows.append(_row(comparison(pair), scale, contrasts[comparison(pair)], beside))
    rows.append(Row([f"{capitalised(analysis.scale.name)} for each term"], strong=True))
    for name, each in coefficients.items():
        beside = cases.get("coefficients", {}).get(name, {})
        rows.append(_row(report.coefficient(name, analysis), analysis.scale, each, beside))
    interval = f" ({analysis.level} CI)" * pooled
    columns = [
        "Estimate",
        *(
            f"{side}, n = {numbers.count(n)}\nestimate{interval}"
            for side, n in (("Imputed", analysis.raw["n"]), ("Complete cases", cases["n"]))
        ),
    ]
    notes = [report.note(analysis, pooled)]
    if pooled:
        columns += ["Missing\ninformation", "Monte Carlo\nerror, % of SE"]
        notes.append(
            "The complete cases are fitted with the same terms and knots. Missing information is the fraction by which "
            "missing values lower the precision. The Monte Carlo error is how far another seed would typically move "
            "the pooled estimate; up to 10% of its standard error is usual."
        )
    title = f"Imputed and complete-case estimates: {analysis.name}"
    return [Table(f"complete-cases-{analysis.key}", title, columns, rows, notes, "lrrrr"[: len(columns)])]


def _row(label: str, scale: Scale, imputed: Record, complete: Record) -> Row:
    cells = [label, scale.cell(imputed), scale.cell(complete)]
    if "fmi" in imputed:
        error = imputed["monte_carlo_se"] / imputed["se"] if imputed["se"] else None
        cells += [numbers.percent(imputed["fmi"], 0), numbers.percent(error, 0)]
    return Row(cells, indent=True)
